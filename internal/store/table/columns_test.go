package table

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/dto"
)

func TestAColumnThatDeltaCouldNotKeepIsRefused(t *testing.T) {
	wide := &Table{Name: "wide"}
	learning := &row{table: wide}
	for i := range 64 {
		learning.text(fmt.Sprint("column_", i+1), &dto.Text{})
	}

	// The last column that is allowed can still be kept.
	encoder := &Encoder{method: dto.DeltaIncremental}
	encoding := encoder.open(wide, nil, Upsert, dto.DeltaIncremental)
	for _, c := range wide.Columns {
		encoding.text(c.Name, &dto.Text{})
	}
	if keep := encoder.steps[0].Keep; keep != 1<<64-1 {
		t.Errorf("a record that omits 64 columns keeps %b", keep)
	}

	defer func() {
		refusal := fmt.Sprint(recover())
		if !strings.Contains(refusal, "wide cannot have the column column_65") {
			t.Errorf("declaring a 65th column gave %s", refusal)
		}
	}()
	learning.text("column_65", &dto.Text{})
}
