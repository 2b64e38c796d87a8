package translators

import "github.com/dimp/dimp/internal/dto"

// The tree that the Merchandise and Store files share.
const (
	hierarchyPath = "HierarchyList/Hierarchy"
	levelPath     = hierarchyPath + "/LevelList/Level"
	nodePath      = hierarchyPath + "/NodeList/Node"
)

func hierarchy(x node, v *dto.Hierarchy) {
	x.int("@FunctionID", &v.FunctionID)
	x.text("@Name", &v.Name)
	x.localized("LocalizedName", &v.Captions)
	for _, child := range x.element.Children {
		if child.Name == "LevelList" || child.Name == "NodeList" {
			child.Used = true // what they hold are records of their own
		}
	}
}

func level(x node, v *dto.Level) {
	x.functionID(&v.FunctionID)
	x.int("@ID", &v.ID)
	x.text("@Name", &v.Name)
	x.int("@ParentID", &v.ParentID)
	x.localized("LocalizedName", &v.Captions)
}

// functionID reads the ID of the Hierarchy that a level or node is in.
func (x node) functionID(f *dto.Int) {
	if !x.writing {
		// The nearest ancestor is the LevelList or NodeList, and the Hierarchy is above that.
		head := node{x.codec, x.source.Ancestors[len(x.source.Ancestors)-2]}
		head.int("@FunctionID", f)
		head.require("FunctionID", f.Presence == dto.Given, "for its levels and nodes")
	}
}
