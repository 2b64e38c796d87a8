package table_test

import (
	"bytes"
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/store/table"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Rows are compared as bytes, so any other encoding of an equal value would
// make an unchanged row look changed.
func TestValuesAreEncodedAsTheServerSendsThem(t *testing.T) {
	s := storetest.New(t)
	expect := func(t *rapid.T, got []byte, expression, text string) {
		result := s.Conn.PgConn().ExecParams(t.Context(), "select "+expression, [][]byte{[]byte(text)}, nil, nil, []int16{1}).Read()
		if result.Err != nil {
			t.Fatal(result.Err)
		}
		sent := result.Rows[0][0]
		if want := append(binary.BigEndian.AppendUint32(nil, uint32(len(sent))), sent...); !bytes.Equal(got, want) {
			t.Fatalf("%s as %s is %x, want %x", text, expression, got, want)
		}
	}

	t.Run("numbers", rapid.MakeCheck(func(t *rapid.T) {
		number := rapid.StringMatching(`-?[0-9]{1,20}0{0,9}(\.0{0,9}[0-9]{1,12}0{0,5})?`)
		for _, text := range rapid.SliceOfN(number, 10, 10).Draw(t, "numbers") {
			got, whole, decimals := table.AppendNumeric(nil, decimal.RequireFromString(text))
			expect(t, got, "round($1::numeric, greatest(2, min_scale($1::numeric)))", text)
			before, after, _ := strings.Cut(text, ".")
			if max(whole, 0) != len(strings.TrimLeft(before, "-0")) || decimals != len(strings.TrimRight(after, "0")) {
				t.Fatalf("%s has %d digits before its point and %d after it", text, whole, decimals)
			}
			if whole <= 13 && decimals <= 2 {
				expect(t, got, "$1::numeric(15,2)", text)
			}
		}
	}))

	t.Run("dates and times", rapid.MakeCheck(func(t *rapid.T) {
		day := time.Date(rapid.IntRange(2, 9998).Draw(t, "year"), 1, rapid.IntRange(1, 366).Draw(t, "day"), 0, 0, 0, 0, time.UTC)
		expect(t, table.AppendDate(nil, day), "$1::date", day.Format(time.DateOnly))
		zone := time.FixedZone("", 15*60*rapid.IntRange(-56, 56).Draw(t, "quarter hours"))
		moment := day.Add(time.Duration(rapid.Int64Range(0, 86_400e6).Draw(t, "microseconds")) * time.Microsecond).In(zone)
		expect(t, table.AppendTime(nil, moment), "$1::timestamptz", moment.Format(time.RFC3339Nano))
	}))
}
