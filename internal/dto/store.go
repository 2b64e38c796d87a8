package dto

import "strings"

// StoreID gives a store's ID the one spelling that it is stored in: digits are
// padded to five, and CORP is in capitals.
func StoreID(id string) string {
	const padding = "00000"
	if len(id) < len(padding) && id != "" && strings.Trim(id, "0123456789") == "" {
		return padding[len(id):] + id
	}
	if strings.EqualFold(id, AllStores) {
		return AllStores
	}
	return id
}

// AllStores is the store ID that stands for every store.
const AllStores = "CORP"
