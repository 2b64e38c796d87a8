package service

import (
	"context"

	"github.com/dimp/dimp/internal/fleet"
)

// FleetStatus returns how every store stands with a bundle, or with "" with the latest bundles.
func (s *Service) FleetStatus(ctx context.Context, bundle string) (*fleet.Status, error) {
	if store, _ := s.Fleet.Holder(); store != "" { // Dial reports a file that cannot be read
		return nil, fail(ErrForbidden, "a store's credentials cannot see other stores")
	}
	hub, err := s.Fleet.Dial(ctx, s.Log)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	return hub.Status(ctx, bundle)
}
