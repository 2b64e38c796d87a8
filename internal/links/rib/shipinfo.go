package rib

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/fault"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// The types of a fiscal document, and of its lines.
const (
	directDelivery    = "customer_order_direct_delivery"
	storePickup       = "customer_pickup"
	multiSiteTransfer = "customer_order_multi_site_transfer"
	ordinaryTransfer  = "transfer"
	returnToWarehouse = "return_to_warehouse"
	returnToVendor    = "return_to_vendor" // a shipment of only these gets no document
	mixed             = "mixed"            // a document whose lines are of several types
)

// What a shipment's to_location can be, in the words of an error message.
const (
	toNowhere         = "empty"
	toVendor          = "a vendor"
	toStockholding    = "stockholding"
	toNonStockholding = "non-stockholding"
	toUnknown         = "not in the table of locations"
)

// codeNoValidCombination is the error_code, in rib.hospital, of a message that has a distro of no known type.
const codeNoValidCombination = "no_valid_combination"

const loadLocationsAdvice = "dimp rib locations load adds locations"

// route is where a shipment goes.
type route struct {
	// fromType and toType are ST, WH or SU. toType may be unknown, and is then "".
	fromType, toType string
	// to is toNowhere, toVendor or another of those.
	to string
}

// lineType is the table of valid combinations of a route with a distro's
// distro_doc_type and consumer_direct. It returns "" for any other combination.
func (r route) lineType(docType, direct string) string {
	fromStore := r.fromType == storeCode
	switch {
	case direct == "Y" && docType == "T" && r.to == toNonStockholding:
		return directDelivery
	case direct == "Y" && docType == "T" && r.to == toStockholding:
		return multiSiteTransfer
	case direct == "Y" && docType == "C" && r.to == toNowhere:
		return storePickup
	case direct == "N" && docType == "T" && fromStore && r.toType == warehouseCode && r.to != toNowhere:
		return returnToWarehouse
	case direct == "N" && (docType == "T" || docType == "S" || docType == "A") && r.to == toStockholding:
		return ordinaryTransfer
	case direct == "N" && docType == "" && fromStore && r.to == toVendor:
		return returnToVendor
	default:
		return ""
	}
}

// routeOf reads a shipment's ends, and looks up its destination in the table of locations.
func routeOf(ctx context.Context, tx pgx.Tx, shipment *xsd.Element) (route, error) {
	r := route{
		fromType: strings.ToUpper(textOf(shipment, "from_loc_type")),
		toType:   strings.ToUpper(textOf(shipment, "to_loc_type")),
	}
	fromIsValid := textOf(shipment, "from_location") != "" && (r.fromType == storeCode || r.fromType == warehouseCode)
	if !fromIsValid || !slices.Contains([]string{"", storeCode, warehouseCode, supplierCode}, r.toType) {
		return route{}, invalid("it needs a from_location of type ST or WH, and its to_loc_type may be ST, WH or SU")
	}
	id := textOf(shipment, "to_location")
	known, err := findLocation(ctx, tx, id, r.toType)
	if err != nil {
		return route{}, err
	}
	if known != nil {
		r.toType = cmp.Or(r.toType, known.Type)
	}
	switch {
	case id == "":
		r.to = toNowhere
	case r.toType == supplierCode:
		r.to = toVendor
	case known == nil:
		r.to = toUnknown
	case known.Stockholding:
		r.to = toStockholding
	default:
		r.to = toNonStockholding
	}
	return r, nil
}

// findLocation returns the location with an ID and, unless that is "", a type. It returns nil if there is none.
func findLocation(ctx context.Context, tx pgx.Tx, id, locationType string) (*knownLocation, error) {
	rows, _ := tx.Query(ctx, `
		select * from rib.location
		where location_id = $1 and ($2 in ('', type) or type = '')
		order by type desc`,
		plainID(id), locationType)
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[knownLocation])
	if err != nil || len(found) == 0 {
		return nil, err
	}
	if len(found) > 1 && locationType == "" {
		return nil, invalid("several locations have the ID %s, so it needs a to_loc_type", xsd.Quote(id))
	}
	return &found[0], nil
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

