package service

import (
	"context"

	"github.com/dimp/dimp/internal/audit"
	"github.com/dimp/dimp/internal/fleet"
)

// FleetStatus returns how every store stands with a bundle, or with "" with the latest bundles.
func (s *Service) FleetStatus(ctx context.Context, bundle string) (*fleet.Status, error) {
	hub, err := s.dialHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	return hub.Status(ctx, bundle)
}

// FleetOrder is an order for head office to give.
type FleetOrder struct {
	Order  string   `json:"order" enum:"recall,approve,discard,undo"`
	Bundle string   `json:"bundle" doc:"A name or an ID"`
	Stores []string `json:"stores,omitempty" minItems:"1" doc:"Without it, all that the bundle was published to"`
	Force  bool     `json:"force,omitempty" doc:"Approve it even where newer data of its type has come since"`
	Reason string   `json:"reason,omitempty"`
}

// SendFleetOrder gives an order in the name of the context's person.
func (s *Service) SendFleetOrder(ctx context.Context, o FleetOrder) (*fleet.Receipt, error) {
	// A browser that leaves must not stop the order when only some stores have it.
	ctx = audit.Because(context.WithoutCancel(ctx), o.Reason)
	hub, err := s.dialHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	return hub.SendOrder(ctx, o.Order, o.Bundle, o.Stores, o.Force && o.Order == fleet.Approve)
}

// FleetRepair is an order to bring a store back in step.
type FleetRepair struct {
	Store  string `json:"store"`
	Reason string `json:"reason,omitempty"`
}

// RepairStore gives that order in the name of the context's person.
func (s *Service) RepairStore(ctx context.Context, r FleetRepair) (*fleet.RepairReceipt, error) {
	hub, err := s.dialHub(ctx)
	if err != nil {
		return nil, err
	}
	defer hub.Close()
	return hub.Repair(audit.Because(ctx, r.Reason), r.Store)
}

func (s *Service) dialHub(ctx context.Context) (*fleet.Office, error) {
	if store, _ := s.Fleet.Holder(); store != "" { // the dialling reports a file that cannot be read
		return nil, fail(ErrForbidden, "a store's credentials cannot see other stores")
	}
	return s.Fleet.DialBriefly(ctx, s.Log)
}
