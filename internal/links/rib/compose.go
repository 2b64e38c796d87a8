package rib

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

// groupLines splits lines by a key. The groups are in the order in which their keys first come.
func groupLines(lines []Line, keyOf func(Line) Text) [][]Line {
	var groups [][]Line
	places := map[Text]int{}
	for _, line := range lines {
		key := keyOf(line)
		at, seen := places[key]
		if !seen {
			at = len(groups)
			places[key] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], line)
	}
	return groups
}

func byDocument(l Line) Text { return l.Document }
func byCarton(l Line) Text   { return l.Carton }
func byItem(l Line) Text     { return l.Item }

func totalQuantity(lines []Line) string {
	var total decimal.Decimal
	for _, line := range lines {
		total = total.Add(line.quantity())
	}
	return total.String()
}

// payload returns the XML of the schedule's message, without its envelope.
func (s *Schedule) payload() string {
	if s.family() == familyPOSchedule {
		return payloadOf(s.poSchedule())
	}
	return payloadOf(s.asnOut())
}

func (s *Schedule) poSchedule() *xsd.Element {
	root := node("POScheduleDesc", leaf("schedule_nbr", string(s.Number)), leaf("physical_wh", string(s.To.ID)))
	for _, orderLines := range groupLines(s.Lines, byDocument) {
		order := node("POSchedule", leaf("requisition_nbr", string(orderLines[0].Document)), leaf("requisition_type", "P"))
		for _, itemLines := range groupLines(orderLines, byItem) {
			order.Children = append(order.Children, node("POScheduleDtl",
				leaf("item_id", string(itemLines[0].Item)),
				leaf("consolidate_qty", totalQuantity(itemLines)),
			))
		}
		root.Children = append(root.Children, order)
	}
	return root
}

func (s *Schedule) asnOut() *xsd.Element {
	// A store receives the shipment by itself, and a warehouse against the schedule.
	receiving := leaf("auto_receive", "Y")
	asnType := "C"
	if s.To.Type == warehouseLetter {
		receiving = leaf("schedule_nbr", string(s.Number))
		asnType = "T"
	}
	parts := []*xsd.Element{
		receiving,
		leaf("to_location", string(s.To.ID)),
		leaf("to_loc_type", s.To.Type),
		leaf("from_location", string(s.From.ID)),
		leaf("from_loc_type", s.From.Type),
		leaf("asn_nbr", string(s.ASN)),
		leaf("asn_type", asnType),
		leaf("container_qty", "1"),
		leaf("bol_nbr", string(cmp.Or(s.BOL, s.ASN))),
		leaf("shipment_date", s.Shipped),
		leaf("est_arr_date", s.Arrives),
	}
	for _, lines := range groupLines(s.Lines, byDocument) {
		parts = append(parts, s.asnOutDistro(lines))
	}
	parts = append(parts, leaf("carrier_code", string(s.Carrier)))
	return node("ASNOutDesc", parts...)
}

// asnOutDistro describes the lines of one purchase order or transfer, carton by carton.
func (s *Schedule) asnOutDistro(lines []Line) *xsd.Element {
	docType := "T"
	if s.Kind == po {
		docType = "P"
	}
	distro := node("ASNOutDistro", leaf("distro_nbr", string(lines[0].Document)), leaf("distro_doc_type", docType))
	for _, cartonLines := range groupLines(lines, byCarton) {
		carton := node("ASNOutCtn", leaf("container_id", string(cartonLines[0].Carton)))
		for _, itemLines := range groupLines(cartonLines, byItem) {
			carton.Children = append(carton.Children, node("ASNOutItem",
				leaf("item_id", string(itemLines[0].Item)),
				leaf("unit_qty", totalQuantity(itemLines)),
				leaf("container_qty", "1"),
			))
		}
		distro.Children = append(distro.Children, carton)
	}
	return distro
}

// payloadRoots has the root element of each family's payload.
var payloadRoots = map[string]string{
	familyASNOut:     "ASNOutDesc",
	familyPOSchedule: "POScheduleDesc",
	familyShipInfo:   "ShipInfoDesc",
}

func checkPayload(family, payload string) error {
	if _, err := xsd.ReadMessage(payload, payloadRoots[family]); err != nil {
		return fmt.Errorf("its %s is not valid: %w", payloadRoots[family], err)
	}
	return nil
}

// plainID returns an ID of digits without its leading zeros, and any other ID as it is.
func plainID(id string) string {
	isNumber := id != "" && strings.Trim(id, "0123456789") == ""
	if !isNumber {
		return id
	}
	return cmp.Or(strings.TrimLeft(id, "0"), "0")
}

// topic says what the schedule's message is and where it goes. It is a part of its subject, or of its file's name.
func (s *Schedule) topic() string {
	return s.family() + "." + s.To.Type + "." + plainID(string(s.To.ID))
}

// envelope returns the whole XML of the schedule's message.
func (s *Schedule) envelope(messageID, payload string, now time.Time) string {
	var from *xsd.Element
	if s.family() == familyASNOut {
		from = routingInfo("from_phys_loc", s.From)
	}
	return documentXML(envelopeNamespace, node("RibMessages", node("ribMessage",
		leaf("family", s.family()),
		leaf("type", s.messageType()),
		leaf("id", string(s.Number)),
		leaf("ribmessageID", messageID),
		from,
		routingInfo("to_phys_loc", s.To),
		node("routingInfo", leaf("name", "source_app"), leaf("value", "ORFM")),
		leaf("publishTime", now.UTC().Format("2006-01-02 15:04:05.000 MST")),
		leaf("messageData", payload),
		leaf("customFlag", "F"),
	)))
}

func routingInfo(name string, location Location) *xsd.Element {
	return node("routingInfo",
		leaf("name", name),
		leaf("value", string(location.ID)),
		node("detail", leaf("dtl_name", name+"_type"), leaf("dtl_value", location.Type)),
	)
}
