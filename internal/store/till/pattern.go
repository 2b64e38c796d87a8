package till

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Pattern is the layout of a scale's labels, such as 21IIIIIWWWWWC. A digit is itself, I the item,
// W the weight in thousandths, P the price in hundredths, X is ignored and C is the check digit.
type Pattern string

const (
	digits  = "0123456789"
	letters = "IWPXC"
	// gtinLength is that of the longest barcode. A shorter one means the same with zeros before it.
	gtinLength = 14
)

// ParsePatterns reads patterns as a person types them. It leaves out repeats, and refuses two that fit one label.
func ParsePatterns(texts []string) ([]Pattern, error) {
	patterns := []Pattern{}
	for _, text := range texts {
		pattern := Pattern(strings.ToUpper(strings.Join(strings.Fields(text), "")))
		if err := pattern.check(); err != nil {
			return nil, fmt.Errorf("the pattern %q %w", text, err)
		}
		if slices.Contains(patterns, pattern) {
			continue
		}
		if other := slices.IndexFunc(patterns, pattern.overlaps); other >= 0 {
			return nil, fmt.Errorf("one label could fit both %s and %s; start them with different digits", patterns[other], pattern)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// check returns what is wrong with the pattern, as the end of a sentence.
func (p Pattern) check() error {
	text := string(p)
	for _, character := range text {
		if !strings.ContainsRune(digits+letters, character) {
			return fmt.Errorf("has %q; use digits, I (item), W (weight), P (price), X (ignored) and C (check digit)", character)
		}
	}
	switch {
	case !slices.Contains([]int{8, 12, 13, gtinLength}, len(text)):
		return fmt.Errorf("has %d places; a barcode has 8, 12, 13 or 14", len(text))
	case !strings.Contains(digits, text[:1]):
		return errors.New("must start with the digits that mark a scale's label, such as 21; otherwise any barcode would fit")
	case strings.Index(text, "C") != len(text)-1:
		return errors.New("must have one C, the check digit, at its end; write X for a check digit in the middle")
	case !strings.Contains(text, "I"):
		return errors.New("has no I, so it names no item")
	case !strings.ContainsAny(text, "WP"):
		return errors.New("has neither W nor P; a barcode with no weight or price in it needs no rule")
	}
	for _, letter := range []string{"W", "P"} {
		together := strings.Repeat(letter, strings.Count(text, letter))
		if !strings.Contains(text, together) {
			return fmt.Errorf("has %s in two places; the digits of one number must stand together", letter)
		}
	}
	return nil
}

// padded returns the pattern with as many places as the longest barcode.
func (p Pattern) padded() string { return strings.Repeat("0", gtinLength-len(p)) + string(p) }

// overlaps reports whether one label can fit both patterns.
func (p Pattern) overlaps(other Pattern) bool {
	mine, theirs := p.padded(), other.padded()
	for place := range gtinLength {
		bothAreDigits := mine[place] <= '9' && theirs[place] <= '9'
		if bothAreDigits && mine[place] != theirs[place] {
			return false
		}
	}
	return true
}

var asStored = strings.NewReplacer("I", "_", "C", "_", "W", "0", "P", "0", "X", "0")

// storedBarcodes is a LIKE pattern for the barcodes, with 14 digits, that its labels stand for.
func (p Pattern) storedBarcodes() string { return asStored.Replace(p.padded()) }
