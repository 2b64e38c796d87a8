package rfid

import (
	"math/big"
	"strings"
	"unicode"
)

const (
	tagURI198    = "urn:epc:tag:sgtin-198:"
	hexHeader198 = "36"

	longestSerial = 20
	// serialSigns are what a serial may have beside letters and digits.
	serialSigns = `!"%&'()*+,-./:;<=>?_`
)

var escapeSerial = strings.NewReplacer(`"`, "%22", "%", "%25", "&", "%26", "/", "%2F", "<", "%3C", ">", "%3E", "?", "%3F").Replace

// parseHex198 reads 198 bits, which are filled up with zeros to whole bytes or words.
func parseHex198(hex string) (sgtin, bool) {
	const bitsBeforeSerial, characterBits = 58, 7
	bits, isHex := new(big.Int).SetString(hex, 16)
	if !isHex || len(hex) != 50 && len(hex) != 52 {
		return sgtin{}, false
	}
	field := func(start, count int) uint64 {
		shifted := new(big.Int).Rsh(bits, uint(4*len(hex)-start-count))
		return shifted.And(shifted, big.NewInt(1<<count-1)).Uint64()
	}
	// Up to the serial it is laid out as an SGTIN-96 is.
	tag, ok := parseHex(hexHeader + hex[len(hexHeader198):hexLength])
	var characters []byte
	for i := range longestSerial {
		characters = append(characters, byte(field(bitsBeforeSerial+i*characterBits, characterBits)))
	}
	serial, isSerial := spellSerial(strings.TrimRight(string(characters), "\x00"))
	tag.serial = serial
	return tag, ok && isSerial
}

// spellSerial checks an SGTIN-198's serial, and spells it as a URI does. Its letter case matters.
func spellSerial(characters string) (string, bool) {
	isForbidden := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(serialSigns, r)
	}
	ok := characters != "" && len(characters) <= longestSerial && !strings.ContainsFunc(characters, isForbidden)
	return escapeSerial(characters), ok
}
