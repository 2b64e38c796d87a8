package fleet

import (
	"strings"
	"testing"
	"time"

	"github.com/dimp/dimp/dimp"
)

func TestASheetIsNotSentToAStoreThatWouldPassOverIt(t *testing.T) {
	known := roster{members: map[string]lastHeartbeat{
		"00001": {heartbeat: heartbeat{Every: time.Minute, ReadsSheets: true}},
		"00002": {heartbeat: heartbeat{Every: time.Minute}},
	}}
	bundle := &dimp.Result{Files: []*dimp.File{{Name: "Item.xml", Type: "Item"}, {Name: "prices.csv", Type: "Pricing"}}}
	if err := known.checkSheets(bundle, []string{allStores}); err == nil || !strings.Contains(err.Error(), "00002") {
		t.Errorf("for all stores: %v", err)
	}
	if err := known.checkSheets(bundle, []string{"00001"}); err != nil {
		t.Errorf("for the upgraded store: %v", err)
	}
}
