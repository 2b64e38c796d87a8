package table

import (
	"github.com/shopspring/decimal"

	"github.com/dimp/dimp/internal/dto"
)

func itemTables() {
	declare(dto.ItemType, "color", func(r *row, v *dto.Color) { code(r, "color_code", (*dto.Code)(v)) })
	declare(dto.ItemType, "size", size)
	declare(dto.ItemType, "style", func(r *row, v *dto.Style) { code(r, "style_code", (*dto.Code)(v)) })
	declare(dto.ItemType, "unit_of_measure", unitOfMeasure)
	declare(dto.ItemType, "manufacturer", func(r *row, v *dto.Manufacturer) { code(r, "manufacturer_id", (*dto.Code)(v)) })
	declare(dto.ItemType, "classification", func(r *row, v *dto.Classification) { code(r, "classification_code", (*dto.Code)(v)) })
	declare(dto.ItemType, "supplier", supplier)
	declare(dto.ItemType, "message", message)
	declare(dto.ItemType, "item", item)
	amend("item", reclassification)
	amend("item", describeItemStores)

	Named("item").Essential = true
	Named("item").Overlay = &Overlay{
		Column: "tax_group_id",
		Mark:   "tax_group_from_overlay",
		Own:    Subject{Name: ItemRule, Column: "item_id"},
		Wider:  Subject{Name: MerchandiseGroupRule, Column: "merchandise_group_id"},
	}
	Named("barcode").SearchIndex = &SearchIndex{Name: "barcode_scan", Column: "barcode"}
	Named("withdrawn_opening_price").alsoWrittenBy = dto.PricingType
	markLongLists("store_item", "barcode", "related_item", "item_classification", "item_message")
}

func code(r *row, key string, v *dto.Code) {
	r.text(key, &v.Code)
	r.keyed()
	captions(r, &v.Captions)
}

func size(r *row, v *dto.Size) {
	r.text("size_code", &v.Code)
	r.keyed()
	r.text("actual_size_code", &v.ActualCode)
	r.text("table_code", &v.TableCode)
	perLocale(r, "size_text", &v.Texts, func(r *row, v *dto.SizeText) {
		r.text("locale", &v.Locale)
		r.keyed()
		r.text("table_name", &v.TableName)
		r.text("table_description", &v.TableDescription)
		r.text("type_description", &v.TypeDescription)
		r.text("proportion_description", &v.ProportionDescription)
	})
}

func unitOfMeasure(r *row, v *dto.UnitOfMeasure) {
	r.text("unit_code", &v.Code)
	r.keyed()
	r.int("sort_index", &v.SortIndex)
	r.text("type_code", &v.TypeCode)
	r.text("measuring_system", &v.System)
	r.flag("is_default", &v.IsDefault)
	r.flag("default_entry", &v.DefaultEntry)
	r.flagOr("enabled", &v.Enabled, true)
	captions(r, &v.Captions)
}

func supplier(r *row, v *dto.Supplier) {
	r.text("supplier_id", &v.ID)
	r.keyed()
	r.text("duns_number", &v.DUNSNumber)
	r.flag("is_manufacturer", &v.IsManufacturer)
	captions(r, &v.Captions)
}

func message(r *row, v *dto.Message) {
	r.int("message_id", &v.ID)
	r.keyed()
	captions(r, &v.Captions)
}

const defaultLabelTemplate = "*DEFAULT"

