package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func scanSheetTables() { declare(dto.ScanSheetType, "scan_sheet_component", scanSheetComponent) }

func scanSheetComponent(r *row, v *dto.ScanSheetComponent) {
	r.int("component_id", &v.ID)
	r.keyed()
	r.text("component_type", &v.Type)
	r.text("item_id", &v.ItemID)
	r.text("category_id", &v.CategoryID)
	r.text("parent_category_id", &v.ParentCategoryID)
	r.int("display_order", &v.Order)
	perLocale(r, "scan_sheet_text", &v.Faces, func(r *row, v *dto.ButtonFace) {
		r.text("locale", &v.Locale)
		r.keyed()
		r.text("name", &v.Name)
		r.text("image_location", &v.ImageLocation)
		replaced(r, "scan_sheet_image", &v.Image, image)
	})
}
