package rib

import (
	"bytes"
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
const (
	po        = "po"
	oneLegged = "transfer"
	twoLegged = "two_legged_transfer"
	repair    = "repair"
)

// The types of a location in a schedule, once that is checked.
const (
	storeLetter     = "S"
	warehouseLetter = "W"
	supplierLetter  = "V"
	finisherLetter  = "E"
)

// typeLetters has the ways to write a location's type, in lower case.
var typeLetters = map[string]string{
	"s": storeLetter, "st": storeLetter, "store": storeLetter,
	"w": warehouseLetter, "wh": warehouseLetter, "warehouse": warehouseLetter,
	"v": supplierLetter, "su": supplierLetter, "supplier": supplierLetter, "vendor": supplierLetter,
	"e": finisherLetter, "finisher": finisherLetter,
}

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

// Location is an end of a shipment. Its Type is store, warehouse, supplier or finisher, and a letter once it is checked.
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

// quantity may be called only on a line that has been checked.
func (l Line) quantity() decimal.Decimal { return decimal.RequireFromString(string(l.Quantity)) }

// Text is a JSON string or number, as it was written.
type Text string

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(raw []byte) error {
	isNumber := raw[0] == '-' || (raw[0] >= '0' && raw[0] <= '9')
	if isNumber {
		*t = Text(raw)
		return nil
	}
	if err := json.Unmarshal(raw, (*string)(t)); err != nil {
		return err
	}
	*t = Text(strings.TrimSpace(string(*t)))
	return nil
}

const largestSubmission = 32 << 20

func invalid(format string, args ...any) error {
	return links.Refuse(links.ErrInvalid, format, args...)
}

// withoutBOM drops a byte order mark. If that says UTF-16, it turns the text into UTF-8.
func withoutBOM(text io.Reader) io.Reader {
	return transform.NewReader(text, unicode.BOMOverride(transform.Nop))
}

// ReadSchedules reads one schedule, an array of them, or one after another.
func ReadSchedules(source io.Reader) ([]Schedule, error) {
	text, err := io.ReadAll(withoutBOM(io.LimitReader(source, largestSubmission+1)))
	if err != nil {
		return nil, err
	}
	if len(text) > largestSubmission {
		return nil, invalid("it is larger than %d bytes; split it", largestSubmission)
	}
	inArrays := bytes.HasPrefix(bytes.TrimSpace(text), []byte("["))
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	var all []Schedule
	for {
		start := decoder.InputOffset()
		next, err := decodeSchedules(decoder, inArrays)
		if errors.Is(err, io.EOF) && len(all) > 0 {
			return all, nil
		}
		if err != nil {
			return nil, notAScheduleError(text, start, err)
		}
		all = append(all, next...)
	}
}

// decodeSchedules reads the next JSON value, which is an array of schedules or a single one.
func decodeSchedules(decoder *json.Decoder, isArray bool) ([]Schedule, error) {
	if isArray {
		var schedules []Schedule
		err := decoder.Decode(&schedules)
		return schedules, err
	}
	var s Schedule
	err := decoder.Decode(&s)
	return []Schedule{s}, err
}

// notAScheduleError names the line of a fault in the syntax, or else that of offset, where the value starts.
func notAScheduleError(text []byte, offset int64, cause error) error {
	if syntaxErr, inSyntax := errors.AsType[*json.SyntaxError](cause); inSyntax {
		offset = syntaxErr.Offset
	}
	line := 1 + bytes.Count(text[:offset], []byte("\n"))
	return invalid("from line %d it is not a schedule in JSON: %v", line, cause)
}

// messageType returns the type of the message that is published for the schedule.
func (s *Schedule) messageType() string {
	switch {
	case s.Kind == po && s.To.Type == warehouseLetter:
		return typePOScheduleCreate
	case s.Kind == oneLegged:
		return typeASNOutModify
	default:
		return typeASNOutCreate
	}
}

func (s *Schedule) family() string {
	if s.messageType() == typePOScheduleCreate {
		return familyPOSchedule
	}
	return familyASNOut
}

var (
	locationForm = regexp.MustCompile(`^[A-Za-z0-9_-]{1,10}$`)
	quantityForm = regexp.MustCompile(`^[0-9]{1,12}(\.[0-9]{1,20})?$`)
)

// normalize checks what the schemas cannot, and spells each value one way.
func (s *Schedule) normalize(zone *time.Location) error {
	s.Kind = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(s.Kind))
	s.From.Type = typeLetters[strings.ToLower(s.From.Type)]
	s.To.Type = typeLetters[strings.ToLower(s.To.Type)]
	number, err := strconv.Atoi(string(s.Number))
	if err != nil || number < 1 || number > 99_999_999 {
		return errors.New("its schedule_nbr must be a number of up to 8 digits")
	}
	if err := s.checkHeader(); err != nil {
		return err
	}
	s.Number = Text(strconv.Itoa(number))
	if err := s.normalizeLines(); err != nil {
		return err
	}
	if err := normalizeDate(&s.Shipped, zone); err != nil {
		return err
	}
	return normalizeDate(&s.Arrives, zone)
}

func (s *Schedule) checkHeader() error {
	toIsValid := (s.To.Type == storeLetter || s.To.Type == warehouseLetter) && locationForm.MatchString(string(s.To.ID))
	fromIsValid := s.From.Type != "" && locationForm.MatchString(string(s.From.ID))
	needsASN := s.Kind == oneLegged
	hasASN := s.ASN != ""
	switch {
	case !slices.Contains([]string{po, oneLegged, twoLegged, repair}, s.Kind):
		return errors.New("its kind must be po, transfer, two_legged_transfer or repair")
	case !toIsValid:
		return errors.New(`its "to" needs an id of up to 10 letters and digits, and the type store or warehouse`)
	case s.family() == familyASNOut && !fromIsValid:
		return errors.New(`its "from" needs an id of up to 10 letters and digits, and the type store, warehouse, supplier or finisher`)
	case needsASN != hasASN:
		return errors.New("a transfer needs the asn_nbr of its shipment, and other kinds get theirs from dimp")
	case len(s.Lines) == 0:
		return errors.New("it has no lines")
	}
	return nil
}

func (s *Schedule) normalizeLines() error {
	for n, line := range s.Lines {
		if line.Document == "" || line.Item == "" || (s.Kind == oneLegged && line.Carton == "") {
			return fmt.Errorf("its line %d needs a document and an item_id, and in a transfer a carton", n+1)
		}
		if !quantityForm.MatchString(string(line.Quantity)) || line.quantity().IsZero() {
			return fmt.Errorf("the quantity of its line %d is %.40q; it must be above 0, such as 12 or 1.5", n+1, line.Quantity)
		}
		s.Lines[n].Quantity = Text(line.quantity().String())
	}
	return nil
}

// normalizeDate rewrites a date in RFC 3339, unless it is empty. One that has no offset is in zone.
func normalizeDate(text *string, zone *time.Location) error {
	if *text == "" {
		return nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", time.DateOnly} {
		date, err := time.ParseInLocation(layout, strings.Replace(*text, " ", "T", 1), zone)
		if err == nil {
			*text = date.Format(time.RFC3339)
			return nil
		}
	}
	return fmt.Errorf("the date %.40q must be like 2026-06-30 or 2026-06-30T18:00:00", *text)
}
