package rtlog

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/dimp/dimp/xsd"
)

// word makes the spellings of a status or a type the same: "dtv:Post_Voided" becomes "postvoided".
func word(text string) string {
	withoutPrefix := text[strings.LastIndex(text, ":")+1:]
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, withoutPrefix)
}

func startsWithAny(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// readStatus finds whether a transaction took place, and whether it takes another back.
// It reports whether its lines are to be read. body has those lines, and may be e itself.
func (t *transaction) readStatus(e, body element) (counts bool) {
	status := word(body.attribute("TransactionStatus"))
	if status == "" {
		status = word(e.attribute("TransactionStatus"))
	}
	isFlagged := func(names ...string) bool { return e.flag(names...) || body.flag(names...) }
	isVoid := startsWithAny(status, "postvoid", "void")
	link, reason := t.findLink(e)
	linkSaysVoid := startsWithAny(reason, "postvoid") || isVoidReason(reason) && !body.child("LineItem").exists()
	switch {
	case isFlagged("TrainingModeFlag"):
		t.Kind = kindTraining
	case isFlagged("CancelFlag") || startsWithAny(status, "cancel", "fail", "abort", "abandon", "suspendeddeleted"):
		t.Kind = kindCancelled
	case link.exists() && (isVoid || linkSaysVoid):
		t.Kind = kindPostVoid // any lines only restate those of the sale
		t.readLink(link)
	case link.exists() && status == "replaced":
		t.readLink(link)
		return true
	case isVoid || status == "replaced" || isFlagged("VoidedFlag", "VoidFlag"): // it is the one that was taken back
		t.Kind = kindCancelled
	case strings.HasPrefix(status, "suspended") && status != "suspendedretrieved" || isFlagged("SuspendFlag"):
		t.Kind = kindSuspended
	default:
		return true
	}
	return false
}

func isVoidReason(reason string) bool { return startsWithAny(reason, "postvoid", "void") }

// findLink returns the link to another transaction that this one may take back, with its reason as a word.
// A link that gives such a reason comes before one that gives none. A return's link to its sale is neither.
func (t *transaction) findLink(e element) (found element, foundReason string) {
	found = element{nil, e.faults}
	links := e.children("TransactionLink")
	for _, child := range e.Children { // a vendor's own wrapper too
		links = append(links, element{child, e.faults}.children("TransactionLink")...)
	}
	for _, link := range links {
		reason := word(link.attribute("ReasonCode"))
		switch {
		case t.isLinkToItself(link):
		case isVoidReason(reason) || startsWithAny(reason, "correct", "replace"):
			return link, reason
		case reason == "" && !found.exists():
			found = link
		}
	}
	return found, ""
}

func (t *transaction) isLinkToItself(link element) bool {
	isOwn := func(name, own string) bool {
		stated := link.child(name).unmaskedText()
		isSameDay := name == "BusinessDayDate" && strings.HasPrefix(stated, own)
		return stated == "" || isSameDay || withoutLeadingZeros(stated) == withoutLeadingZeros(own)
	}
	return link.child("SequenceNumber").exists() &&
		isOwn("SequenceNumber", t.Number) && isOwn("WorkstationID", t.Register) && isOwn("BusinessDayDate", t.Date)
}

func (t *transaction) readLink(link element) {
	t.VoidsRegister = link.child("WorkstationID").unmaskedText()
	t.VoidsNumber = link.child("SequenceNumber").unmaskedText()
	if store := readStore(link); store != t.Store {
		t.VoidsStore = store
	}
	if t.VoidsNumber == "" {
		t.Unread = append(t.Unread, "TransactionLink")
	}
	day := link.child("BusinessDayDate")
	if day.text() == "" {
		return
	}
	t.VoidsDate = day.text()[:min(len(day.text()), len(time.DateOnly))]
	if date, err := time.Parse(time.DateOnly, t.VoidsDate); err != nil || date.Year() < 1 {
		day.fail("BusinessDayDate of TransactionLink is %s; it must be like 2026-06-30", xsd.Quote(day.text()))
	}
}
