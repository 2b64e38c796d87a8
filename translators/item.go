package translators

import (
	"slices"
	"strconv"

	"github.com/dimp/dimp/internal/dto"
)

var itemFeed = &Feed{
	Type: dto.ItemType, Root: "ItemImport", After: []dto.Type{dto.TaxType, dto.MerchandiseType},
	kinds: append(slices.Clone(preloadKinds), record("Item", "@ID", item)),
}

// In an ItemClassificationMod file, DEL on an item means "take these
// classifications off", not "delete the item".
var reclassificationFeed = &Feed{
	Type: itemFeed.Type, Root: itemFeed.Root, After: itemFeed.After,
	kinds: []kind{record("Item", "@ID", reclassification)},
}

func item(x node, v *dto.Item) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.id("@ID", &v.ID)
	x.text("@Type", &v.Type)
	x.text("@POSDepartmentID", &v.DepartmentID)
	x.decimal("@ItemCost", &v.Cost)
	x.text("@KitSetCode", &v.KitSetCode)
	x.text("@UOMCode", &v.UnitCode)
	x.decimal("@PackItemWeightCount", &v.PackWeightCount)
	x.text("@Size", &v.SizeCode)
	x.text("@Color", &v.ColorCode)
	x.text("@Style", &v.StyleCode)
	x.int("@TaxGroup", &v.TaxGroupID)
	x.flag("@Taxable", &v.Taxable)
	x.flag("@Discountable", &v.Discountable)
	x.flag("@DamageDiscountable", &v.DamageDiscountable)
	x.flag("@RegistryEligible", &v.RegistryEligible)
	x.flag("@AuthorizedForSale", &v.AuthorizedForSale)
	x.flag("@RestockingFee", &v.RestockingFee)
	x.flag("@WillCall", &v.WillCall)
	x.flag("@SerializedItem", &v.Serialized)
	x.text("@UINType", &v.SerialType)
	x.text("@UINCaptureTime", &v.SerialCaptureTime)
	x.flag("@ExternalSystemCreateUIN", &v.ExternalSerials)
	x.flag("@SizeRequired", &v.SizeRequired)
	x.flag("@ActivationRequired", &v.ActivationRequired)
	x.image(&v.Image)
	x.text("@ImageLocation", &v.ImageLocation)

	x.plainName("ShortName", &v.Captions)
	x.plainDescription("LongDescription", &v.Captions)
	x.localized("LocalizedNameDescription", &v.Captions)
	grouped := v.GroupID.Presence == dto.Given ||
		v.GroupStructureID.Presence != dto.Omitted || v.GroupLevel.Presence != dto.Omitted
	if group, ok := x.child("MerchandiseHierarchy", grouped); ok {
		group.id(".", &v.GroupID)
		group.text("@StructureID", &v.GroupStructureID)
		group.text("@Level", &v.GroupLevel)
	}
	storeItems(x, &v.Stores)
	itemMessages(x, &v.Messages)
	serialLabels(x, &v.SerialLabels)
	classifications(x, &v.Classifications)
	list(x, "RelatedItemAssociation", &v.Related, relatedItem)
}

// storeItems maps an item's RetailStoreItem children. One of them may name several stores, and is then
// read as a StoreItem for each. One that names no store is for the bundle's store.
func storeItems(x node, stores *[]dto.StoreItem) {
	if x.writing {
		list(x, "RetailStoreItem", stores, func(x node, v *dto.StoreItem) {
			x.store("RetailStoreID", &v.StoreID)
			storeItem(x, v)
		})
	}
	for child := range x.children("RetailStoreItem") {
		v := grow(stores)
		v.StoreID = dto.Of(x.StoreID)
		storeItem(child, v)
		first := true
		for id := range child.children("RetailStoreID") {
			if !first {
				*stores = append(*stores, *v)
				v = &(*stores)[len(*stores)-1]
			}
			first = false
			storeID(id, &v.StoreID)
		}
	}
}

func storeItem(x node, v *dto.StoreItem) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.int("@TaxGroup", &v.TaxGroupID)
	x.text("@VatCode", &v.VATCode)
	x.int("@AgeRestrictionId", &v.AgeRestriction)
	x.text("@TemplateId", &v.LabelTemplate)
	x.lastAmount("RegularPrice", &v.OpeningPrice, func(x node, price *dto.Money) {
		if !x.writing { // nothing of an earlier RegularPrice stays
			v.CompareAtPrice = dto.Decimal{}
			v.PriceIncludesTax = dto.Flag{}
			v.PriceWithdrawn = dto.Flag{}
		}
		money(x, price)
		x.decimal("@CompareAtPrice", &v.CompareAtPrice)
		x.flag("@IncludesTax", &v.PriceIncludesTax)
		x.flag("@Withdrawn", &v.PriceWithdrawn)
	})
	list(x, "POSIdentity", &v.Barcodes, barcode)
}

