package rib

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/shopspring/decimal"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/links"
)

// The kinds of schedule.
const po, oneLegged, twoLegged, repair = "po", "transfer", "two_legged_transfer", "repair"

// Schedule is a receiving schedule, as it is submitted.
type Schedule struct {
	Number  Text     `json:"schedule_nbr"`
	Kind    string   `json:"kind" enum:"po,transfer,two_legged_transfer,repair"`
	From    Location `json:"from,omitzero" required:"false"`
	To      Location `json:"to"`
	ASN     Text     `json:"asn_nbr,omitempty" doc:"Only for a transfer, whose shipment has one"`
	BOL     Text     `json:"bol_nbr,omitempty"`
	Shipped string   `json:"shipment_date,omitempty"`
	Arrives string   `json:"est_arr_date,omitempty"`
	Carrier Text     `json:"carrier_code,omitempty"`
	Lines   []Line   `json:"lines"`
}

// Location's Type is store, warehouse, supplier or finisher, and a letter once it is checked.
type Location struct {
	ID   Text   `json:"id"`
	Type string `json:"type"`
}

// Line is an item of a purchase order or a transfer.
type Line struct {
	Document Text `json:"document" doc:"The order's or the transfer's number"`
	Carton   Text `json:"carton,omitempty" doc:"For a transfer its number; else any label, which gets a number"`
	Item     Text `json:"item_id"`
	Quantity Text `json:"quantity"`
}

// Text is a string or a number, as it was written.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if raw[0] == '-' || raw[0] >= '0' && raw[0] <= '9' {
		*t = Text(raw)
		return nil
	}
	err := json.Unmarshal(raw, (*string)(t))
	*t = Text(strings.TrimSpace(string(*t)))
	return err
}

const largestSubmission = 32 << 20

func invalid(format string, args ...any) error {
	return links.Refuse(links.ErrInvalid, format, args...)
}

// ReadSchedules reads one schedule, an array of them, or one after another.
func ReadSchedules(source io.Reader) (all []Schedule, _ error) {
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(source, largestSubmission+1), unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, err
	} else if len(text) > largestSubmission {
		return nil, invalid("it is larger than %d bytes; split it", largestSubmission)
	}
	decoder, listed := json.NewDecoder(bytes.NewReader(text)), bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	decoder.DisallowUnknownFields()
	for err == nil {
		var start int64
		some := make([]Schedule, 1)
		if start = decoder.InputOffset(); listed {
			err = decoder.Decode(&some)
		} else {
			err = decoder.Decode(&some[0])
		}
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			start = syntax.Offset
		}
		if err == nil {
			all = append(all, some...)
		} else if !errors.Is(err, io.EOF) || len(all) == 0 {
			return nil, invalid("from line %d it is not a schedule in JSON: %v", 1+bytes.Count(text[:start], []byte("\n")), strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	return all, nil
}

var (
	locationForm = regexp.MustCompile(`^[A-Za-z0-9_-]{1,10}$`)
	quantityForm = regexp.MustCompile(`^[0-9]{1,12}(\.[0-9]{1,20})?$`)
	typeLetters  = map[string]string{"s": "S", "st": "S", "store": "S", "w": "W", "wh": "W", "warehouse": "W", "v": "V", "su": "V", "supplier": "V", "vendor": "V", "e": "E", "finisher": "E"}
)

// route returns the family and the type of a schedule's message.
func (s *Schedule) route() (family, typ string) {
	switch {
	case s.Kind == po && s.To.Type == "W":
		return "poschedule", "poschedulecre"
	case s.Kind == oneLegged:
		return "asnout", "asnoutmod"
	}
	return "asnout", "asnoutcre"
}

// complete checks what the schemas cannot, and spells each value one way.
func (s *Schedule) complete(zone *time.Location) error {
	s.Kind = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(s.Kind))
	s.From.Type, s.To.Type = typeLetters[strings.ToLower(s.From.Type)], typeLetters[strings.ToLower(s.To.Type)]
	number, _ := strconv.Atoi(string(s.Number))
	family, typ := s.route()
	switch {
	case number < 1 || number > 99_999_999:
		return errors.New("its schedule_nbr must be a number of up to 8 digits")
	case !slices.Contains([]string{po, oneLegged, twoLegged, repair}, s.Kind):
		return errors.New("its kind must be po, transfer, two_legged_transfer or repair")
	case s.To.Type != "S" && s.To.Type != "W" || !locationForm.MatchString(string(s.To.ID)):
		return errors.New(`its "to" needs an id of up to 10 letters and digits, and the type store or warehouse`)
	case family == "asnout" && (s.From.Type == "" || !locationForm.MatchString(string(s.From.ID))):
		return errors.New(`its "from" needs an id of up to 10 letters and digits, and the type store, warehouse, supplier or finisher`)
	case (typ == "asnoutmod") != (s.ASN != ""):
		return errors.New("a transfer needs the asn_nbr of its shipment, and other kinds get theirs from dimp")
	case len(s.Lines) == 0:
		return errors.New("it has no lines")
	}
	s.Number = Text(strconv.Itoa(number))
	for n, line := range s.Lines {
		if line.Document == "" || line.Item == "" || typ == "asnoutmod" && line.Carton == "" {
			return fmt.Errorf("its line %d needs a document and an item_id, and in a transfer a carton", n+1)
		} else if !quantityForm.MatchString(string(line.Quantity)) || line.quantity().IsZero() {
			return fmt.Errorf("the quantity of its line %d is %.40q; it must be above 0, such as 12 or 1.5", n+1, line.Quantity)
		}
		s.Lines[n].Quantity = Text(line.quantity().String())
	}
	return cmp.Or(completeDate(&s.Shipped, zone), completeDate(&s.Arrives, zone))
}

func (l Line) quantity() decimal.Decimal { return decimal.RequireFromString(string(l.Quantity)) }

func completeDate(text *string, zone *time.Location) error {
	if *text == "" {
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		if date, err := time.ParseInLocation(layout, strings.Replace(*text, " ", "T", 1), zone); err == nil {
			*text = date.Format(time.RFC3339)
			return nil
		}
	}
	return fmt.Errorf("the date %.40q must be like 2026-06-30 or 2026-06-30T18:00:00", *text)
}
