package dimp

import (
	"debug/elf"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/dimp/dimp/internal/dto"
)

// A Kill And Fill skips the records whose bytes the last one had too. See package
// span for the reader's part in that, and dao/memo.go for the database's.

// canRemember reports whether a fill's records get digests. These three feeds are
// the large ones, and each of their records stands alone, right under the root.
func (b *bundle) canRemember(t *task) bool {
	suits := t.typ == dto.ItemType || t.typ == dto.PricingType || t.typ == dto.CustomerType
	return suits && b.options.XSDDir == "" && !b.options.RMSLimits && thisBuild() != ""
}

// meaning is all, outside a file, that decides which rows its bytes stand for.
// The schemas are part of the build.
func (b *bundle) meaning() []byte {
	o := b.options
	context := fmt.Appendf(nil, "%q %q %q %t %d", thisBuild(), b.setting.StoreID, o.Locale, o.Strict, o.Limits.RecordSize)
	context = fmt.Append(context, len(b.sheets()) > 0) // a sheet's items are for sale by default
	return appendZone(context, o.TimeZone)
}

// appendZone describes a zone by its offsets. Its name would not do: the host's
// zone has none, and a government may change a zone's rules.
func appendZone(context []byte, zone *time.Location) []byte {
	const lastYear = 2100
	at := time.Date(1900, 1, 1, 0, 0, 0, 0, zone)
	for at.Year() <= lastYear {
		_, offset := at.Zone()
		context = fmt.Appendf(context, " %d %d", at.Unix(), offset)
		_, end := at.ZoneBounds()
		if end.IsZero() {
			break
		}
		at = end.Add(24 * time.Hour) // in a leap year, ZoneBounds can give the same end for a whole day
		context = fmt.Appendf(context, " %d", end.Unix())
	}
	return context
}

// thisBuild identifies the running program, since another may read the same bytes
// otherwise. It is "" if the program cannot be identified.
var thisBuild = sync.OnceValue(func() string {
	file, err := os.Open("/proc/self/exe")
	if err != nil {
		return ""
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil || program.Section(".note.go.buildid") == nil {
		return ""
	}
	id, _ := program.Section(".note.go.buildid").Data() // empty after an error
	return string(id)
})
