package service

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
)

// Addressee says which store a planned bundle is for, and which other stores its
// records name. It returns "" for a bundle that could not be read.
func Addressee(p *dimp.Preview) string {
	if p.Store == "" {
		return ""
	}
	text := fmt.Sprintf("It is for store %s.", p.Store)
	if p.Store == dto.AllStores {
		text = "It is for all stores."
	}
	others := slices.DeleteFunc(slices.Clone(p.Stores), func(store string) bool {
		return store == p.Store || store == dto.AllStores
	})
	const maxNamed = 10
	switch {
	case len(others) > maxNamed:
		text += fmt.Sprintf(" Its records name %d stores, such as %s.", len(others), strings.Join(others[:maxNamed], ", "))
	case len(others) > 1:
		text += fmt.Sprintf(" Its records name stores %s.", strings.Join(others, ", "))
	case len(others) == 1:
		text += fmt.Sprintf(" Its records name store %s.", others[0])
	}
	return text
}
