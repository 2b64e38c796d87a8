package translators

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// spelling is how one kind of value is written in XML. A retailer's own schema
// may allow what dimp's does not, so parsing checks again.
type spelling[T any] struct {
	what   string
	parse  func(c *codec, text string) (T, bool)
	format func(c *codec, value T) string
}

func field[T any](x node, name string, f *dto.Field[T], s *spelling[T]) {
	if x.writing {
		if f.Presence == dto.Given {
			x.put(name, s.format(x.codec, f.Value))
		} else if f.Presence == dto.Empty && name[0] == '@' {
			x.put(name, "")
		}
		return
	}
	text, sent := x.take(name)
	if !sent {
		return
	}
	if text == "" {
		*f = dto.Field[T]{Presence: dto.Empty}
		return
	}
	value, ok := s.parse(x.codec, text)
	if !ok {
		shown := xsd.Quote(text)
		if x.private {
			shown = "not valid"
		}
		x.fail("%s is %s; it must be %s", x.describe(name), shown, s.what)
	}
	*f = dto.Of(value)
}

func (x node) describe(name string) string {
	if name == "." {
		return x.element.Name
	}
	return strings.TrimPrefix(name, "@") + " of " + x.element.Name
}

var (
	texts = &spelling[string]{
		parse:  func(_ *codec, text string) (string, bool) { return text, true },
		format: func(_ *codec, value string) string { return value },
	}
	storeIDs = &spelling[string]{
		parse:  func(_ *codec, text string) (string, bool) { return dto.StoreID(strings.TrimSpace(text)), true },
		format: texts.format,
	}
	flags = &spelling[bool]{
		what: "true or false",
		parse: func(_ *codec, text string) (bool, bool) {
			yes := text == "true" || text == "1"
			return yes, yes || text == "false" || text == "0"
		},
		format: func(_ *codec, value bool) string { return strconv.FormatBool(value) },
	}
	digitFlags = &spelling[bool]{
		what: "0 or 1", parse: flags.parse,
		format: func(_ *codec, value bool) string {
			if value {
				return "1"
			}
			return "0"
		},
	}
	ints = &spelling[int64]{
		what: "a whole number of up to 18 digits",
		parse: func(_ *codec, text string) (int64, bool) {
			n, err := strconv.ParseInt(text, 10, 64)
			return n, err == nil
		},
		format: func(_ *codec, value int64) string { return strconv.FormatInt(value, 10) },
	}
	decimals = &spelling[decimal.Decimal]{
		what: "a number such as 1234.50, of up to " + strconv.Itoa(longestNumber) + " characters",
		parse: func(_ *codec, text string) (decimal.Decimal, bool) {
			if len(text) > longestNumber || strings.ContainsAny(text, "eE") {
				return decimal.Decimal{}, false
			}
			d, err := decimal.NewFromString(text)
			return d, err == nil
		},
		format: func(_ *codec, value decimal.Decimal) string { return value.StringFixed(max(0, -value.Exponent())) },
	}
	changes = &spelling[dto.Change]{
		what: "ADD, UPD, DEL or UPS",
		parse: func(_ *codec, text string) (dto.Change, bool) {
			for change, name := range changeNames {
				if name == text {
					return dto.Change(change), true
				}
			}
			return 0, false
		},
	}
	changeNames = [...]string{dto.Upsert: "UPS", dto.Add: "ADD", dto.Update: "UPD", dto.Delete: "DEL"}
)

const longestNumber = 40

func (x node) text(name string, f *dto.Text)       { field(x, name, f, texts) }
func (x node) store(name string, f *dto.Text)      { field(x, name, f, storeIDs) }
func (x node) flag(name string, f *dto.Flag)       { field(x, name, f, flags) }
func (x node) digitFlag(name string, f *dto.Flag)  { field(x, name, f, digitFlags) }
func (x node) int(name string, f *dto.Int)         { field(x, name, f, ints) }
func (x node) decimal(name string, f *dto.Decimal) { field(x, name, f, decimals) }

// id is text that other records refer to. It is kept byte for byte, so space
// around it, which nobody can see, would make another identifier.
func (x node) id(name string, f *dto.Text) {
	x.text(name, f)
	if v := f.Value; v != "" && (v[0] <= ' ' || v[len(v)-1] <= ' ') {
		x.warn("%s starts or ends with white space, which is kept as part of the identifier", x.describe(name))
	}
}

// required is text whose element or attribute must be there, even if empty.
func (x node) required(name string, f *dto.Text) {
	if x.writing {
		x.put(name, f.Value)
	} else {
		x.text(name, f)
	}
}

// inAdd fails an ADD that omits an attribute. Call it after the attribute's own
// description: when writing, it adds an omitted one as empty.
func (x node) inAdd(name string, change dto.Change, presence dto.Presence) {
	missing := change == dto.Add && presence == dto.Omitted
	if x.require(name, !missing, "in an ADD"); missing && x.writing {
		x.put("@"+name, "")
	}
}

// change is a change type, and what its absence means.
func (x node) change(name string, c *dto.Change, absent dto.Change) {
	if x.writing {
		if *c != dto.Upsert || absent != dto.Upsert {
			x.put(name, changeNames[*c])
		}
		return
	}
	var f dto.Field[dto.Change]
	field(x, name, &f, changes)
	if *c = f.Value; f.Presence != dto.Given {
		*c = absent
	}
}

// money is an element that holds an amount. An amount sent with no currency
// is in the store's own, so it clears a stored one.
func money(x node, m *dto.Money) {
	if !x.writing {
		*m = dto.Money{Currency: dto.Text{Presence: dto.Empty}}
	}
	x.decimal(".", &m.Amount)
	if !x.writing || m.Currency.Presence == dto.Given {
		x.text("@CurrencyCode", &m.Currency)
	}
}

// last is an amount that may be sent in several currencies, of which dimp
// stores one.
func (x node) last(name string, m *dto.Money, describe func(node, *dto.Money)) {
	if x.writing && m.Amount.Presence == dto.Given {
		describe(x.add(name), m)
	}
	for child := range x.children(name) {
		before := *m
		describe(child, m)
		if before.Amount.Presence == dto.Given && before.Currency != m.Currency {
			child.warn("%s of %s is sent in several currencies; only the last is stored", name, x.element.Name)
		}
	}
}

// image is the name of a picture in the bundle.
func (x node) image(images *[]dto.Image) {
	var name, entry dto.Text
	if x.writing && len(*images) > 0 {
		if name = (*images)[0].FileName; x.ImageEntry != nil {
			if written := x.ImageEntry((*images)[0]); written != name.Value {
				entry = dto.Of(written)
			}
		}
	}
	x.text("@ImageFileName", &name)
	x.text("@ImageEntry", &entry)
	if x.writing || name.Presence == dto.Omitted {
		return
	}
	markSent(x, images)
	if name.Presence == dto.Empty {
		return
	}
	switch digest, found, err := x.Image(cmp.Or(entry.Value, name.Value)); {
	case err != nil:
		x.fail("ImageFileName of %s: %v", x.element.Name, err)
	case found:
		*images = []dto.Image{{FileName: name, SHA256: dto.Of(digest)}}
	default:
		*images = nil
		x.warn("ImageFileName of %s names a file that is not in the bundle, and was skipped", x.element.Name)
	}
}

func storeID(x node, f *dto.Text) { x.store(".", f) }
