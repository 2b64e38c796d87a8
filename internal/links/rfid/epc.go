package rfid

import (
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/dimp/dimp/internal/sheet"
)

// An SGTIN-96 is the usual EPC of an item's tag. It can be written in three forms:
//
//	3074257BF7194E4000001A85                     hex
//	urn:epc:tag:sgtin-96:3.0614141.812345.6789   tag URI: filter, company prefix, item reference, serial
//	urn:epc:id:sgtin:0614141.812345.6789         pure identity URI, which has no filter
//
// Its 96 bits are a header (8), the filter (3), the partition (3), the prefix and the reference (44), and the serial (38).
// An SGTIN-198 differs in its header, and in a serial of up to 20 characters; see epc_198.go.
const (
	pureURI = "urn:epc:id:sgtin:"
	tagURI  = "urn:epc:tag:sgtin-96:"

	hexHeader = "30"
	hexLength = 24

	// The prefix and the reference share these. The partition says how.
	sharedBits   = 44
	sharedDigits = 13

	serialBits = 38
)

// prefixBits is the width of the company prefix, by partition. The prefix has 12 digits less the partition.
var prefixBits = [...]int{40, 37, 34, 30, 27, 24, 20}

// sgtin is the parts of a tag's identity, as its URI has them.
type sgtin struct{ prefix, reference, serial string }

// spell returns the one spelling under which a tag is stored, and its GTIN if it is an SGTIN.
func spell(sent string) (epc, gtin string) {
	if identity, gtin, isSGTIN := decode(sent); isSGTIN {
		return identity, gtin
	}
	if hex, isHex := bareHex(sent); isHex {
		return hex, ""
	}
	return sent, ""
}

// bareHex returns a tag's bits in capitals, without what readers put before and between them.
func bareHex(epc string) (hex string, ok bool) {
	const digitsInWord, shortest = 4, 16
	hex, _ = cutPrefixFold(epc, "0x")
	hex = strings.Map(func(r rune) rune {
		if r == ' ' || r == '-' || r == ':' {
			return -1
		}
		return unicode.ToUpper(r)
	}, hex)
	if len(hex) < shortest || len(hex)%2 != 0 || strings.Trim(hex, "0123456789ABCDEF") != "" {
		return "", false
	}
	// Some readers give the tag's protocol control word first, such as 3000. Its first five bits count the words after it.
	control, _ := strconv.ParseUint(hex[:digitsInWord], 16, 16) // it is hex
	if rest := hex[digitsInWord:]; len(rest) >= hexLength && int(control>>11)*digitsInWord == len(rest) {
		return rest, true
	}
	return hex, true
}

// decode returns the pure identity URI and the GTIN-14 of an SGTIN in any of its forms.
func decode(epc string) (identity, gtin string, ok bool) {
	tag, ok := parse(epc)
	if !ok || len(tag.prefix)+len(tag.reference) != sharedDigits {
		return "", "", false
	}
	return pureURI + tag.prefix + "." + tag.reference + "." + tag.serial, tag.gtin(), true
}

func parse(epc string) (sgtin, bool) {
	if tag, ok := parseHex(epc); ok { // the usual form
		return tag, true
	}
	if _, isURI := cutPrefixFold(epc, "urn:"); isURI {
		return parseURI(epc)
	}
	hex, _ := bareHex(epc)
	if strings.HasPrefix(hex, hexHeader198) {
		return parseHex198(hex)
	}
	return parseHex(hex)
}

// gtin is the reference's first digit, the prefix, the rest of the reference, and a check digit.
func (s sgtin) gtin() string {
	digits := make([]byte, 0, sharedDigits+1)
	digits = append(digits, s.reference[0])
	digits = append(digits, s.prefix...)
	digits = append(digits, s.reference[1:]...)
	weights := [2]int{3, 1}
	sum := 0
	for i, digit := range digits {
		sum += int(digit-'0') * weights[i%2]
	}
	checkDigit := (10 - sum%10) % 10
	return string(append(digits, byte('0'+checkDigit)))
}

func parseHex(epc string) (sgtin, bool) {
	if len(epc) != hexLength || !strings.HasPrefix(epc, hexHeader) {
		return sgtin{}, false
	}
	// The 88 bits after the header do not fit one integer. high has the filter, the partition
	// and the first 42 shared bits; low has the last 2 shared bits, and the serial.
	const sharedInHigh, sharedInLow = 42, 2
	high, err := strconv.ParseUint(epc[2:14], 16, 64)
	if err != nil {
		return sgtin{}, false
	}
	low, err := strconv.ParseUint(epc[14:], 16, 64)
	if err != nil {
		return sgtin{}, false
	}
	partition := int(lowBits(high>>sharedInHigh, 3))
	if partition >= len(prefixBits) {
		return sgtin{}, false
	}
	shared := lowBits(high, sharedInHigh)<<sharedInLow | low>>serialBits
	referenceBits := sharedBits - prefixBits[partition]
	return sgtin{
		prefix:    zeroPadded(shared>>referenceBits, 12-partition),
		reference: zeroPadded(lowBits(shared, referenceBits), 1+partition),
		serial:    strconv.FormatUint(lowBits(low, serialBits), 10),
	}, true
}

func lowBits(n uint64, count int) uint64 { return n & (1<<count - 1) }

// zeroPadded writes n with at least width digits, which may be up to 12.
func zeroPadded(n uint64, width int) string {
	const zeros = "000000000000"
	text := strconv.FormatUint(n, 10)
	return zeros[:max(0, width-len(text))] + text
}

func parseURI(epc string) (sgtin, bool) {
	fields, ok := cutURIHead(epc)
	if !ok {
		return sgtin{}, false
	}
	prefix, rest, _ := strings.Cut(fields, ".")
	reference, serial, _ := strings.Cut(rest, ".")
	const shortestPrefix = 6
	if len(prefix) < shortestPrefix || !sheet.IsDigits(prefix) || !sheet.IsDigits(reference) {
		return sgtin{}, false
	}
	if isSerial(serial) {
		return sgtin{prefix, reference, serial}, true
	}
	_, mustBeNumber := cutPrefixFold(epc, tagURI)
	characters, err := url.PathUnescape(serial)
	if mustBeNumber || err != nil {
		return sgtin{}, false
	}
	serial, ok = spellSerial(characters)
	return sgtin{prefix, reference, serial}, ok
}

// cutURIHead returns a URI of either kind from its company prefix on.
func cutURIHead(epc string) (fields string, ok bool) {
	rest, isTagURI := cutPrefixFold(epc, tagURI)
	if !isTagURI {
		rest, isTagURI = cutPrefixFold(epc, tagURI198)
	}
	if !isTagURI {
		return cutPrefixFold(epc, pureURI)
	}
	filter, fields, _ := strings.Cut(rest, ".")
	return fields, len(filter) == 1 && filter[0] >= '0' && filter[0] <= '7'
}

// isSerial reports whether a text is a number that fits a tag, with no zeros before it.
func isSerial(text string) bool {
	_, err := strconv.ParseUint(text, 10, serialBits)
	return err == nil && (text[0] != '0' || text == "0")
}

// cutPrefixFold is strings.CutPrefix that ignores letter case.
func cutPrefixFold(text, prefix string) (string, bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}
