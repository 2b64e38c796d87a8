package translators

import "github.com/dimp/dimp/internal/dto"

// preloadKinds are the lists that an Item file sends for its items to refer to.
var preloadKinds = []kind{
	record("PreloadData/Color", "@Code", color),
	record("PreloadData/Size", "@Code", size),
	record("PreloadData/Style", "@Code", style),
	record("PreloadData/UOM", "@Code", unitOfMeasure),
	record("PreloadData/Manufacturer", "@ID", manufacturer),
	record("PreloadData/MerchandiseClassification", "@Code", classification),
	record("PreloadData/Supplier", "@ID", supplier),
	record("PreloadData/Message", "@ID", message),
}

// preloadChange maps the change type of a preload entry: any but DEL is an upsert.
func (x node) preloadChange(c *dto.Change) {
	x.change("@ChangeType", c, dto.Upsert)
	if !x.writing && *c != dto.Delete {
		*c = dto.Upsert
	}
}

func color(x node, v *dto.Color) {
	x.preloadChange(&v.Change)
	x.id("@Code", &v.Code)
	x.localizedElse("LocalizedNameDescription", "@Names", "@Description", &v.Captions)
}

func size(x node, v *dto.Size) {
	x.preloadChange(&v.Change)
	x.id("@Code", &v.Code)
	x.text("@ActualSizeCode", &v.ActualCode)
	x.text("@TableCode", &v.TableCode)
	list(x, "LocalizedSizeData", &v.Texts, func(x node, t *dto.SizeText) {
		sizeText(x, t)
		x.locale(&t.Locale)
	})
	// Older feeds put the texts on the Size itself. They count only if there is no localized child.
	var plain dto.SizeText
	sizeText(x, &plain)
	if v.Texts == nil && plain != (dto.SizeText{}) {
		plain.Locale = dto.Of(x.Locale)
		v.Texts = []dto.SizeText{plain}
	}
}

func sizeText(x node, v *dto.SizeText) {
	x.text("@TableName", &v.TableName)
	x.text("@TableDesc", &v.TableDescription)
	x.text("@TypeDesc", &v.TypeDescription)
	x.text("@ProportionDesc", &v.ProportionDescription)
}

func style(x node, v *dto.Style) {
	x.preloadChange(&v.Change)
	x.id("@Code", &v.Code)
	x.localizedElse("LocalizedNameDescription", "@Name", "@Description", &v.Captions)
}

func unitOfMeasure(x node, v *dto.UnitOfMeasure) {
	x.preloadChange(&v.Change)
	x.id("@Code", &v.Code)
	x.int("@SortIndex", &v.SortIndex)
	x.text("@TypeCode", &v.TypeCode)
	x.text("@System", &v.System)
	x.flag("@IsDefault", &v.IsDefault)
	x.flag("@DefaultEntryCode", &v.DefaultEntry)
	x.flag("@Enabled", &v.Enabled)
	x.localizedElse("LocalizedNameDescription", "@Name", "@Description", &v.Captions)
}

func manufacturer(x node, v *dto.Manufacturer) {
	x.preloadChange(&v.Change)
	x.id("@ID", &v.Code)
	x.localizedElse("LocalizedName", "@Name", "", &v.Captions)
}

func classification(x node, v *dto.Classification) {
	x.preloadChange(&v.Change)
	x.id("@Code", &v.Code)
	x.localizedElse("LocalizedDescription", "", "@Description", &v.Captions)
}

func supplier(x node, v *dto.Supplier) {
	x.preloadChange(&v.Change)
	x.id("@ID", &v.ID)
	x.text("@DUNSNumber", &v.DUNSNumber)
	x.flag("@IsManufacturer", &v.IsManufacturer)
	x.localizedElse("LocalizedName", "@Name", "", &v.Captions)
}

func message(x node, v *dto.Message) {
	x.preloadChange(&v.Change)
	x.int("@ID", &v.ID)
	x.captions("MsgText", "@Name", ".", &v.Captions)
}
