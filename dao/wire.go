package dao

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/shopspring/decimal"
)

// A row is its fields, one after the other, as binary COPY and binary results
// both spell them: a length, or -1 for null, and then the value. Each value is
// encoded exactly as the server sends it back.

type sqlType struct {
	name string
	oid  uint32
}

var (
	textType    = &sqlType{"text", pgtype.TextOID}
	flagType    = &sqlType{"boolean", pgtype.BoolOID}
	intType     = &sqlType{"integer", pgtype.Int4OID}
	longType    = &sqlType{"bigint", pgtype.Int8OID}
	amountType  = &sqlType{"numeric(15,2)", pgtype.NumericOID}
	decimalType = &sqlType{"numeric", pgtype.NumericOID}
	dateType    = &sqlType{"date", pgtype.DateOID}
	timeType    = &sqlType{"timestamp with time zone", pgtype.TimestamptzOID}
	imageType   = &sqlType{"bytea", pgtype.ByteaOID}
	addressType = &sqlType{"tid", pgtype.TIDOID}
)

const (
	lengthSize  = 4
	addressSize = lengthSize + 6
	nullLength  = math.MaxUint32
	// What amountType holds.
	amountDigits, amountDecimals = 13, 2
)

var be = binary.BigEndian

func appendNull(b []byte) []byte { return be.AppendUint32(b, nullLength) }

func appendBytes[T string | []byte](b []byte, value T) []byte {
	return append(be.AppendUint32(b, uint32(len(value))), value...)
}

func appendFlag(b []byte, value bool) []byte {
	if value {
		return append(b, 0, 0, 0, 1, 1)
	}
	return append(b, 0, 0, 0, 1, 0)
}

func appendInt(b []byte, value int32) []byte {
	return be.AppendUint32(append(b, 0, 0, 0, 4), uint32(value))
}

func appendLong(b []byte, value int64) []byte {
	return be.AppendUint64(append(b, 0, 0, 0, 8), uint64(value))
}

var postgresEpoch = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

const (
	secondsPerDay = 24 * 60 * 60
	minusInfinity = math.MinInt64
)

func appendDate(b []byte, t time.Time) []byte {
	return appendInt(b, int32((t.Unix()-postgresEpoch.Unix())/secondsPerDay))
}

func appendTime(b []byte, t time.Time) []byte {
	return appendLong(b, t.UnixMicro()-postgresEpoch.UnixMicro())
}

// appendNumeric encodes d with as many decimals as it needs, and at least two,
// so that equal numbers are equal bytes. It returns the digits that d has
// before and after its point.
func appendNumeric(b []byte, d decimal.Decimal) (_ []byte, whole, decimals int) {
	var space [64]byte
	digits := append(space[:0], "000"...) // room to fill the first group of four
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
	digits, exponent = trimmed, exponent+len(digits)-len(trimmed)
	whole, decimals = len(digits)-3+exponent, max(0, -exponent)

	// The server's digits are in base 10,000, aligned at the point.
	for ; exponent%4 != 0; exponent-- {
		digits = append(digits, '0')
	}
	digits = digits[len(digits)%4:]
	groups, sign := len(digits)/4, 0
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

// cutField splits a row after its first field.
func cutField(row []byte) (field, rest []byte) {
	size := lengthSize
	if length := be.Uint32(row); length != nullLength {
		size += int(length)
	}
	return row[:size], row[size:]
}

// leading returns the first n fields of a row.
func leading(row []byte, n int) []byte {
	rest := row
	for range n {
		_, rest = cutField(rest)
	}
	return row[:len(row)-len(rest)]
}

// keyArrays turns keys into one binary array for each of their columns.
func keyArrays(columns []column, keys [][]byte) [][]byte {
	arrays := make([][]byte, len(columns))
	for i, c := range columns {
		for _, n := range [...]uint32{1, 0, c.typ.oid, uint32(len(keys)), 1} { // dimensions, no nulls, type, size, lower bound
			arrays[i] = be.AppendUint32(arrays[i], n)
		}
	}
	for _, key := range keys {
		for i := range columns {
			var field []byte
			field, key = cutField(key)
			arrays[i] = append(arrays[i], field...)
		}
	}
	return arrays
}

// fieldOf returns the value of a row's field, or nil for null.
func fieldOf(row []byte, position int) []byte {
	field, _ := cutField(row[len(leading(row, position)):])
	if be.Uint32(field) == nullLength {
		return nil
	}
	return field[lengthSize:]
}

// centsOf reads the value of an amount. Null is 0.
func centsOf(value []byte) (cents Cents) {
	if value == nil {
		return 0
	}
	weight, digits := int(int16(be.Uint16(value[2:]))), value[8:]
	for place := weight; place >= -1; place-- {
		var group Cents
		if len(digits) > 0 {
			group, digits = Cents(be.Uint16(digits)), digits[2:]
		}
		if place == -1 {
			cents = 100*cents + group/100
		} else {
			cents = 10_000*cents + group
		}
	}
	if be.Uint16(value[4:]) != 0 {
		return -cents
	}
	return cents
}
