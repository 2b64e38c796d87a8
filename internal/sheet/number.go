package sheet

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/currency"
)

// CutSign takes the minus off a number, however an accountant writes it: -30.00, (30.00) or 30.00-.
func CutSign(text string) (rest string, negative bool) {
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		return strings.TrimSpace(text[1 : len(text)-1]), true
	}
	for _, minus := range []string{"-", "−"} {
		if rest, found := strings.CutPrefix(text, minus); found {
			return strings.TrimSpace(rest), true
		}
		if rest, found := strings.CutSuffix(text, minus); found {
			return strings.TrimSpace(rest), true
		}
	}
	return text, false
}

// NumberReader reads the numbers of one sheet as people type them.
type NumberReader struct {
	// DecimalMark is "" if nobody has said which it is.
	DecimalMark string
	Separator   rune

	currency string // the first that a cell has named
}

var (
	// currencySign has the groups: what is before a number, the number, and what is after it.
	currencySign = regexp.MustCompile(`^((?:[A-Z]{0,2}\p{Sc}|\pL+\.?)?)\pZ*(.*?)\pZ*((?:\p{Sc}|\pL+\.?)?)$`)
	// grouped matches whole numbers such as 1,234,567 and, as in India, 12,34,567. Any separator has become a space.
	grouped = regexp.MustCompile(`^[1-9]\d{0,2}(( \d{3})+|( \d\d)+ \d{3})$`)

	currencyWords = []string{"kr", "kr.", "zł", "kč", "ft", "lei", "fr", "fr.", "r", "rs", "rs.", "rm", "円", "元"}
	errNoNumber   = errors.New("which is not a number such as 1234.50")
)

// Read returns a cell's number spelled as -1234.5. Its error completes a sentence that quotes the cell.
func (n *NumberReader) Read(cell string, kind Kind) (string, error) {
	if kind == Number || isPlainNumber(cell) {
		return cell, nil
	}
	const longest = 60
	if len(cell) > longest {
		return "", errNoNumber
	}
	// In much of Europe 12,- is twelve, and no minus.
	cell = strings.NewReplacer(",-", ",00", ".-", ".00", ",–", ",00", ".–", ".00").Replace(cell)
	text, negative := CutSign(cell)
	text, err := n.cutCurrency(text)
	if err != nil {
		return "", err
	}
	if !negative {
		text, negative = CutSign(text)
	}
	text, err = n.readUnsigned(strings.TrimPrefix(text, "+"))
	if negative {
		text = "-" + text
	}
	return text, err
}

// isPlainNumber reports whether a cell is such as 12, 12.5 or 12.50, and so means the same in any sheet.
func isPlainNumber(cell string) bool {
	whole, fraction, hasPoint := strings.Cut(cell, ".")
	return IsDigits(whole) && (!hasPoint || len(fraction) < 3 && IsDigits(fraction))
}

// cutCurrency takes off a currency's sign or code. dimp converts nothing, so a sheet may name only one.
func (n *NumberReader) cutCurrency(text string) (string, error) {
	parts := currencySign.FindStringSubmatch(text)
	if parts == nil || parts[1] != "" && parts[3] != "" {
		return "", errNoNumber
	}
	sign := parts[1] + parts[3]
	switch {
	case sign == "":
		return text, nil
	case !isCurrency(sign):
		return "", errNoNumber
	case n.currency == "":
		n.currency = sign
	case !strings.EqualFold(sign, n.currency):
		return "", fmt.Errorf("but an earlier cell is in %s; write all amounts in the store's currency", n.currency)
	}
	return parts[2], nil
}

func isCurrency(sign string) bool {
	if _, err := currency.ParseISO(sign); err == nil {
		return true
	}
	isSymbol := strings.ContainsFunc(sign, func(r rune) bool { return unicode.Is(unicode.Sc, r) })
	isCents := strings.ContainsAny(sign, "¢￠")
	return isSymbol && !isCents || slices.Contains(currencyWords, strings.ToLower(sign))
}

func (n *NumberReader) readUnsigned(text string) (string, error) {
	whole, fraction := text, ""
	if last := strings.LastIndexAny(text, ".,"); last >= 0 {
		isDecimal, err := n.isDecimalMark(text, last)
		if err != nil {
			return "", err
		}
		if isDecimal {
			whole, fraction = text[:last], text[last+1:]
			if !IsDigits(fraction) {
				return "", errNoNumber
			}
		}
	}
	whole = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(".,'’", r) {
			return ' '
		}
		return r
	}, whole)
	switch {
	case whole == "" && fraction != "":
		whole = "0"
	case grouped.MatchString(whole):
		whole = strings.ReplaceAll(whole, " ", "")
	case !IsDigits(whole):
		return "", errNoNumber
	}
	return strings.TrimSuffix(whole+"."+fraction, "."), nil
}

// isDecimalMark says whether the last point or comma in a number is its decimal mark, or else separates thousands.
func (n *NumberReader) isDecimalMark(text string, at int) (bool, error) {
	mark := text[at : at+1]
	switch {
	case strings.Count(text, mark) > 1:
		return false, nil
	case !mayBeThousands.MatchString(text):
		return true, nil
	case n.DecimalMark != "":
		return mark == n.DecimalMark, nil
	case mark == "." && n.Separator == ',': // where the comma is the decimal mark, spreadsheets use another separator
		return true, nil
	}
	return false, fmt.Errorf(`which may be %s or %s; set decimal_mark to "." or ","`,
		strings.Replace(text, mark, "", 1), strings.Replace(text, mark, ".", 1))
}

var mayBeThousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)

// MayBeThousands reports whether a number is such as 1.234 or 1,234, which is over a thousand in some countries and not in others.
func MayBeThousands(number string) bool { return mayBeThousands.MatchString(number) }
