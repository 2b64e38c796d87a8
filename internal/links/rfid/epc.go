package rfid

import (
	"strconv"
	"strings"
)

const pureURI, tagURI = "urn:epc:id:sgtin:", "urn:epc:tag:sgtin-96:"

// prefixBits is by partition. The prefix has 12 digits less the partition's
// number, and shares 44 bits and 13 digits with the item reference.
var prefixBits = [...]int{40, 37, 34, 30, 27, 24, 20}

const serialBits = 38

// decode gives an SGTIN-96's pure identity URI and GTIN-14, from any of its three forms.
func decode(epc string) (identity, gtin string, ok bool) {
	prefix, reference, serial, ok := fromHex(epc)
	if !ok {
		prefix, reference, serial, ok = fromURI(epc)
	}
	if !ok || len(prefix)+len(reference) != 13 {
		return "", "", false
	}
	digits := append(append(append(make([]byte, 0, 14), reference[0]), prefix...), reference[1:]...)
	sum := 0
	for i, digit := range digits {
		sum += int(digit-'0') * (3 - i%2*2)
	}
	return pureURI + prefix + "." + reference + "." + serial, string(append(digits, byte('0'+(10-sum%10)%10))), true
}

func fromHex(epc string) (prefix, reference, serial string, ok bool) {
	if epc, _ = cutPrefix(epc, "0x"); len(epc) != 24 || epc[:2] != "30" {
		return "", "", "", false
	}
	// 3 bits of filter, 3 of partition and 42 of the 44; then the other 2, and the serial.
	high, badHigh := strconv.ParseUint(epc[2:14], 16, 64)
	low, badLow := strconv.ParseUint(epc[14:], 16, 64)
	partition := int(high >> 42 & 7)
	if badHigh != nil || badLow != nil || partition >= len(prefixBits) {
		return "", "", "", false
	}
	both, referenceBits := high&(1<<42-1)<<2|low>>serialBits, 44-prefixBits[partition]
	return padded(both>>referenceBits, 12-partition), padded(both&(1<<referenceBits-1), 1+partition), padded(low&(1<<serialBits-1), 1), true
}

func padded(n uint64, width int) string {
	text := strconv.FormatUint(n, 10)
	return "000000000000"[:max(0, width-len(text))] + text
}

func fromURI(epc string) (prefix, reference, serial string, ok bool) {
	rest, ok := cutPrefix(epc, pureURI)
	if tagged, is := cutPrefix(epc, tagURI); is && len(tagged) > 2 && tagged[0] >= '0' && tagged[0] <= '7' && tagged[1] == '.' {
		rest, ok = tagged[2:], true
	}
	prefix, rest, _ = strings.Cut(rest, ".")
	reference, serial, _ = strings.Cut(rest, ".")
	if !ok || len(prefix) < 6 || !isDigits(prefix) || !isDigits(reference) {
		return "", "", "", false
	}
	_, err := strconv.ParseUint(serial, 10, serialBits)
	return prefix, reference, serial, err == nil && (serial[0] != '0' || serial == "0")
}

// cutPrefix ignores letter case.
func cutPrefix(text, prefix string) (string, bool) {
	if len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix) {
		return text[len(prefix):], true
	}
	return text, false
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}
