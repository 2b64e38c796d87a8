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
	what   string // completes the message "it must be ..."
	parse  func(c *codec, text string) (T, bool)
	format func(c *codec, value T) string
}

// field maps one attribute, child or text to a field. When writing, only an attribute can be sent
// empty: an Empty child is left out.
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
		x.fail("%s is %s; it must be %s", x.label(name), shown, s.what)
	}
	*f = dto.Of(value)
}

// label names a field in a message, as in "ItemCost of Item".
func (x node) label(name string) string {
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

// longestNumber is the most characters in a decimal number.
const longestNumber = 40

func (x node) text(name string, f *dto.Text)       { field(x, name, f, texts) }
func (x node) store(name string, f *dto.Text)      { field(x, name, f, storeIDs) }
func (x node) flag(name string, f *dto.Flag)       { field(x, name, f, flags) }
func (x node) digitFlag(name string, f *dto.Flag)  { field(x, name, f, digitFlags) }
func (x node) int(name string, f *dto.Int)         { field(x, name, f, ints) }
func (x node) decimal(name string, f *dto.Decimal) { field(x, name, f, decimals) }

// id maps text that other records refer to. It is kept byte for byte, so it warns of white space
// around the text: nobody can see that, yet it makes a different identifier.
func (x node) id(name string, f *dto.Text) {
	x.text(name, f)
	id := f.Value
	if id != "" && (id[0] <= ' ' || id[len(id)-1] <= ' ') {
		x.warn("%s starts or ends with white space, which is kept as part of the identifier", x.label(name))
	}
}

// required maps text that the schema demands, so it is written even if it is empty.
func (x node) required(name string, f *dto.Text) {
	if x.writing {
		x.put(name, f.Value)
	} else {
		x.text(name, f)
	}
}

// requiredInAdd fails an ADD that omits an attribute. When writing, it adds the omitted attribute as
// empty, so that the file can be read again. Call it after mapping the attribute.
func (x node) requiredInAdd(name string, change dto.Change, presence dto.Presence) {
	missing := change == dto.Add && presence == dto.Omitted
	x.require(name, !missing, "in an ADD")
	if missing && x.writing {
		x.put("@"+name, "")
	}
}

// change maps a change type. absent is the change that an element with none asks for.
func (x node) change(name string, c *dto.Change, absent dto.Change) {
	if x.writing {
		if *c != dto.Upsert || absent != dto.Upsert {
			x.put(name, changeNames[*c])
		}
		return
	}
	var f dto.Field[dto.Change]
	field(x, name, &f, changes)
	*c = absent
	if f.Presence == dto.Given {
		*c = f.Value
	}
}

// money maps an element that holds an amount. An amount sent with no currency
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

// lastAmount maps an amount that may be sent once for each of several currencies. Only the last is
// stored.
func (x node) lastAmount(name string, m *dto.Money, describe func(node, *dto.Money)) {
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

// image maps an element's picture, of which there is at most one. ImageFileName is
// the picture's name, and the name of its entry in the bundle unless ImageEntry gives another.
func (x node) image(images *[]dto.Image) {
	if x.writing {
		x.writeImage(*images)
	} else {
		x.readImage(images)
	}
}

func (x node) writeImage(images []dto.Image) {
	if len(images) == 0 {
		return
	}
	image := images[0]
	x.text("@ImageFileName", &image.FileName)
	if x.ImageEntry == nil {
		return
	}
	entry := x.ImageEntry(image)
	if entry != image.FileName.Value {
		x.put("@ImageEntry", entry)
	}
}

func (x node) readImage(images *[]dto.Image) {
	var name, entry dto.Text
	x.text("@ImageFileName", &name)
	x.text("@ImageEntry", &entry)
	if name.Presence == dto.Omitted {
		return
	}
	markSent(x, images)
	if name.Presence == dto.Empty {
		return
	}
	digest, found, err := x.Image(cmp.Or(entry.Value, name.Value))
	switch {
	case err != nil:
		x.fail("ImageFileName of %s: %v", x.element.Name, err)
	case found:
		*images = []dto.Image{{FileName: name, SHA256: dto.Of(digest)}}
	default:
		*images = nil // as if the attribute had been omitted
		x.warn("ImageFileName of %s names a file that is not in the bundle, and was skipped", x.element.Name)
	}
}

func storeID(x node, f *dto.Text) { x.store(".", f) }
