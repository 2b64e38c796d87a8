package jobs

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cycle is the values of one of a schedule's fields.
type cycle struct {
	first, count int
	names        []string
}

// cycles are those of the parser's six fields.
var cycles = []cycle{
	{0, 60, nil}, {0, 60, nil}, {0, 24, nil}, {1, 31, nil},
	{1, 12, strings.Fields("jan feb mar apr may jun jul aug sep oct nov dec")},
	{0, 7, strings.Fields("sun mon tue wed thu fri sat")},
}

var rangeForm = regexp.MustCompile(`^(\w+)-(\w+)(?:/([1-9]\d?))?$`)

// withoutWraps spells out each range that goes round the end, such as 22-3 or FRI-MON, which only Quartz knows.
func withoutWraps(fields []string) []string {
	for i, field := range fields {
		parts := strings.Split(field, ",")
		for n, part := range parts {
			parts[n] = cycles[i].spellOut(part)
		}
		fields[i] = strings.Join(parts, ",")
	}
	return fields
}

func (c cycle) spellOut(part string) string {
	found := rangeForm.FindStringSubmatch(part)
	if found == nil {
		return part
	}
	from, to := c.placeOf(found[1]), c.placeOf(found[2])
	if to < 0 || from <= to {
		return part
	}
	step, _ := strconv.Atoi(cmp.Or(found[3], "1")) // it is digits
	var values []string
	for place := from; place <= to+c.count; place += step {
		values = append(values, strconv.Itoa(c.first+place%c.count))
	}
	return strings.Join(values, ",")
}

// placeOf counts from 0. It is -1 for what is no value of the cycle.
func (c cycle) placeOf(text string) int {
	if number, err := strconv.Atoi(text); err == nil && number >= c.first && number < c.first+c.count {
		return number - c.first
	}
	return slices.Index(c.names, text)
}
