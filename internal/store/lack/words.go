package lack

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize/english"

	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// describe returns an import's problem of one kind.
func describe(kind string, i *importlog.Import, shortfalls []shortfall) problems.Problem {
	p := problemAbout(kind, i)
	p.Extent = int64(len(shortfalls))
	lacking := whatIsLacking(shortfalls)
	switch kind {
	case problems.Held:
		p.Message = fmt.Sprintf("%s looks wrong, and is held as import %d, so the tills lack %s%s",
			i.Bundle, i.ID, lacking, whyHeld(i.HoldReason()))
		p.Advice = "discard it, or approve it if it is right"
		p.Command = fmt.Sprint("dimp approve ", i.ID)
		p.Reminds = true
	case problems.Waiting:
		p.Message = fmt.Sprintf("%s waits behind a held bundle, so the tills lack %s", title(i), lacking)
		p.Advice = "approve or discard the one that is held"
	case problems.Failed:
		p.Message = fmt.Sprintf("%s failed, so the tills lack %s%s", title(i), lacking, whyFailed(i, shortfalls))
		p.Advice = "have it sent again, or run it again once the cause is mended; the import lists its errors"
		p.Command = fmt.Sprint("dimp status ", i.ID)
	case problems.CutOff:
		p.Message = fmt.Sprintf("%s was cut off, so the tills lack %s", title(i), lacking)
		p.Advice = "import it again; the inbox does so by itself for a bundle that is still there"
	case problems.Partial:
		p.Message = fmt.Sprintf("%s had records rejected, so the tills lack %s", title(i), lackingRecords(shortfalls))
		p.Advice = "mend the rejects and import them, or have those records sent again; the import lists them"
		p.Command = fmt.Sprint("dimp status ", i.ID)
	case problems.Undone:
		if i.Status != importlog.Undone {
			lacking = fileNames(shortfalls)
			kind = "undone in part"
		}
		fallthrough
	default:
		p.Message = fmt.Sprintf("%s was %s, and nothing has come in place of %s", title(i), kind, lacking)
		p.Advice = "have head office send the right data"
	}
	return p
}

func describeGap(i *importlog.Import, batches, types []string) problems.Problem {
	p := problemAbout(problems.BatchGap, i)
	p.Extent = int64(len(batches))
	p.Message = fmt.Sprintf("%s %s never came before %s, so the tills may lack %s data",
		english.PluralWord(len(batches), "batch", "batches"), series(batches), title(i), series(types))
	p.Advice = "have head office send what is missing, or a Kill And Fill of that data"
	return p
}

func problemAbout(kind string, i *importlog.Import) problems.Problem {
	return problems.Problem{
		Kind:     kind,
		Subject:  Subject(i.ID),
		ImportID: i.ID,
		Page:     fmt.Sprint("/imports/", i.ID),
	}
}

func title(i *importlog.Import) string { return fmt.Sprintf("%s (import %d)", i.Bundle, i.ID) }

// whatIsLacking returns words such as "its Item and Pricing data".
func whatIsLacking(shortfalls []shortfall) string {
	var types []string
	for _, s := range shortfalls {
		if s.file == nil {
			return "all of it"
		}
		if typ := cmp.Or(s.file.Type, "unknown"); !slices.Contains(types, typ) {
			types = append(types, typ)
		}
	}
	return fmt.Sprintf("its %s data", series(types))
}

func fileNames(shortfalls []shortfall) string {
	var names []string
	for _, s := range shortfalls {
		names = append(names, s.file.Name)
	}
	return series(names)
}

// lackingRecords returns words such as "3 records of Item.xml".
func lackingRecords(shortfalls []shortfall) string {
	var parts []string
	for _, s := range shortfalls {
		count := cmp.Or(s.records, s.file.Rejected+s.file.RolledBack) // they may not have been listed
		parts = append(parts, english.Plural(count, "record", "")+" of "+s.file.Name)
	}
	return series(parts)
}

// whyHeld returns the end of a message. A guard quotes no record of a personal feed.
func whyHeld(f *importlog.File) string {
	return fmt.Sprintf(": %s: %s", f.Name, f.LastError().Text())
}

// whyFailed returns the end of a message, or "" if the log has no cause.
func whyFailed(i *importlog.Import, shortfalls []shortfall) string {
	for _, s := range shortfalls {
		if s.file == nil || s.file.Status != importlog.Failed || len(s.file.Errors) == 0 {
			continue
		}
		fault := s.file.LastError()
		place := ": " + s.file.Name
		if fault.Line > 0 {
			place += fmt.Sprint(", line ", fault.Line)
		}
		if dto.Type(s.file.Type).IsPersonal() {
			return place // the fault's text may quote a key
		}
		return place + ": " + fault.Text()
	}
	if len(i.Errors) > 0 {
		return ": " + i.Errors[0].Text()
	}
	return ""
}

// series returns "a, b and c". Of a long list it names the start, and counts the rest.
func series(words []string) string {
	const mostNamed = 9
	if len(words) > mostNamed+1 {
		words = append(words[:mostNamed:mostNamed], fmt.Sprint(len(words)-mostNamed, " more"))
	}
	return english.WordSeries(words, "and")
}
