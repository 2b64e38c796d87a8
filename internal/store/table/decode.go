package table

import (
	"math/big"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
)

// storedRow is a row that a description is decoding.
type storedRow struct {
	reading *reading
	key     []byte // its part and key, with which its children's rows start
	fields  []byte // those not yet decoded
	// unfinished is set if some of its children are left for another record.
	unfinished bool
}

// decode fills f from the next field. Where omitting a field would store a
// default, null is Empty.
func decode[T any](s *storedRow, typ *Type, f *dto.Field[T], hasDefault bool) {
	value := FieldOf(s.fields, 0)
	_, s.fields = CutField(s.fields)
	*f = dto.Field[T]{}
	if value == nil || typ == TimeType && int64(be.Uint64(value)) == minusInfinity {
		if hasDefault {
			f.Presence = dto.Empty
		}
		return
	}
	f.Presence = dto.Given
	switch to := any(&f.Value).(type) {
	case *string:
		*to = string(value)
	case *bool:
		*to = value[0] != 0
	case *int64:
		*to = integerOf(value)
	case *decimal.Decimal:
		*to = decimalOf(value)
	case *[32]byte:
		*to = [32]byte(value)
	case *time.Time:
		if typ == dateType {
			*to = PostgresEpoch.AddDate(0, 0, int(integerOf(value)))
		} else {
			*to = time.UnixMicro(PostgresEpoch.UnixMicro() + integerOf(value))
		}
	}
}

func integerOf(value []byte) int64 {
	if len(value) == 4 {
		return int64(int32(be.Uint32(value)))
	}
	return int64(be.Uint64(value))
}

// decimalOf undoes AppendNumeric.
func decimalOf(value []byte) decimal.Decimal {
	groups := int32(be.Uint16(value))
	weight := int32(int16(be.Uint16(value[2:])))
	negative := be.Uint16(value[4:]) != 0
	decimals := int32(be.Uint16(value[6:]))

	base := big.NewInt(10_000)
	var n, group big.Int
	for digits := value[8:]; len(digits) > 0; digits = digits[2:] {
		group.SetUint64(uint64(be.Uint16(digits)))
		n.Mul(&n, base)
		n.Add(&n, &group)
	}
	if negative {
		n.Neg(&n)
	}
	return decimal.NewFromBigInt(&n, 4*(weight+1-groups)).Round(decimals)
}

// decodeChildren takes the rows under r from their table's cursor.
func decodeChildren[T any](r *row, name string, values *[]T, describe func(*row, *T)) {
	from := r.stored.reading
	c := from.cursor(named(r.table.Children, name))
	for c.hasRowUnder(r.stored.key) {
		if c.table.longList && from.room <= 0 && len(*values) > 0 {
			r.stored.unfinished = true
			return
		}
		*values = append(*values, *new(T))
		finished := decodeRow(c, r.table.Keys, &(*values)[len(*values)-1], describe)
		if !finished {
			r.stored.unfinished = true
			return
		}
	}
}

// decodeRow decodes the cursor's row, after the columns that are its parent's.
// It then moves to the next row, unless some of this one's children are left for another record.
func decodeRow[T any](c *cursor, inherited int, value *T, describe func(*row, *T)) (finished bool) {
	data := c.rows[0]
	s := &storedRow{reading: c.reading, key: Leading(data, 1+c.table.Keys), fields: data[len(Leading(data, 1+inherited)):]}
	c.reading.room -= MostXML(len(s.fields))
	if v, ok := any(value).(changeSetter); ok {
		v.Ask(dto.Add)
	}
	describe(&row{table: c.table, stored: s, method: dto.KillAndFill}, value)
	if !s.unfinished {
		c.rows = c.rows[1:]
	}
	return !s.unfinished
}

// changeSetter is a record or a child that has a change type.
type changeSetter interface{ Ask(dto.Change) }

// MostXML bounds the XML of a row of some size: its names, and every byte escaped.
func MostXML(size int) int { return 256 + len("&quot;")*size }
