package rib

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/xsd"
)

type earlierDocument struct {
	ID                            int64
	FromLocation, Status, Payload string
}

// findDocument returns the fiscal document that a shipment has already, or 0. A shipment is known by where
// it comes from, its bill of lading and its ASN. Only if the provider has rejected it may it come with other content.
func findDocument(ctx context.Context, tx pgx.Tx, shipment *xsd.Element, r route) (id int64, _ error) {
	bol, asn := textOf(shipment, "bol_nbr"), textOf(shipment, "asn_nbr")
	rows, _ := tx.Query(ctx, `
		select id, from_location, status, payload from rib.fiscal_document
		where bol_nbr = $1 and coalesce(asn_nbr, '') = $2 and from_type = $3 and $1 || $2 <> ''
		order by id desc`, bol, asn, r.fromType)
	documents, err := pgx.CollectRows(rows, pgx.RowToStructByPos[earlierDocument])
	if err != nil {
		return 0, err
	}
	for _, d := range documents {
		if plainID(d.FromLocation) != plainID(textOf(shipment, "from_location")) {
			continue
		}
		earlier, err := xsd.ReadMessage(d.Payload, "ShipInfoDesc")
		if err == nil && saysTheSame(earlier, shipment) {
			return d.ID, nil
		}
		if d.Status != answerRejected {
			return 0, invalid("the shipment with bol_nbr %s has fiscal document %d already, with other content; "+
				"drop this message, or give it a bol_nbr of its own if it is another shipment", xsd.Quote(bol), d.ID)
		}
	}
	return 0, nil
}

// saysTheSame overlooks white space, empty elements, and the spelling of quantities and locations.
func saysTheSame(a, b *xsd.Element) bool {
	return a.Name == b.Name && plainText(a) == plainText(b) && slices.EqualFunc(filledChildren(a), filledChildren(b), saysTheSame)
}

func plainText(e *xsd.Element) string {
	text := strings.TrimSpace(e.Text)
	if quantity, err := decimal.NewFromString(text); err == nil && e.Name == "unit_qty" {
		return quantity.String()
	}
	if strings.HasSuffix(e.Name, "_location") {
		return plainID(text)
	}
	return text
}

func filledChildren(e *xsd.Element) []*xsd.Element {
	return slices.DeleteFunc(slices.Clone(e.Children), func(child *xsd.Element) bool {
		return len(child.Children) == 0 && strings.TrimSpace(child.Text) == ""
	})
}
