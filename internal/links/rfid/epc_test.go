package rfid

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// The first two are the examples of GS1's Tag Data Standard, and the next three are real tags.
func TestSGTINVectors(t *testing.T) {
	for _, v := range [][3]string{
		{"3074257BF7194E4000001A85", "3.0614141.812345.6789", "80614141123458"},
		{"3066C4409047E140075BCD15", "3.95060001343.05.123456789", "09506000134352"},
		{"30395DFA835709C0000A28D3", "1.358378.0875559.665811", "03583788755593"},
		{"3039606283C2F440001269AD", "1.360842.0986065.1206701", "03608429860655"},
		{"30396062C3ACF000006D4893", "1.360843.0963520.7162003", "03608439635205"},
		{"3020393243F1640000000000", "1.061414112345.0.0", "00614141123452"},
		{"3028249B0CC30B4000000001", "1.0614141123.045.1", "00614141123452"},
		{"302C3A91AE00567FFFFFFFFF", "1.061414112.0345.274877906943", "00614141123452"},
		{"30302EDAF1824A400000002A", "1.06141411.02345.42", "00614141123452"},
	} {
		pure := pureURI + v[1][2:]
		for _, form := range []string{v[0], strings.ToLower(v[0]), tagURI + v[1], pure, strings.ToUpper(pure)} {
			if identity, gtin, _ := decode(form); identity != pure || gtin != v[2] {
				t.Errorf("%s is %s and %s, want %s and %s", form, identity, gtin, pure, v[2])
			}
		}
	}
	for _, opaque := range []string{
		"3574257BF7194E4000001A85", "307C257BF7194E4000001A85", "3074257BF7D0900000000001", "1111111111111111111111", "",
		tagURI + "3.0037000.06542.773346595", tagURI + "8.0614141.812345.1",
		tagURI + "3.0614141.812345.01", tagURI + "3.0614141.812345.274877906944", pureURI + "0614141.812345.a b", pureURI +
			"0614141.812345.",
	} {
		if identity, _, ok := decode(opaque); ok {
			t.Errorf("%s is taken for %s", opaque, identity)
		}
	}
}

func TestAnyHexIsItsURI(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		partition, bits := rapid.IntRange(0, 6).Draw(t, "partition"), big.NewInt(0x30)
		field := func(name string, width int, limit int64) int64 {
			value := rapid.Int64Range(0, limit-1).Draw(t, name)
			bits.Lsh(bits, uint(width)).Or(bits, big.NewInt(value))
			return value
		}
		power := func(n int) int64 { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil).Int64() }
		field("filter", 3, 8)
		bits.Lsh(bits, 3).Or(bits, big.NewInt(int64(partition)))
		want := fmt.Sprintf("%s%0*d.%0*d.%d", pureURI, 12-partition, field("prefix", prefixBits[partition], power(12-partition)),
			1+partition, field("reference", 44-prefixBits[partition], power(1+partition)), field("serial", 38, 1<<38))
		if got, _, _ := decode(bits.Text(16)); got != want {
			t.Fatalf("%x is %s, want %s", bits, got, want)
		}
	})
}

func TestDates(t *testing.T) {
	l := &Link{Env: links.Env{Zone: storetest.Chicago}}
	for text, want := range map[string][2]string{ // with the month first, and with the day
		"03-07-2021 0:00":                {"2021-03-07 06:00:00", "2021-07-03 05:00:00"},
		"3/7/2021 1:05:09 PM":            {"2021-03-07 19:05:09", "2021-07-03 18:05:09"},
		"03.07.2021":                     {"", "2021-07-03 05:00:00"},
		"25-03-2021 0:00":                {"", "2021-03-25 05:00:00"},
		"2022-06-30 12:06:00.0000000000": {"2022-06-30 17:06:00", "2022-06-30 17:06:00"},
		"2022-06-30T12:06:00+02:00":      {"2022-06-30 10:06:00", "2022-06-30 10:06:00"},
		"2022/06/30 12:06Z":              {"2022-06-30 12:06:00", "2022-06-30 12:06:00"},
		"03-07-21":                       {},
		"02-30-2021":                     {},
		"44262":                          {},
	} {
		for i := range want {
			l.DayFirst = i == 1
			if date, err := l.parseDate(text); err != nil && want[i] != "" || err == nil && date.UTC().Format(time.DateTime) != want[i] {
				t.Errorf("%s is %v, %v; want %q", text, date.UTC(), err, want[i])
			}
		}
	}
}
