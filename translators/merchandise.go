package translators

import "github.com/dimp/dimp/internal/dto"

var merchandiseFeed = &Feed{
	Type: dto.MerchandiseType, Root: "MerchandiseHierarchy",
	kinds: []kind{
		record("PreloadData/POSDepartment", "POSDepartmentID", department),
		record("PreloadData/MerchandiseGroup", "ID", merchandiseGroup),
		uncounted(record(hierarchyPath, "@FunctionID", merchandiseHierarchy)),
		record(levelPath, "@ID", func(x node, v *dto.MerchandiseLevel) { level(x, (*dto.Level)(v)) }),
		record(nodePath, "@ID", merchandiseNode),
	},
}

func department(x node, v *dto.Department) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.id("POSDepartmentID", &v.ID)
	x.id("ParentPOSDepartmentID", &v.ParentID)
	for plain := range x.children("POSDepartmentName") {
		var locale dto.Text
		plain.localeIn("@LanguageCode", "@CountryCode", &locale)
		plain.text("@Text", &captionIn(&v.Captions, locale).Name)
	}
	x.localized("LocalizedName", &v.Captions)
	x.int("DepartmentDefaultTaxGroup", &v.TaxGroupID)
	list(x, "RetailStorePOSDepartment", &v.Stores, storeDepartment)
}

func storeDepartment(x node, v *dto.StoreDepartment) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.store("RetailStoreId", &v.StoreID)
	x.required("DefaultEntryCode", &v.DefaultEntryCode)
	x.flag("EnabledFlag", &v.Enabled)
	x.int("ListSortIndex", &v.SortIndex)
}

func merchandiseGroup(x node, v *dto.MerchandiseGroup) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.id("ID", &v.ID)
	x.text("Name", &v.Name)
	x.int("MerchantID", &v.MerchantID)
	x.text("Description", &v.Description)
	x.localized("LocalizedNameDescription", &v.Captions)
}

func merchandiseHierarchy(x node, v *dto.MerchandiseHierarchy) {
	hierarchy(x, (*dto.Hierarchy)(v))
}

func merchandiseNode(x node, v *dto.MerchandiseNode) {
	x.functionID(&v.FunctionID)
	x.id("@ID", &v.ID)
	x.id("@ParentNodeID", &v.ParentID)
	x.int("@LevelID", &v.LevelID)
	x.text("@Name", &v.Name)
}
