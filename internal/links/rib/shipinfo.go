package rib

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/xsd"
)

// The types of a fiscal document, and of its lines.
const (
	directDelivery    = "customer_order_direct_delivery"
	storePickup       = "customer_pickup"
	multiSiteTransfer = "customer_order_multi_site_transfer"
	ordinaryTransfer  = "transfer"
	returnToWarehouse = "return_to_warehouse"
	returnToVendor    = "return_to_vendor" // which gets no document
	mixed             = "mixed"
)

// What a destination can be.
const nowhere, vendor, stockholding, nonStockholding, unknown = "empty", "a vendor", "stockholding", "non-stockholding", "not in the table of locations"

// route is where a shipment goes. Its types are ST, WH or SU.
type route struct{ fromType, toType, to string }

// classify is the table of valid combinations. It gives "" for any other.
func (r route) classify(docType, direct string) string {
	switch docType + "/" + direct {
	case "T/Y":
		return map[string]string{nonStockholding: directDelivery, stockholding: multiSiteTransfer}[r.to]
	case "C/Y":
		return map[string]string{nowhere: storePickup}[r.to]
	case "T/N", "S/N", "A/N":
		if docType == "T" && r.fromType == "ST" && r.toType == "WH" && r.to != nowhere {
			return returnToWarehouse
		}
		return map[string]string{stockholding: ordinaryTransfer}[r.to]
	case "/N":
		if r.fromType == "ST" && r.to == vendor {
			return returnToVendor
		}
	}
	return ""
}

func routeOf(ctx context.Context, tx pgx.Tx, shipment *xsd.Element) (route, error) {
	id := textOf(shipment, "to_location")
	r := route{strings.ToUpper(textOf(shipment, "from_loc_type")), strings.ToUpper(textOf(shipment, "to_loc_type")), unknown}
	if r.fromType != "ST" && r.fromType != "WH" || textOf(shipment, "from_location") == "" || !slices.Contains([]string{"", "ST", "WH", "SU"}, r.toType) {
		return r, invalid("it needs a from_location of type ST or WH, and its to_loc_type may be ST, WH or SU")
	}
	rows, _ := tx.Query(ctx, "select * from rib.location where location_id = $1 and ($2 in ('', type) or type = '') order by type desc", plainID(id), r.toType)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[place])
	if len(found) > 1 && r.toType == "" {
		return r, invalid("several locations have the ID %s, so it needs a to_loc_type", xsd.Quote(id))
	} else if len(found) > 0 {
		r.toType, r.to = cmp.Or(r.toType, found[0].Type), map[bool]string{true: stockholding, false: nonStockholding}[found[0].Stockholding]
	}
	if id == "" {
		r.to = nowhere
	} else if r.toType == "SU" {
		r.to = vendor
	}
	return r, err
}

// DocumentLine is an item in a carton.
type DocumentLine struct {
	Number        int    `json:"line_no"`
	Type          string `json:"type"`
	Distro        string `json:"distro_nbr"`
	CustomerOrder string `json:"cust_order_nbr"`
	Carton        string `json:"container_id"`
	Item          string `json:"item_id"`
	Quantity      Text   `json:"quantity"`
}

func (l *Link) linesOf(shipment *xsd.Element, r route) (lines []DocumentLine, _ error) {
	for _, distro := range children(shipment, "ShipInfoDistro") {
		line := DocumentLine{Distro: textOf(distro, "distro_nbr"), CustomerOrder: textOf(distro, "cust_order_nbr")}
		docType, direct := strings.ToUpper(textOf(distro, "distro_doc_type")), strings.ToUpper(textOf(distro, "consumer_direct"))
		if direct == "" && l.DirectOptional {
			direct = "N"
		}
		if line.Type = r.classify(docType, direct); line.Type == "" {
			advice := "correct the message"
			if direct == "" {
				advice += ", or set rib_absent_consumer_direct to N"
			} else if r.to == unknown {
				advice = "add the location with dimp rib locations load, or " + advice
			}
			return nil, invalid("line %d of its payload: distro %q has distro_doc_type %q and consumer_direct %q, from %s, and to_location %q is %s; that is no valid combination, so %s",
				distro.Line, line.Distro, docType, direct, r.fromType, textOf(shipment, "to_location"), r.to, advice)
		}
		for _, carton := range children(distro, "ShipInfoCtn") {
			for _, item := range children(carton, "ShipInfoItem") {
				line.Number, line.Carton, line.Item, line.Quantity = len(lines)+1, textOf(carton, "container_id"), textOf(item, "item_id"), Text(textOf(item, "unit_qty"))
				if lines = append(lines, line); line.Item == "" {
					return nil, invalid("line %d of its payload: item_id is empty", item.Line)
				}
			}
		}
	}
	if lines == nil {
		return nil, invalid("it has no ShipInfoDistro, so there is nothing to put on a fiscal document")
	}
	return lines, nil
}

// invoice makes a message's fiscal document. It writes nothing if the message is invalid.
func (l *Link) invoice(ctx context.Context, tx pgx.Tx, id int64, m message) (outcome string, _ error) {
	if m.Family != "shipinfo" || m.Type != "shipinfocre" {
		return "", invalid("its family and type are %q and %q; dimp consumes only shipinfo and shipinfocre", m.Family, m.Type)
	}
	shipment, err := xsd.ReadMessage(m.Payload, "ShipInfoDesc")
	if err != nil {
		return "", invalid("its ShipInfoDesc is not valid: %v", err)
	}
	r, err := routeOf(ctx, tx, shipment)
	if err != nil {
		return "", err
	}
	lines, err := l.linesOf(shipment, r)
	if err != nil {
		return "", err
	}
	typ := lines[0].Type
	if slices.ContainsFunc(lines, func(line DocumentLine) bool { return line.Type != typ }) {
		typ = mixed
	} else if typ == returnToVendor {
		return Ignored, nil
	}
	_, err = tx.Exec(ctx, `
		with document as (
			insert into rib.fiscal_document (message, type, from_location, from_type, to_location, to_type, asn_nbr, bol_nbr, payload)
			values ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), nullif($7, ''), $8, $9) returning id)
		insert into rib.fiscal_document_line select id, line_no, type, distro_nbr, cust_order_nbr, container_id, item_id, quantity
		from document, json_populate_recordset(null::rib.fiscal_document_line, $10)`,
		id, typ, textOf(shipment, "from_location"), r.fromType, textOf(shipment, "to_location"), r.toType, textOf(shipment, "asn_nbr"), textOf(shipment, "bol_nbr"), m.Payload, lines)
	return Accepted, err
}