// linesOf returns a line for each item in each carton of a shipment's distros. A distro is an order or a transfer.
func (l *Link) linesOf(shipment *xsd.Element, r route) ([]DocumentLine, error) {
	var lines []DocumentLine
	for _, distro := range childrenNamed(shipment, "ShipInfoDistro") {
		lineType, err := l.classifyDistro(shipment, distro, r)
		if err != nil {
			return nil, err
		}
		line := DocumentLine{Type: lineType, Distro: textOf(distro, "distro_nbr"), CustomerOrder: textOf(distro, "cust_order_nbr")}
		for _, carton := range childrenNamed(distro, "ShipInfoCtn") {
			line.Carton = textOf(carton, "container_id")
			for _, item := range childrenNamed(carton, "ShipInfoItem") {
				line.Number = len(lines) + 1
				line.Item = textOf(item, "item_id")
				line.Quantity = Text(textOf(item, "unit_qty"))
				if line.Item == "" {
					return nil, invalid("line %d of its payload: item_id is empty", item.Line)
				}
				if strings.HasPrefix(string(line.Quantity), "-") {
					return nil,
						invalid("line %d of its payload: unit_qty is %s, and no shipment has less than nothing", item.Line, line.Quantity)
				}
				lines = append(lines, line)
			}
		}
	}
	if len(lines) == 0 {
		return nil, invalid("it has no ShipInfoDistro, so there is nothing to put on a fiscal document")
	}
	return lines, nil
}

// classifyDistro returns the type of a distro's lines.
func (l *Link) classifyDistro(shipment, distro *xsd.Element, r route) (string, error) {
	docType := strings.ToUpper(textOf(distro, "distro_doc_type"))
	direct := strings.ToUpper(textOf(distro, "consumer_direct"))
	if direct == "" && l.DirectOptional {
		direct = "N"
	}
	lineType := r.lineType(docType, direct)
	if lineType != "" {
		return lineType, nil
	}

	// The remedy is a part of the text, since the console has no button that could stand for it.
	remedy := "correct the message"
	var advice string
	switch {
	case direct == "":
		remedy = "correct the message, or set rib_absent_consumer_direct to N"
	case r.to == toUnknown:
		remedy = "have the location added, or correct the message"
		advice = loadLocationsAdvice
	}
	text := fmt.Sprintf("line %d of its payload: distro %q has distro_doc_type %q and consumer_direct %q, "+
		"from %s, and to_location %q is %s; that is no valid combination, so %s",
		distro.Line, textOf(distro, "distro_nbr"), docType, direct, r.fromType, textOf(shipment, "to_location"), r.to, remedy)
	return "", &fault.Fault{Code: codeNoValidCombination, Text: text, Advice: advice, Cause: links.ErrInvalid}
}

func documentType(lines []DocumentLine) string {
	for _, line := range lines {
		if line.Type != lines[0].Type {
			return mixed
		}
	}
	return lines[0].Type
}

// makeDocument makes the fiscal document of a row of rib.message. It writes nothing if the message is invalid.
func (l *Link) makeDocument(ctx context.Context, tx pgx.Tx, id int64, m message) (outcome string, _ error) {
	if m.Family != familyShipInfo || m.Type != typeShipInfoCreate {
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
	docType := documentType(lines)
	if docType == returnToVendor {
		return Ignored, nil
	}
	earlier, err := findDocument(ctx, tx, shipment, r)
	if err != nil {
		return "", err
	}
	if earlier != 0 {
		_, err := tx.Exec(ctx, "update rib.message set repeats_document = $2 where id = $1", id, earlier)
		return Accepted, err
	}
	_, err = tx.Exec(ctx, `
		with document as (
			insert into rib.fiscal_document (message, type, from_location, from_type, to_location, to_type, asn_nbr, bol_nbr, payload)
			values ($1, $2, $3, $4, nullif($5, ''), nullif($6, ''), nullif($7, ''), $8, $9)
			returning id
		)
		insert into rib.fiscal_document_line
		select id, line_no, type, distro_nbr, cust_order_nbr, container_id, item_id, quantity
		from document, json_populate_recordset(null::rib.fiscal_document_line, $10)`,
		id, docType,
		textOf(shipment, "from_location"), r.fromType,
		textOf(shipment, "to_location"), r.toType,
		textOf(shipment, "asn_nbr"), textOf(shipment, "bol_nbr"),
		m.Payload, lines)
	return Accepted, err
}
