package fleettest

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/testkit/linktest"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Hub is a running hub, and head office's connection to it.
type Hub struct {
	*fleet.Office
	Server *bus.Server
	t      testing.TB
}

// StartHub starts a hub that asks for credentials, on a free port.
func StartHub(t testing.TB, c fleet.Config) *Hub {
	h := &Hub{t: t}
	var err error
	h.Server, err = c.StartHub(t.Context(), bus.Options{Listen: "127.0.0.1:0", Log: Quiet}, true)
	linktest.Must(t, err)
	t.Cleanup(func() { h.Server.Stop() })
	h.Office, err = c.Dial(t.Context(), Quiet)
	linktest.Must(t, err)
	t.Cleanup(h.Close)
	return h
}

// Send publishes a bundle of made-up bytes that names all stores. The same size gives the same bytes.
// It passes for an Item delta or, if its name begins with "fill", for a Kill And Fill.
func (h *Hub) Send(name string, size int, release fleet.Release) *fleet.Receipt {
	h.t.Helper()
	content := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	validated := &dimp.Result{Bundle: name, StoreID: "CORP", SHA256: fmt.Sprintf("%x", sha256.Sum256(content))}
	validated.Files = []*dimp.File{{Type: "Item", FillType: string(dto.DeltaIncremental)}}
	if strings.HasPrefix(name, "fill") {
		validated.Files[0].FillType = string(dto.KillAndFill)
	}
	receipt, err := h.Publish(h.t.Context(), storetest.Write(h.t, name, content), validated, release)
	linktest.Must(h.t, err)
	return receipt
}

// Await waits until a bundle's stores have some outcomes, such as "held:1 processed:2".
func (h *Hub) Await(bundle, outcomes string) (status *fleet.Status) {
	h.t.Helper()
	storetest.Await(h.t, bundle+" being "+outcomes, func() bool {
		var err error
		status, err = h.Status(h.t.Context(), bundle)
		linktest.Must(h.t, err)
		return fmt.Sprint(status.Outcomes) == "map["+outcomes+"]"
	})
	return status
}
