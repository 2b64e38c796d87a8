package table

import (
	"fmt"
	"math"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
)

// row is what a table's description works on. The description names each column and
// the record's field for it, and the row does one of three things with them:
//   - with an encoder, it encodes the fields as a step;
//   - with a stored row, it decodes that into the fields;
//   - with neither, it learns the table's columns.
type row struct {
	table   *Table
	encoder *Encoder
	stored  *storedRow

	depth   int
	step    int // in encoder.steps
	column  int // the next one
	method  dto.Method
	keeping bool // see keepOmitted
	ended   bool // whether its own columns are complete
}

func (r *row) learning() bool { return r.encoder == nil && r.stored == nil }
func (r *row) decoding() bool { return r.stored != nil }

// keyed says that the columns so far are the table's key. Those of a head
// table are also its entity's family, unless family has said otherwise.
func (r *row) keyed() {
	if r.learning() {
		r.table.Keys = len(r.table.Columns)
		if r.table.Entity.Width == 0 {
			r.family()
		}
	}
}

// family says that the columns so far make a family, though the key goes on.
func (r *row) family() {
	if r.learning() {
		r.table.Entity.Width = len(r.table.Columns)
	}
}

// breaksTies says that the origin of the table's rows decides between equal price events.
func (r *row) breaksTies() {
	if r.learning() {
		r.table.BreaksTies = true
	}
}

// keepOmitted has Full Incremental keep the following columns too, if omitted.
func (r *row) keepOmitted(keep bool) { r.keeping = keep }

// next starts a column, and reports whether to encode a value: the field's own,
// or the default if it was omitted and there is one.
func next[T any](r *row, name string, typ *Type, f *dto.Field[T], hasDefault bool) bool {
	if r.decoding() {
		decode(r.stored, typ, f, hasDefault)
		return false
	}
	return r.encodes(name, typ, f.Presence, hasDefault)
}

// encodes is next for a row that is not being decoded. It encodes a null itself.
func (r *row) encodes(name string, typ *Type, presence dto.Presence, hasDefault bool) bool {
	if r.learning() {
		r.table.addColumn(Column{name, typ})
		return false
	}
	if presence == dto.Omitted {
		s := &r.encoder.steps[r.step]
		if r.column < r.table.Keys {
			s.AnyKey |= 1 << r.column
		} else if r.method != dto.FullIncremental || r.keeping {
			s.Keep |= 1 << r.column
		}
	}
	r.column++
	if presence == dto.Given || presence == dto.Omitted && hasDefault {
		return true
	}
	r.encoder.data = AppendNull(r.encoder.data)
	return false
}

func valueOr[T any](f *dto.Field[T], otherwise T) T {
	if f.Presence == dto.Given {
		return f.Value
	}
	return otherwise
}

// refuse makes the record fail, for a value that its column cannot hold. Only a
// retailer's own schema lets such a value through.
func (r *row) refuse(name, format string, args ...any) {
	if r.encoder.refusal == nil {
		r.encoder.refusal = fmt.Errorf("the %s of a %s %s", noun(name), r.table.Noun(), fmt.Sprintf(format, args...))
	}
}

// longestKey keeps a key well inside what an index entry can hold.
const longestKey = 480

func (r *row) text(name string, f *dto.Text) { r.textOr(name, f, "") }

func (r *row) textOr(name string, f *dto.Text, otherwise string) {
	if next(r, name, TextType, f, otherwise != "") {
		if r.column <= r.table.Keys && len(f.Value) > longestKey {
			r.refuse(name, "is longer than %d bytes", longestKey)
		}
		r.encoder.data = AppendBytes(r.encoder.data, valueOr(f, otherwise))
	}
}

func (r *row) flag(name string, f *dto.Flag) { r.flagOr(name, f, false) }

func (r *row) flagOr(name string, f *dto.Flag, otherwise bool) {
	if next(r, name, flagType, f, true) {
		r.encoder.data = AppendFlag(r.encoder.data, valueOr(f, otherwise))
	}
}

func (r *row) int(name string, f *dto.Int) { r.integer(name, f, 0, false) }

func (r *row) intOr(name string, f *dto.Int, otherwise int64) { r.integer(name, f, otherwise, true) }

func (r *row) integer(name string, f *dto.Int, otherwise int64, hasDefault bool) {
	if next(r, name, IntType, f, hasDefault) {
		value := valueOr(f, otherwise)
		if value < math.MinInt32 || value > math.MaxInt32 {
			r.refuse(name, "must be from %d to %d", math.MinInt32, math.MaxInt32)
		}
		r.encoder.data = AppendInt(r.encoder.data, int32(value))
	}
}

func (r *row) long(name string, f *dto.Int) {
	if next(r, name, LongType, f, false) {
		r.encoder.data = appendLong(r.encoder.data, f.Value)
	}
}

func (r *row) longOr(name string, f *dto.Int, otherwise int64) {
	if next(r, name, LongType, f, true) {
		r.encoder.data = appendLong(r.encoder.data, valueOr(f, otherwise))
	}
}

// amount is money. The server would round a third decimal without a word.
func (r *row) amount(name string, f *dto.Decimal) {
	if next(r, name, amountType, f, false) {
		var whole, decimals int
		r.encoder.data, whole, decimals = AppendNumeric(r.encoder.data, f.Value)
		if whole > amountDigits || decimals > amountDecimals {
			r.refuse(name, "must have at most %d digits before the point and %d after it", amountDigits, amountDecimals)
		}
	}
}

func (r *row) money(name, currency string, m *dto.Money) {
	r.amount(name, &m.Amount)
	r.text(currency, &m.Currency)
}

func (r *row) decimal(name string, f *dto.Decimal) {
	if next(r, name, decimalType, f, false) {
		r.encoder.data, _, _ = AppendNumeric(r.encoder.data, f.Value)
	}
}

func (r *row) decimalOr(name string, f *dto.Decimal, otherwise decimal.Decimal) {
	if next(r, name, decimalType, f, true) {
		r.encoder.data, _, _ = AppendNumeric(r.encoder.data, valueOr(f, otherwise))
	}
}

func (r *row) date(name string, f *dto.Time) {
	if next(r, name, dateType, f, false) {
		r.encoder.data = AppendDate(r.encoder.data, f.Value)
	}
}

func (r *row) time(name string, f *dto.Time) {
	if next(r, name, TimeType, f, false) {
		r.encoder.data = AppendTime(r.encoder.data, f.Value)
	}
}

// optionalKeyTime is a time in a key, which cannot be null: none is -infinity.
func (r *row) optionalKeyTime(name string, f *dto.Time) {
	if r.decoding() {
		decode(r.stored, TimeType, f, false)
		return
	}
	presence := f.Presence
	if presence == dto.Empty {
		presence = dto.Given
	}
	if !r.encodes(name, TimeType, presence, true) {
		return
	}
	if f.Presence == dto.Given {
		r.encoder.data = AppendTime(r.encoder.data, f.Value)
	} else {
		r.encoder.data = appendLong(r.encoder.data, minusInfinity)
	}
}

func image(r *row, v *dto.Image) {
	r.text("file_name", &v.FileName)
	if next(r, "content", imageType, &v.SHA256, false) {
		r.encoder.data = AppendBytes(r.encoder.data, v.SHA256.Value[:])
	}
}
