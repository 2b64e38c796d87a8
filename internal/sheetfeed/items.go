package sheetfeed

// writeItem writes a row of an item sheet as an Item. It returns the element that it leaves open.
func (w *xmlWriter) writeItem(r *row) string {
	todo := r.get(action)
	if todo.value == deleteRecord {
		w.start(itemElement)
		w.attribute("ChangeType", "DEL")
		w.attribute("ID", r.get(itemID).sentValue())
		w.endStart()
		return itemElement
	}
	w.start(itemElement)
	if todo.isSent() {
		// Only a part is deleted, so an item that is unknown must not be added.
		w.attribute("ChangeType", "UPD")
	} else {
		w.attribute("ChangeType", "UPS")
	}
	w.attributes(r, itemElement)
	w.endStart()
	if r.fills(captionElement) {
		w.element(r, captionElement, "")
	}
	if r.fills(groupElement) {
		w.element(r, groupElement, r.get(group).sentValue())
	}
	if r.isAboutStore() {
		w.writeStoreItem(r)
	}
	return itemElement
}

func (r *row) isAboutStore() bool {
	return r.sends(ofStore) || r.sends(ofBarcode) || r.get(action).value == deleteInStore
}

func (w *xmlWriter) writeStoreItem(r *row) {
	todo := r.get(action).value
	w.start(storeElement)
	if todo == deleteInStore {
		w.attribute("ChangeType", "DEL")
	}
	w.attributes(r, storeElement)
	w.endStart()
	w.store(r, storeIDElement)
	if r.fills(priceElement) {
		// XML cannot leave the amount out, or clear it. So it has 0 there, which completeItem replaces.
		amount := r.get(price).sentValue()
		if amount == "" {
			amount = "0"
		}
		w.element(r, priceElement, amount)
	}
	if r.get(barcodeColumn).isSent() {
		w.start(barcodeElement)
		if todo == deleteBarcode {
			w.attribute("ChangeType", "DEL")
		}
		w.attributes(r, barcodeElement)
		w.endEmpty()
	}
	w.end(storeElement)
}

// fills reports whether a row has a value for an element.
func (r *row) fills(element string) bool {
	for _, i := range r.feed.byElement[element] {
		if r.cells[i].isSent() {
			return true
		}
	}
	return false
}

// sentValue is "" for a cell that is empty, is bad or clears.
func (c cell) sentValue() string {
	if c.bad || c.value == Clear {
		return ""
	}
	return c.value
}

// itemNote returns what completeItem must know of a row.
func itemNote(r *row) (n note) {
	n.clearsPrice = r.get(price).value == Clear
	n.keepsPrice = r.get(price).value == "" && r.fills(priceElement)
	n.keepsGroup = r.get(group).value == "" && r.fills(groupElement)
	n.clearsCurrency = r.get(currency).value == Clear
	return n
}
