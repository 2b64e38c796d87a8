package console

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"html/template"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/fleet"
	"github.com/dimp/dimp/internal/sheet"
	"github.com/dimp/dimp/internal/store/price"
)

var (
	//go:embed pages/*.html
	pageFiles embed.FS
	//go:embed style.css
	style string
)

// parseLayout reads the templates that all pages share, the links' too, and gives them their functions.
func parseLayout(zone *time.Location) *template.Template {
	funcs := template.FuncMap{
		"style":     func() template.CSS { return template.CSS(style) },
		"clock":     func(t time.Time) string { return t.In(zone).Format("2 Jan 2006, 15:04") },
		"day":       func(t time.Time) string { return t.In(zone).Format("2 Jan 2006") },
		"number":    func(n int) string { return humanize.Comma(int64(n)) },
		"bytes":     func(n int64) string { return humanize.Bytes(uint64(n)) },
		"lineWord":  sheet.LineWord,
		"words":     func(name string) string { return strings.ReplaceAll(name, "_", " ") },
		"method":    strings.NewReplacer("KillAndFill", "Kill And Fill", "Incremental", " Incremental").Replace,
		"outcomes":  fleet.InOrder,
		"describe":  price.Describe,
		"sentence":  sentence,
		"message":   messageText,
		"addressee": service.Addressee,
		"amount":    amount,
	}
	return template.Must(template.New("").Funcs(funcs).ParseFS(pageFiles, "pages/_*.html"))
}

func amount(cents *price.Cents) string {
	if cents == nil {
		return "none"
	}
	return cents.String()
}

// sentence gives a message a capital and a full stop. A first word that names a
// file, a setting or dimp keeps its spelling.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	firstWord, _, _ := strings.Cut(text, " ")
	if !strings.ContainsAny(firstWord, "._") && firstWord != "dimp" {
		letter, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(letter)) + text[size:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// securityPolicy lets a page use its own style sheet, and load or run nothing else.
func securityPolicy() string {
	digest := sha256.Sum256([]byte(style))
	return strings.Join([]string{
		"default-src 'none'",
		"img-src data:",
		"style-src 'sha256-" + base64.StdEncoding.EncodeToString(digest[:]) + "'",
		"form-action 'self'",
		"frame-ancestors 'none'",
		"base-uri 'none'",
	}, "; ")
}
