package rtlog

import (
	"regexp"
	"strings"
)

const minCardDigits = 14

var (
	// cardLike matches 14 to 19 digits, which may be grouped by spaces or hyphens.
	cardLike       = regexp.MustCompile(`\b[2-6](?:[ -]?[0-9]){13,18}\b`)
	cardSeparators = strings.NewReplacer(" ", "", "-", "")
)

// maskCardNumber replaces all but the last four digits with asterisks.
func maskCardNumber(number string) string {
	digits := []rune(cardSeparators.Replace(number))
	hidden := max(0, len(digits)-4)
	return strings.Repeat("*", hidden) + string(digits[hidden:])
}

// maskCards masks whatever in a text has the length and the check digit of a card's number.
func maskCards(text string) string {
	if len(text) < minCardDigits {
		return text
	}
	return cardLike.ReplaceAllStringFunc(text, func(number string) string {
		if passesLuhn(number) {
			return maskCardNumber(number)
		}
		return number
	})
}

// passesLuhn verifies a card's check digit: with every second digit from the right
// doubled, the sum of all the digits is a multiple of 10.
func passesLuhn(number string) bool {
	digits := cardSeparators.Replace(number)
	total := 0
	for fromRight := range len(digits) {
		digit := int(digits[len(digits)-1-fromRight] - '0')
		if fromRight%2 == 1 {
			digit *= 2
		}
		total += digit/10 + digit%10
	}
	return total%10 == 0
}
