package web

import (
	"bytes"
	"html"
	"net/http"
	"net/url"
	"regexp"
)

// A refresh would close a <details> that a person has opened, and lose what they have typed.
// The pages have no script that could put it off. So on a page that refreshes, each <details>
// becomes a link to the same page, with that one open and no refresh.

// openParameter has the summary of the <details> to show open.
const openParameter = "open"

var details = regexp.MustCompile(`(?s)<details([^>]*)>\s*<summary[^>]*>([^<]*)</summary>.*?</details>`)

// linkToForms replaces each <details> of a page with a link that opens it.
func linkToForms(page []byte, r *http.Request) []byte {
	return details.ReplaceAllFunc(page, func(element []byte) []byte {
		parts := details.FindSubmatch(element)
		attributes, summary := string(parts[1]), string(parts[2])
		query := r.URL.Query()
		query.Set(openParameter, summary)
		address := html.EscapeString("?" + query.Encode())
		return []byte(`<span` + attributes + `><a class="button second" href="` + address + `">` + summary + `</a></span>`)
	})
}

// openForm opens the <details> that has a summary.
func openForm(page []byte, summary string) []byte {
	return details.ReplaceAllFunc(page, func(element []byte) []byte {
		if string(details.FindSubmatch(element)[2]) != summary {
			return element
		}
		return bytes.Replace(element, []byte("<details"), []byte("<details open"), 1)
	})
}

// addressWithoutOpenForm returns a request's address as it was before a form was opened.
func addressWithoutOpenForm(r *http.Request) string {
	query := r.URL.Query()
	query.Del(openParameter)
	address := url.URL{Path: r.URL.Path, RawQuery: query.Encode()}
	return address.String()
}
