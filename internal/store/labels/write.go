package labels

import (
	"bufio"
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/price"
)

// WriteCSV writes the changes. Unless plain is set, a cell that a spreadsheet would compute or round is marked as text.
func (s *Spool) WriteCSV(ctx context.Context, to io.Writer, plain bool) error {
	header := []string{"item", "barcode", "name", "store", "old_price", "new_price", "from"}
	if s.list.hasCauses {
		header = append(header, "cause", "import")
	}
	text := func(cell string) string { return cell }
	if !plain {
		text = sheet.AsText
		header[0] = "\ufeff" + header[0] // by this mark a spreadsheet knows UTF-8
	}
	if _, err := io.WriteString(to, strings.Join(header, ",")+"\r\n"); err != nil {
		return err
	}
	writer := csv.NewWriter(to)
	writer.UseCRLF = true
	return s.eachBatch(ctx, func(changes []PriceChange) error {
		records := make([][]string, len(changes))
		for i, c := range changes {
			records[i] = []string{
				text(c.ItemID), text(c.Barcode), text(c.Name), text(c.StoreID),
				AmountCell(c.Old), AmountCell(c.New), c.From.Format(time.DateTime),
			}
			if s.list.hasCauses {
				records[i] = append(records[i], string(c.Cause), c.ImportCell())
			}
		}
		return writer.WriteAll(records)
	})
}

// AmountCell is a price as a table shows it. It is empty if there is none.
func AmountCell(amount *price.Cents) string {
	if amount == nil {
		return ""
	}
	return amount.String()
}

// ImportCell is the ImportID as a table shows it. It is empty if there is none.
func (c PriceChange) ImportCell() string {
	if c.ImportID == 0 {
		return ""
	}
	return fmt.Sprint(c.ImportID)
}

// WriteJSON writes the changes as one line of JSON, which is that of a PriceChanges.
func (s *Spool) WriteJSON(ctx context.Context, to io.Writer) error {
	// A bufio.Writer keeps its first error for Flush.
	buffered := bufio.NewWriter(to)
	fmt.Fprintf(buffered, `{"total":%d,"changes":[`, s.Total)
	separator := ""
	err := s.eachBatch(ctx, func(changes []PriceChange) error {
		for _, change := range changes {
			encoded, err := json.Marshal(change)
			if err != nil {
				return err
			}
			fmt.Fprintf(buffered, "%s%s", separator, encoded)
			separator = ","
		}
		return buffered.Flush()
	})
	if err != nil {
		return err
	}
	fmt.Fprintln(buffered, "]}")
	return buffered.Flush()
}