func barcode(x node, v *dto.Barcode) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.id("@POSItemID", &v.Code)
	x.text("@UPC", &v.UPC)
	x.text("@SupplierID", &v.SupplierID)
	x.int("@ManufacturerID", &v.ManufacturerID)
	x.text("@QuantityModifiable", &v.QuantityEntry)
	x.flag("@Returnable", &v.Returnable)
	x.flag("@PriceEntryRequired", &v.PriceEntryRequired)
	x.flag("@PriceModifiable", &v.PriceModifiable)
	x.flag("@AllowCouponMultiply", &v.CouponMultiply)
	x.flag("@ElectronicCoupon", &v.ElectronicCoupon)
	x.flag("@CouponRestricted", &v.CouponRestricted)
	x.flag("@SpecialOrderEligible", &v.SpecialOrderEligible)
	x.flag("@EmployeeDiscountAllowed", &v.EmployeeDiscountAllowed)
	x.decimal("@MinimumSaleUnitCount", &v.MinimumQuantity)
	x.decimal("@MaximumSaleUnitCount", &v.MaximumQuantity)
	translateQuantityFlag(x, &v.QuantityEntry)
}

// translateQuantityFlag accepts a QuantityModifiable of true or false, which some
// feeds send although the schema refuses it.
func translateQuantityFlag(x node, entry *dto.Text) {
	sent := entry.Value
	switch sent {
	case "true":
		entry.Value = "Optional"
	case "false":
		entry.Value = "Prohibited"
	default:
		return
	}
	x.forgive("QuantityModifiable")
	x.warn("QuantityModifiable %s was read as %s", sent, entry.Value)
}

func itemMessages(x node, messages *[]dto.ItemMessage) {
	if x.writing && *messages != nil {
		list(x.add("DisplayMessage"), "ItemMsgAscn", messages, itemMessage)
	}
	for display := range x.children("DisplayMessage") {
		markSent(x, messages)
		for link := range display.children("ItemMsgAscn") {
			var v dto.ItemMessage
			itemMessage(link, &v)
			if link.element.Attribute("ID") == "0" {
				link.forgive("")
				link.warn("an ItemMsgAscn with ID 0 names no message, and was dropped")
			} else {
				*messages = append(*messages, v)
			}
		}
	}
}

func itemMessage(x node, v *dto.ItemMessage) {
	x.int("@ID", &v.MessageID)
	x.text("@MessageType", &v.MessageType)
	x.text("@TransactionType", &v.TransactionType)
}

// serialLabels maps an item's UINLabel children. Each is read as one SerialLabel for each of its
// locales, and those share a Number, counted from 1.
func serialLabels(x node, labels *[]dto.SerialLabel) {
	if x.writing {
		var label node
		for i, v := range *labels {
			if i == 0 || v.Number != (*labels)[i-1].Number {
				label = x.add("UINLabel")
			}
			label.localized("LocalizedName", &[]dto.Caption{v.Caption})
		}
	}
	var number int64
	for label := range x.children("UINLabel") {
		markSent(x, labels)
		var captions []dto.Caption
		label.localizedElse("LocalizedName", "@Name", "", &captions)
		if len(captions) > 0 {
			number++
		}
		for _, c := range captions {
			*labels = append(*labels, dto.SerialLabel{Number: dto.Of(number), Caption: c})
		}
	}
}

// numberedClassifications are the attributes Classification1 to Classification10, the older way to
// classify an item. Their names are built once, since every item is searched for them.
var numberedClassifications = func() (names [10]string) {
	for i := range names {
		names[i] = "@Classification" + strconv.Itoa(i+1)
	}
	return names
}()

func classifications(x node, values *[]dto.ItemClassification) {
	for _, name := range numberedClassifications {
		code, _ := x.take(name)
		if code != "" {
			*values = append(*values, dto.ItemClassification{Code: dto.Of(code)})
		}
	}
	list(x, "Classification", values, func(x node, v *dto.ItemClassification) {
		x.change("@ChangeType", &v.Change, dto.Upsert)
		x.id("@ID", &v.Code)
	})
}

func relatedItem(x node, v *dto.RelatedItem) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.id("@RelatedItemID", &v.ItemID)
	x.text("@TypeCode", &v.Type)
	x.flag("@ReturnAllowed", &v.ReturnAllowed)
	x.flag("@RemoveAllowed", &v.RemoveAllowed)
}

func reclassification(x node, v *dto.Reclassification) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.id("@ID", &v.ItemID)
	classifications(x, &v.Classifications)
	if v.Change == dto.Delete {
		for i := range v.Classifications {
			v.Classifications[i].Change = dto.Delete
		}
	}
}
