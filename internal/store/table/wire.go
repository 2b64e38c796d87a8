package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

// A row is its fields, one after the other, as binary COPY and binary results
// both spell them: a length, or -1 for null, and then the value. Each value is
// encoded exactly as the server sends it back.

// Type is the type of a column.
type Type struct {
	Name string
	oid  uint32
}

// The types of column.
var (
	TextType    = &Type{"text", pgtype.TextOID}
	flagType    = &Type{"boolean", pgtype.BoolOID}
	IntType     = &Type{"integer", pgtype.Int4OID}
	LongType    = &Type{"bigint", pgtype.Int8OID}
	amountType  = &Type{"numeric(15,2)", pgtype.NumericOID}
	decimalType = &Type{"numeric", pgtype.NumericOID}
	dateType    = &Type{"date", pgtype.DateOID}
	TimeType    = &Type{"timestamp with time zone", pgtype.TimestamptzOID}
	imageType   = &Type{"bytea", pgtype.ByteaOID}
	AddressType = &Type{"tid", pgtype.TIDOID}
)

// Sizes in bytes: of the length that starts a field, and of a whole field of AddressType.
const (
	LengthSize  = 4
	AddressSize = LengthSize + 6
)

const (
	nullLength = math.MaxUint32
	// What amountType holds.
	amountDigits, amountDecimals = 13, 2
)

var be = binary.BigEndian

// AppendNull appends a field that is null.
func AppendNull(b []byte) []byte { return be.AppendUint32(b, nullLength) }

// AppendBytes appends a text or a bytea.
func AppendBytes[T string | []byte](b []byte, value T) []byte {
	return append(be.AppendUint32(b, uint32(len(value))), value...)
}

// AppendFlag appends a boolean.
func AppendFlag(b []byte, value bool) []byte {
	if value {
		return append(b, 0, 0, 0, 1, 1)
	}
	return append(b, 0, 0, 0, 1, 0)
}

// AppendInt appends an integer.
func AppendInt(b []byte, value int32) []byte {
	return be.AppendUint32(append(b, 0, 0, 0, 4), uint32(value))
}

func appendLong(b []byte, value int64) []byte {
	return be.AppendUint64(append(b, 0, 0, 0, 8), uint64(value))
}

// PostgresEpoch is the moment from which the server counts dates and times.
var PostgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	secondsPerDay = 24 * 60 * 60
	minusInfinity = math.MinInt64
)

// AppendDate appends a date.
func AppendDate(b []byte, t time.Time) []byte {
	return AppendInt(b, int32((t.Unix()-PostgresEpoch.Unix())/secondsPerDay))
}

// AppendTime appends a timestamp with time zone.
func AppendTime(b []byte, t time.Time) []byte {
	return appendLong(b, t.UnixMicro()-PostgresEpoch.UnixMicro())
}

// AppendNumeric encodes d with as many decimals as it needs, and at least two,
// so that equal numbers are equal bytes. It returns the digits that d has
// before and after its point.
func AppendNumeric(b []byte, d decimal.Decimal) (_ []byte, whole, decimals int) {
	const padding = "000" // to fill the first group of four digits
	var space [64]byte
	digits := append(space[:0], padding...)
	if d.NumDigits() <= 18 {
		digits = strconv.AppendInt(digits, max(d.CoefficientInt64(), -d.CoefficientInt64()), 10)
	} else {
		digits = append(digits, d.Abs().Coefficient().String()...)
	}
	exponent := int(d.Exponent())
	trimmed := bytes.TrimRight(digits, "0")
	if len(trimmed) == 0 {
		return append(b, 0, 0, 0, 8, 0, 0, 0, 0, 0, 0, 0, amountDecimals), 0, 0
	}
	exponent += len(digits) - len(trimmed)
	digits = trimmed
	whole = len(digits) - len(padding) + exponent
	decimals = max(0, -exponent)

	// The server's digits are in base 10,000, aligned at the point.
	for ; exponent%4 != 0; exponent-- {
		digits = append(digits, '0')
	}
	digits = digits[len(digits)%4:]
	groups := len(digits) / 4
	sign := 0
	if d.Sign() < 0 {
		sign = 0x4000
	}
	b = be.AppendUint32(b, uint32(8+2*groups))
	for _, n := range [...]int{groups, groups + exponent/4 - 1, sign, max(decimals, amountDecimals)} {
		b = be.AppendUint16(b, uint16(n))
	}
	for ; len(digits) > 0; digits = digits[4:] {
		var group uint16
		for _, digit := range digits[:4] {
			group = 10*group + uint16(digit-'0')
		}
		b = be.AppendUint16(b, group)
	}
	return b, whole, decimals
}

// CutField splits a row after its first field.
func CutField(row []byte) (field, rest []byte) {
	size := LengthSize
	if length := be.Uint32(row); length != nullLength {
		size += int(length)
	}
	return row[:size], row[size:]
}

// Leading returns the first n fields of a row.
func Leading(row []byte, n int) []byte {
	rest := row
	for range n {
		_, rest = CutField(rest)
	}
	return row[:len(row)-len(rest)]
}

// Differing returns a bit for each of a's fields, which is set if b has another value there.
func Differing(a, b []byte) (columns uint64) {
	for column := 0; len(a) > 0; column++ {
		var ofA, ofB []byte
		ofA, a = CutField(a)
		ofB, b = CutField(b)
		if !bytes.Equal(ofA, ofB) {
			columns |= 1 << column
		}
	}
	return columns
}

// AppendMarked appends those of a row's fields whose bit is set in columns.
func AppendMarked(b, row []byte, columns uint64) []byte {
	for ; columns != 0; columns >>= 1 {
		var field []byte
		field, row = CutField(row)
		if columns&1 != 0 {
			b = append(b, field...)
		}
	}
	return b
}

// KeyArrays turns keys into one binary array for each of their columns.
func KeyArrays(columns []Column, keys [][]byte) [][]byte {
	arrays := make([][]byte, len(columns))
	for i, c := range columns {
		for _, n := range [...]uint32{1, 0, c.Type.oid, uint32(len(keys)), 1} { // dimensions, no nulls, type, size, lower bound
			arrays[i] = be.AppendUint32(arrays[i], n)
		}
	}
	for _, key := range keys {
		for i := range columns {
			var field []byte
			field, key = CutField(key)
			arrays[i] = append(arrays[i], field...)
		}
	}
	return arrays
}

// FieldOf returns the value of a row's field, or nil for null.
func FieldOf(row []byte, position int) []byte {
	field, _ := CutField(row[len(Leading(row, position)):])
	if be.Uint32(field) == nullLength {
		return nil
	}
	return field[LengthSize:]
}

// AppendFields appends the values of a binary result as fields.
func AppendFields(row []byte, fields [][]byte) []byte {
	for _, field := range fields {
		if field == nil {
			row = AppendNull(row)
		} else {
			row = AppendBytes(row, field)
		}
	}
	return row
}

// WithField returns a copy of a row with one field replaced.
func WithField(row []byte, position int, field []byte) []byte {
	return slices.Concat(Leading(row, position), field, row[len(Leading(row, position+1)):])
}
