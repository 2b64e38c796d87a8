package dimp

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/translators"
)

// A file from before a person's erasure does not bring them back. A newer one does, with a warning.

// The codes of the warnings about erased people. Strict does not make errors of them.
const (
	codeErased    = "erased"
	codeSentAgain = "erased_sent_again"
)

// erasedPeople judges the people in one file.
type erasedPeople struct {
	index *erasure.Index
	age   erasure.Age
}

func (e *erasedPeople) standingOf(p erasure.Person) erasure.Standing {
	return e.index.StandingOf(p, e.age)
}

// recallErasures tells a task's files who has been erased, if anybody has.
func (a *attempt) recallErasures(dbCtx context.Context, t *task) error {
	if !t.typ.IsPersonal() {
		return nil
	}
	erasures, err := erasure.Load(dbCtx, a.tx, a.options.DataDir)
	if err != nil || len(erasures) == 0 {
		return err
	}
	index := erasures.Index()
	for _, s := range t.sources {
		age := erasure.Age{Created: s.header.CreatedAt.Value, Arrived: a.result.StartedAt, Bundles: []string{a.result.SHA256}}
		if s.mended != nil {
			age.Bundles = append(age.Bundles, s.mended.bundleSHA256)
		}
		s.erased = &erasedPeople{index, age}
	}
	return nil
}

// screen reports whether a record may go into its batch. If not, it counts it as skipped.
func (e *erasedPeople) screen(p *parsedBatch, record *translators.Record) bool {
	if e == nil || record.Source == nil {
		return true
	}
	element := record.Source.Element
	var person erasure.Person
	switch strings.ToLower(element.Name) {
	case "customer", "businesscustomer":
		person = erasure.Person{Type: dto.CustomerType, ID: cmp.Or(record.Key, element.Attribute("ID"))}
	case "employee":
		person = erasure.Person{Type: dto.EmployeeType, ID: cmp.Or(record.Key, valueNamed(element, "EmployeeID"))}
	default:
		return true
	}
	standing := e.standingOf(person)
	if standing == erasure.Erased {
		p.warnOfErasure(record, standing)
		p.found.Read++
		p.erased++
		return false
	}
	for _, value := range record.Values {
		if value.Asks() != dto.Delete {
			p.warnOfErasure(record, standing)
		}
		customer, isCustomer := value.(*dto.Customer)
		if !isCustomer || customer.EmployeeID.Value == "" {
			continue
		}
		asEmployee := e.standingOf(erasure.Person{Type: dto.EmployeeType, ID: customer.EmployeeID.Value})
		p.warnOfErasure(record, asEmployee)
		if asEmployee == erasure.Erased {
			customer.EmployeeID = dto.Text{}
		}
	}
	return true
}

func (p *parsedBatch) warnOfErasure(record *translators.Record, standing erasure.Standing) {
	warning := Message{Line: record.Source.Element.Line}
	switch standing {
	case erasure.NeverErased:
		return
	case erasure.Erased:
		warning.Code = codeErased
		warning.Message = "a person who has been erased since this file was made was left out"
	case erasure.SentAgain:
		warning.Code = codeSentAgain
		warning.Message = "a person who was erased has been sent again; if that is a mistake, erase them at head office and then here"
	}
	p.found.Warn(warning)
	p.erasedLine = warning.Line
}

// removeErasedFromRejects takes erased people out of the rejects, where a lost batch may have put them.
func removeErasedFromRejects(path string, selections []selection) error {
	var screens []*erasedPeople
	for _, s := range selections {
		if s.source.erased != nil {
			screens = append(screens, s.source.erased)
		}
	}
	if len(screens) == 0 {
		return nil
	}
	_, err := erasure.RemoveFromRejects(path, func(p erasure.Person) bool {
		return slices.ContainsFunc(screens, func(e *erasedPeople) bool { return e.standingOf(p) == erasure.Erased })
	})
	return err
}
