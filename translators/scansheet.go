package translators

import "github.com/dimp/dimp/internal/dto"

// Oracle's names for this file are not public. These are dimp's own.
var scanSheetFeed = &Feed{
	Type: dto.ScanSheetType, Root: "ScanSheetImport", After: []dto.Type{dto.ItemType},
	kinds: []kind{record("Component", "@ID", component)},
}

func component(x node, v *dto.ScanSheetComponent) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.int("@ID", &v.ID)
	x.text("@Type", &v.Type)
	x.id("@ItemID", &v.ItemID)
	x.id("@CategoryID", &v.CategoryID)
	x.id("@ParentCategoryID", &v.ParentCategoryID)
	x.int("@Order", &v.Order)
	x.requiredInAdd("Type", v.Change, v.Type.Presence)
	list(x, "LocalizedButton", &v.Faces, func(x node, face *dto.ButtonFace) {
		x.text("@Name", &face.Name)
		x.image(&face.Image)
		x.text("@ImageLocation", &face.ImageLocation)
		x.locale(&face.Locale)
	})
}
