package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func merchandiseTables() {
	declare(dto.MerchandiseType, "department", department)
	declare(dto.MerchandiseType, "merchandise_group", merchandiseGroup)
	declare(dto.MerchandiseType, "merchandise_hierarchy", func(r *row, v *dto.MerchandiseHierarchy) {
		hierarchy(r, (*dto.Hierarchy)(v))
		captions(r, &v.Captions)
	})
	declare(dto.MerchandiseType, "merchandise_level", func(r *row, v *dto.MerchandiseLevel) { level(r, (*dto.Level)(v)) })
	declare(dto.MerchandiseType, "merchandise_node", merchandiseNode)

	Named("merchandise_hierarchy").HeadsTree = true
	markLongLists("store_department")
}

func storeTables() {
	declare(dto.StoreType, "region", region)
	declare(dto.StoreType, "district", district)
	declare(dto.StoreType, "retail_store", retailStore)
	declare(dto.StoreType, "store_hierarchy", func(r *row, v *dto.StoreHierarchy) {
		hierarchy(r, (*dto.Hierarchy)(v))
		r.intOr("group_type", &v.GroupType, 0)
		captions(r, &v.Captions)
	})
	declare(dto.StoreType, "store_level", func(r *row, v *dto.StoreLevel) { level(r, (*dto.Level)(v)) })
	declare(dto.StoreType, "store_node", storeNode)

	Named("store_hierarchy").HeadsTree = true
	Named("retail_store").Overlay = &Overlay{
		Column: "geo_code",
		Mark:   "geo_code_from_overlay",
		Own:    Subject{Name: StoreRule, Column: "store_id"},
		Wider:  Subject{Name: PostalCodeRule, Column: "postal_code"},
	}
	markLongLists("store_node_member")
}

func hierarchy(r *row, v *dto.Hierarchy) {
	r.int("function_id", &v.FunctionID)
	r.keyed()
	r.text("name", &v.Name)
}

func level(r *row, v *dto.Level) {
	r.int("function_id", &v.FunctionID)
	r.int("level_id", &v.ID)
	r.keyed()
	r.int("parent_level_id", &v.ParentID)
	r.text("name", &v.Name)
	captions(r, &v.Captions)
}

func department(r *row, v *dto.Department) {
	r.text("department_id", &v.ID)
	r.keyed()
	r.text("parent_department_id", &v.ParentID)
	r.int("tax_group_id", &v.TaxGroupID)
	captions(r, &v.Captions)
	listedApart(r, "store_department", &v.Stores, func(r *row, v *dto.StoreDepartment) {
		r.text("store_id", &v.StoreID)
		r.keyed()
		r.text("default_entry_code", &v.DefaultEntryCode)
		r.flag("enabled", &v.Enabled)
		r.int("sort_index", &v.SortIndex)
	})
}

func merchandiseGroup(r *row, v *dto.MerchandiseGroup) {
	r.text("merchandise_group_id", &v.ID)
	r.keyed()
	r.text("name", &v.Name)
	r.text("description", &v.Description)
	r.int("merchant_id", &v.MerchantID)
	captions(r, &v.Captions)
}

func merchandiseNode(r *row, v *dto.MerchandiseNode) {
	r.int("function_id", &v.FunctionID)
	r.text("merchandise_group_id", &v.ID)
	r.keyed()
	r.text("parent_group_id", &v.ParentID)
	r.int("level_id", &v.LevelID)
	r.text("name", &v.Name)
}

func region(r *row, v *dto.Region) {
	r.text("region_id", &v.ID)
	r.keyed()
	r.text("name", &v.Name)
	captions(r, &v.Captions)
}

func district(r *row, v *dto.District) {
	r.text("district_id", &v.ID)
	r.keyed()
	r.text("region_id", &v.RegionID)
	r.text("name", &v.Name)
	captions(r, &v.Captions)
}

func retailStore(r *row, v *dto.RetailStore) {
	r.text("store_id", &v.ID)
	r.keyed()
	r.text("name", &v.Name)
	r.text("district_id", &v.DistrictID)
	r.text("region_id", &v.RegionID)
	r.text("geo_code", &v.GeoCode)
	r.overlayMark("geo_code_from_overlay", v.GeoCode.Presence)
	r.int("address_id", &v.AddressID)
	r.text("address_type", &v.AddressType)
	address(r, &v.Address)
	r.text("phone_country_code", &v.PhoneCountryCode)
	r.text("phone_area_code", &v.PhoneAreaCode)
	r.text("phone_number", &v.PhoneNumber)
	captions(r, &v.Captions)
}

func storeNode(r *row, v *dto.StoreNode) {
	r.int("function_id", &v.FunctionID)
	r.int("node_id", &v.ID)
	r.keyed()
	r.int("parent_node_id", &v.ParentID)
	r.int("level_id", &v.LevelID)
	r.text("name", &v.Name)
	r.text("description", &v.Description)
	r.int("group_type", &v.GroupType)
	captions(r, &v.Captions)
	replaced(r, "store_node_member", &v.Stores, keyOnly("store_id"))
}
