package dto

// Hierarchy is the head of a tree: its ID and names. The tree's levels and nodes are records of their
// own.
type Hierarchy struct {
	Change
	FunctionID Int
	Name       Text
	GroupType  Int // of a store hierarchy
	Captions   []Caption
}

// Level is a level of a tree.
type Level struct {
	Change
	FunctionID, ID, ParentID Int
	Name                     Text
	Captions                 []Caption
}

// The merchandise and the store trees.
type (
	MerchandiseHierarchy Hierarchy
	MerchandiseLevel     Level
	StoreHierarchy       Hierarchy
	StoreLevel           Level
)

// Department is a department at the till.
type Department struct {
	Change
	ID, ParentID Text
	TaxGroupID   Int
	Captions     []Caption
	Stores       []StoreDepartment
}

// StoreDepartment is a department in one store.
type StoreDepartment struct {
	Change
	StoreID, DefaultEntryCode Text
	Enabled                   Flag
	SortIndex                 Int
}

// MerchandiseGroup is a group of items.
type MerchandiseGroup struct {
	Change
	ID, Name, Description Text
	MerchantID            Int
	Captions              []Caption
}

// MerchandiseNode is a group's place in a tree.
type MerchandiseNode struct {
	Change
	FunctionID, LevelID Int
	ID, ParentID, Name  Text
}

// Region is a group of districts.
type Region struct {
	Change
	ID, Name Text
	Captions []Caption
}

// District is a group of stores.
type District struct {
	Change
	ID, RegionID, Name Text
	Captions           []Caption
}

// RetailStore is a store.
type RetailStore struct {
	Change
	ID, Name, DistrictID, RegionID, GeoCode Text
	AddressID                               Int
	AddressType                             Text
	Address
	PhoneCountryCode, PhoneAreaCode, PhoneNumber Text
	Captions                                     []Caption
}

// StoreNode is a group of stores in a tree.
type StoreNode struct {
	Change
	FunctionID, ID, ParentID, LevelID, GroupType Int
	Name, Description                            Text
	Captions                                     []Caption
	Stores                                       []Text
}
