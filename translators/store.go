package translators

import "github.com/dimp/dimp/internal/dto"

var storeFeed = &Feed{
	Type: dto.StoreType, Root: "StoreHierarchy", After: []dto.Type{dto.TaxType},
	kinds: []kind{
		record("PreloadData/StoreRegion", "RegionID", region),
		record("PreloadData/StoreDistrict", "DistrictID", district),
		record("PreloadData/RetailStore", "RetailStoreID", retailStore),
		uncounted(record(hierarchyPath, "@FunctionID", storeHierarchy)),
		record(levelPath, "@ID", func(x node, v *dto.StoreLevel) { level(x, (*dto.Level)(v)) }),
		record(nodePath, "@ID", storeNode),
	},
}

func region(x node, v *dto.Region) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.id("RegionID", &v.ID)
	x.text("RegionName", &v.Name)
	x.localized("LocalizedRegionName", &v.Captions)
}

func district(x node, v *dto.District) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.id("DistrictID", &v.ID)
	x.required("RegionID", &v.RegionID)
	x.text("DistrictName", &v.Name)
	x.localized("LocalizedDistrictName", &v.Captions)
}

func retailStore(x node, v *dto.RetailStore) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.store("RetailStoreID", &v.ID)
	x.text("LocationName", &v.Name)
	x.localized("LocalizedLocationName", &v.Captions)
	x.id("DistrictID", &v.DistrictID)
	x.id("RegionID", &v.RegionID)
	x.id("GeoCode", &v.GeoCode)
	if x, ok := x.child("Address", v.AddressID.Presence == dto.Given); ok {
		x.int("AddressID", &v.AddressID)
		x.text("AddressTypeCode", &v.AddressType)
		x.required("AddressLine1", &v.Line1)
		x.text("AddressLine2", &v.Line2)
		x.text("AddressLine3", &v.Line3)
		x.required("City", &v.City)
		x.text("State", &v.State)
		x.required("PostalCode", &v.PostalCode)
		x.text("Territory", &v.Territory)
		x.text("Country", &v.Country)
		x.text("TelephoneCountryCode", &v.PhoneCountryCode)
		x.text("TelephoneAreaCode", &v.PhoneAreaCode)
		x.text("TelephoneLocalNumber", &v.PhoneNumber)
	}
}

func storeHierarchy(x node, v *dto.StoreHierarchy) {
	hierarchy(x, (*dto.Hierarchy)(v))
	if !x.writing {
		node{x.codec, x.source.Ancestors[0]}.int("@GroupType", &v.GroupType)
	}
}

func storeNode(x node, v *dto.StoreNode) {
	x.functionID(&v.FunctionID)
	x.int("@ID", &v.ID)
	x.int("@ParentNodeID", &v.ParentID)
	x.int("@LevelID", &v.LevelID)
	x.text("@Name", &v.Name)
	x.text("@Description", &v.Description)
	x.int("@TypeID", &v.GroupType)
	x.localized("LocalizedNameDescription", &v.Captions)
	list(x, "RetailStoreId", &v.Stores, storeID)
}
