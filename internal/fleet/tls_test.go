package fleet

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/bus"
)

// The names are only read: nothing is looked up or dialled.
func TestAwayFromLoopbackTakesTLSAndCredentials(t *testing.T) {
	for client, want := range map[bus.Client]string{
		{URL: "127.0.0.1:1, nats://[::1]:2,localhost"}:          "false <nil>",
		{URL: "nats://hub.example,127.0.0.1", Credentials: "a"}: "true <nil>",
		{URL: "127.0.0.1,tls://hub.example"}:                    "needs fleet_credentials",
		{URL: "nats://"}:                                        "must be like",
	} {
		if got := fmt.Sprint(Config{Bus: client}.needsTLS()); !strings.Contains(got, want) {
			t.Errorf("%s: %s", client.URL, got)
		}
	}
}
