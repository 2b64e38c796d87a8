// Package all is the list of dimp's links.
package all

import (
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/links/bdi"
	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/links/rfid"
	"github.com/dimp/dimp/internal/links/rib"
	"github.com/dimp/dimp/internal/links/rtlog"
)

// Links makes one of each link, in the order in which help, the settings and the
// console list them. A link that needs another is given it here.
func Links() []links.Link {
	sales := &rtlog.Link{}
	bulkData := &bdi.Link{}
	counts := rfid.New(bulkData)
	counts.HearSales(sales)
	return []links.Link{
		sales,
		&fbdi.Link{Sales: sales},
		bulkData,
		counts,
		&rib.Link{},
	}
}
