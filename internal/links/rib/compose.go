package rib

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

// groups splits lines by a field, in the order in which its values first come.
func groups(lines []Line, by func(Line) Text) (all [][]Line) {
	places := map[Text]int{}
	for _, line := range lines {
		at, seen := places[by(line)]
		if !seen {
			at, all = len(all), append(all, nil)
			places[by(line)] = at
		}
		all[at] = append(all[at], line)
	}
	return all
}

func byDocument(l Line) Text { return l.Document }
func byCarton(l Line) Text   { return l.Carton }

// items gives one element for each item, with its total.
func items(lines []Line, name, quantity string, more *xsd.Element) (all []*xsd.Element) {
	for _, same := range groups(lines, func(l Line) Text { return l.Item }) {
		var total decimal.Decimal
		for _, line := range same {
			total = total.Add(line.quantity())
		}
		all = append(all, node(name, leaf("item_id", string(same[0].Item)), leaf(quantity, total.String()), more))
	}
	return all
}

func (s *Schedule) poSchedule() *xsd.Element {
	root := node("POScheduleDesc", leaf("schedule_nbr", string(s.Number)), leaf("physical_wh", string(s.To.ID)))
	for _, lines := range groups(s.Lines, byDocument) {
		order := node("POSchedule", leaf("requisition_nbr", string(lines[0].Document)), leaf("requisition_type", "P"))
		order.Children = append(order.Children, items(lines, "POScheduleDtl", "consolidate_qty", nil)...)
		root.Children = append(root.Children, order)
	}
	return root
}

func (s *Schedule) asnOut() *xsd.Element {
	receiving, asnType, distroType := leaf("auto_receive", "Y"), "C", "T"
	if s.To.Type == "W" {
		receiving, asnType = leaf("schedule_nbr", string(s.Number)), "T"
	}
	if s.Kind == po {
		distroType = "P"
	}
	one := leaf("container_qty", "1")
	parts := []*xsd.Element{
		receiving, leaf("to_location", string(s.To.ID)), leaf("to_loc_type", s.To.Type), leaf("from_location", string(s.From.ID)), leaf("from_loc_type", s.From.Type),
		leaf("asn_nbr", string(s.ASN)), leaf("asn_type", asnType), one, leaf("bol_nbr", string(cmp.Or(s.BOL, s.ASN))), leaf("shipment_date", s.Shipped), leaf("est_arr_date", s.Arrives),
	}
	for _, lines := range groups(s.Lines, byDocument) {
		distro := node("ASNOutDistro", leaf("distro_nbr", string(lines[0].Document)), leaf("distro_doc_type", distroType))
		for _, packed := range groups(lines, byCarton) {
			carton := node("ASNOutCtn", leaf("container_id", string(packed[0].Carton)))
			carton.Children = append(carton.Children, items(packed, "ASNOutItem", "unit_qty", one)...)
			distro.Children = append(distro.Children, carton)
		}
		parts = append(parts, distro)
	}
	return node("ASNOutDesc", append(parts, leaf("carrier_code", string(s.Carrier)))...)
}

var payloadRoots = map[string]string{"asnout": "ASNOutDesc", "poschedule": "POScheduleDesc", "shipinfo": "ShipInfoDesc"}

func (s *Schedule) payload() string {
	if family, _ := s.route(); family == "poschedule" {
		return payloadOf(s.poSchedule())
	}
	return payloadOf(s.asnOut())
}

func checkPayload(family, payload string) error {
	if _, err := xsd.ReadMessage(payload, payloadRoots[family]); err != nil {
		return fmt.Errorf("its %s is not valid: %w", payloadRoots[family], err)
	}
	return nil
}

// plainID is an ID without the zeros that may lead its digits.
func plainID(id string) string {
	if id != "" && strings.Trim(id, "0123456789") == "" {
		return cmp.Or(strings.TrimLeft(id, "0"), "0")
	}
	return id
}

// envelope returns the subject and the text of a schedule's message.
func (s *Schedule) envelope(id, payload string, now time.Time) (subject, text string) {
	family, typ := s.route()
	place := func(name string, l Location) *xsd.Element {
		return node("routingInfo", leaf("name", name), leaf("value", string(l.ID)), node("detail", leaf("dtl_name", name+"_type"), leaf("dtl_value", l.Type)))
	}
	var from *xsd.Element
	if family == "asnout" {
		from = place("from_phys_loc", s.From)
	}
	return "rib." + family + "." + s.To.Type + "." + plainID(string(s.To.ID)), document(envelopeNamespace, node("RibMessages", node("ribMessage",
		leaf("family", family), leaf("type", typ), leaf("id", string(s.Number)), leaf("ribmessageID", id),
		from, place("to_phys_loc", s.To), node("routingInfo", leaf("name", "source_app"), leaf("value", "ORFM")),
		leaf("publishTime", now.UTC().Format("2006-01-02 15:04:05.000 MST")), leaf("messageData", payload), leaf("customFlag", "F"))))
}