func item(r *row, v *dto.Item) {
	r.text("item_id", &v.ID)
	r.keyed()
	r.text("item_type", &v.Type)
	r.text("department_id", &v.DepartmentID)
	r.amount("cost", &v.Cost)
	r.textOr("kit_set_code", &v.KitSetCode, "0")
	r.text("unit_code", &v.UnitCode)
	r.decimal("pack_weight_count", &v.PackWeightCount)
	r.text("size_code", &v.SizeCode)
	r.text("color_code", &v.ColorCode)
	r.text("style_code", &v.StyleCode)
	r.int("tax_group_id", &v.TaxGroupID)
	r.overlayMark("tax_group_from_overlay", v.TaxGroupID.Presence)
	r.flagOr("taxable", &v.Taxable, true)
	r.flagOr("discountable", &v.Discountable, true)
	r.flagOr("damage_discountable", &v.DamageDiscountable, true)
	r.flag("registry_eligible", &v.RegistryEligible)
	r.flagOr("authorized_for_sale", &v.AuthorizedForSale, v.ForSaleByDefault)
	r.flag("restocking_fee", &v.RestockingFee)
	r.flag("will_call", &v.WillCall)
	r.flag("serialized", &v.Serialized)
	r.text("serial_type", &v.SerialType)
	r.text("serial_capture_time", &v.SerialCaptureTime)
	r.flagOr("external_serials", &v.ExternalSerials, true)
	r.flag("size_required", &v.SizeRequired)
	r.flag("activation_required", &v.ActivationRequired)
	r.text("image_location", &v.ImageLocation)
	r.text("merchandise_group_id", &v.GroupID)
	r.textOr("merchandise_structure_id", &v.GroupStructureID, "-1")
	r.textOr("merchandise_level", &v.GroupLevel, "UNDF")

	captions(r, &v.Captions)
	replaced(r, "item_image", &v.Image, image)
	replaced(r, "item_message", &v.Messages, itemMessage)
	replaced(r, "item_serial_label", &v.SerialLabels, serialLabel)
	listed(r, "item_classification", &v.Classifications, itemClassification)
	listed(r, "related_item", &v.Related, relatedItem)
	listedApart(r, "store_item", &v.Stores, storeItem)
}

func reclassification(r *row, v *dto.Reclassification) {
	r.text("item_id", &v.ItemID)
	r.mustExist()
	listed(r, "item_classification", &v.Classifications, itemClassification)
}

func itemMessage(r *row, v *dto.ItemMessage) {
	r.int("message_id", &v.MessageID)
	r.text("message_type", &v.MessageType)
	r.text("transaction_type", &v.TransactionType)
	r.keyed()
}

func serialLabel(r *row, v *dto.SerialLabel) {
	r.int("label_number", &v.Number)
	caption(r, &v.Caption)
}

func itemClassification(r *row, v *dto.ItemClassification) {
	r.text("classification_code", &v.Code)
	r.keyed()
}

func relatedItem(r *row, v *dto.RelatedItem) {
	r.text("related_item_id", &v.ItemID)
	r.text("relation", &v.Type)
	r.keyed()
	r.flagOr("return_allowed", &v.ReturnAllowed, true)
	r.flagOr("remove_allowed", &v.RemoveAllowed, true)
}

func storeItem(r *row, v *dto.StoreItem) {
	r.text("store_id", &v.StoreID)
	r.keyed()
	r.int("tax_group_id", &v.TaxGroupID)
	r.text("vat_code", &v.VATCode)
	r.int("age_restriction", &v.AgeRestriction)
	r.textOr("label_template", &v.LabelTemplate, defaultLabelTemplate)
	priced := v.OpeningPrice.Amount.Presence != dto.Omitted
	r.keepOmitted(!priced)
	r.money("opening_price", "opening_price_currency", &v.OpeningPrice)
	r.amount("compare_at_price", &v.CompareAtPrice)
	r.flag("price_includes_tax", &v.PriceIncludesTax)

	listed(r, "barcode", &v.Barcodes, barcode)
	foreign(r, "withdrawn_opening_price", priced, &v.PriceWithdrawn)
}

var one, unlimited = decimal.NewFromInt(1), decimal.NewFromInt(-1)

func barcode(r *row, v *dto.Barcode) {
	r.text("barcode", &v.Code)
	r.keyed()
	r.text("upc", &v.UPC)
	r.text("supplier_id", &v.SupplierID)
	r.int("manufacturer_id", &v.ManufacturerID)
	r.textOr("quantity_entry", &v.QuantityEntry, "Optional")
	r.flag("returnable", &v.Returnable)
	r.flag("price_entry_required", &v.PriceEntryRequired)
	r.flag("price_modifiable", &v.PriceModifiable)
	r.flag("coupon_multiply", &v.CouponMultiply)
	r.flag("electronic_coupon", &v.ElectronicCoupon)
	r.flag("coupon_restricted", &v.CouponRestricted)
	r.flag("special_order_eligible", &v.SpecialOrderEligible)
	r.flagOr("employee_discount_allowed", &v.EmployeeDiscountAllowed, true)
	r.decimalOr("minimum_quantity", &v.MinimumQuantity, one)
	r.decimalOr("maximum_quantity", &v.MaximumQuantity, unlimited)
}
