package dto

// ScanSheetComponent is a button of the till's grid.
type ScanSheetComponent struct {
	Change
	ID, Order                                  Int
	Type, ItemID, CategoryID, ParentCategoryID Text
	Faces                                      []ButtonFace
}

// ButtonFace is a button's name and picture in one locale.
type ButtonFace struct {
	Locale, Name, ImageLocation Text
	Image                       []Image // at most one
}
