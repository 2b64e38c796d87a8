package office

import (
	"context"

	"github.com/dimp/dimp/internal/fleet"
)

// FleetStatus tells of a bundle in every store, or with "" of the latest bundles.
func (o *Office) FleetStatus(ctx context.Context, bundle string) (*fleet.Status, error) {
	if store, _ := o.Fleet.Holder(); store != "" { // Dial tells of a file that cannot be read
		return nil, fail(ErrForbidden, "a store's credentials cannot see other stores")
	}
	hub, err := o.Fleet.Dial(ctx, o.Log)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	return hub.Status(ctx, bundle)
}
