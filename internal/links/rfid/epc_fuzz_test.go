package rfid

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/sheet"
)

var identityForm = regexp.MustCompile(`^urn:epc:id:sgtin:([0-9]{6,12})\.([0-9]{1,7})\.(0|[1-9][0-9]*)$`)

// FuzzEPC checks that decode takes only a true form of a tag, and that all the forms of that tag decode alike.
func FuzzEPC(f *testing.F) {
	for _, seed := range []string{
		"3074257BF7194E4000001A85",
		"0x3066c4409047e140075bcd15",
		"3020393243F1640000000000",
		"302C3A91AE00567FFFFFFFFF",
		"30395DFA835709C0000A28D3",
		"307C257BF7194E4000001A85", // partition 7
		"3074257BF7D0900000000001", // a reference with too many digits
		"3574257BF7194E4000001A85", // another header
		tagURI + "3.0614141.812345.6789",
		tagURI + "8.0614141.812345.6789",
		pureURI + "0614141.812345.274877906943",
		pureURI + "0614141.812345.274877906944",
		pureURI + "0614141.812345.01",
		pureURI + "0614141123452..1",
		"URN:EPC:ID:SGTIN:061414112345.0.0",
		"1.11111E+21",
		"",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, epc string) {
		identity, gtin, ok := decode(epc)
		if !ok {
			if identity != "" || gtin != "" {
				t.Fatalf("%q is refused, and yet gives %q and %q", epc, identity, gtin)
			}
			return
		}
		if again, _, _ := decode(identity); again != identity {
			t.Fatalf("%q gives %s, and that gives %q", epc, identity, again)
		}
		if hex, isHex := bareHex(epc); isHex {
			epc = hex
		}
		isLong := strings.HasPrefix(epc, hexHeader198) || strings.Contains(epc, "-198:") || strings.Contains(epc, "%")
		if isLong || !isSerial(strings.SplitN(identity, ".", 3)[2]) { // the rest is for an SGTIN-96
			return
		}
		parts := identityForm.FindStringSubmatch(identity)
		if parts == nil {
			t.Fatalf("%q gives %q, which is no pure identity URI", epc, identity)
		}
		tag := sgtin{prefix: parts[1], reference: parts[2], serial: parts[3]}
		if len(gtin) != 14 || gtin[:13] != tag.reference[:1]+tag.prefix+tag.reference[1:] || !hasValidCheckDigit(gtin) {
			t.Fatalf("%q gives %s, and the GTIN %q", epc, identity, gtin)
		}

		isAForm := false
		for _, form := range formsOf(t, tag) {
			isAForm = isAForm || strings.EqualFold(form, epc)
			for _, spelling := range []string{strings.ToLower(form), strings.ToUpper(form)} {
				gotIdentity, gotGTIN, _ := decode(spelling)
				if gotIdentity != identity || gotGTIN != gtin {
					t.Fatalf("%q gives %s and %s, but %q gives %q and %q", epc, identity, gtin, spelling, gotIdentity, gotGTIN)
				}
			}
		}
		if !isAForm {
			t.Fatalf("%q is taken for %s, but is no way to write that", epc, identity)
		}
	})
}

func hasValidCheckDigit(gtin string) bool {
	sum := 0
	for i, digit := range gtin {
		sum += int(digit - '0')
		if i%2 == 0 {
			sum += 2 * int(digit-'0')
		}
	}
	return sheet.IsDigits(gtin) && sum%10 == 0
}

// formsOf writes a tag in every form and with every filter. It shares no table with decode.
func formsOf(t *testing.T, tag sgtin) []string {
	fields := tag.prefix + "." + tag.reference + "." + tag.serial
	// The prefix has as many bits as its largest value needs.
	largestPrefix, _ := new(big.Int).SetString(strings.Repeat("9", len(tag.prefix)), 10)
	prefixWidth := largestPrefix.BitLen()
	forms := []string{pureURI + fields}
	for filter := range 8 {
		bits := big.NewInt(0x30)
		appendField := func(digits string, width int) {
			value, _ := new(big.Int).SetString(digits, 10)
			if value.BitLen() > width {
				t.Fatalf("%s of %s does not fit %d bits", digits, fields, width)
			}
			bits.Lsh(bits, uint(width)).Or(bits, value)
		}
		appendField(strconv.Itoa(filter), 3)
		appendField(strconv.Itoa(12-len(tag.prefix)), 3)
		appendField(tag.prefix, prefixWidth)
		appendField(tag.reference, 44-prefixWidth)
		appendField(tag.serial, 38)
		forms = append(forms, bits.Text(16), "0x"+bits.Text(16), fmt.Sprintf("%s%d.%s", tagURI, filter, fields))
	}
	return forms
}
