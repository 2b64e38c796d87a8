package console

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
)

func (c *Console) declareDownloads() {
	rejects := c.download("rejects", "The bundle of the records that were not applied, or the sheet of such rows", "application/zip")
	c.site.PlainRoute(rejects, c.sendRejects)

	prices := c.download("price-changes.csv", "All price changes, for shelf labels", "text/csv")
	prices.Parameters = append(prices.Parameters, plainParameter())
	c.site.PlainRoute(prices, c.sendPriceChanges)
}

func plainParameter() *huma.Param {
	return &huma.Param{
		Name:        "plain",
		In:          "query",
		Description: "Do not mark cells as text for a spreadsheet",
		Schema:      &huma.Schema{Type: huma.TypeBoolean},
	}
}

// csvOperation describes the route of a CSV file, which takes some texts in its query.
func (c *Console) csvOperation(pattern, id, summary string, parameters ...string) huma.Operation {
	download := c.site.Operation(pattern, summary)
	download.OperationID = id
	for _, name := range parameters {
		download.Parameters = append(download.Parameters, &huma.Param{Name: name, In: "query", Schema: &huma.Schema{Type: huma.TypeString}})
	}
	download.Parameters = append(download.Parameters, plainParameter())
	download.Responses = map[string]*huma.Response{
		"200": {Description: summary, Content: map[string]*huma.MediaType{"text/csv": {}}},
	}
	return download
}

// download describes the route of a file that belongs to an import.
func (c *Console) download(name, summary, mediaType string) huma.Operation {
	operation := c.site.Operation("GET /imports/{id}/"+name, summary)
	operation.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger}}}
	operation.Responses = map[string]*huma.Response{
		"200": {Description: summary, Content: map[string]*huma.MediaType{mediaType: {}}},
	}
	return operation
}

// setAttachment has a browser save the answer under a name.
func setAttachment(w http.ResponseWriter, mediaType, name string) {
	w.Header().Set("Content-Type", mediaType)
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}

// mayHaveRejects reports whether the caller may download an import's rejects. A
// reader may not if they hold passwords or customers' details.
func mayHaveRejects(ctx context.Context, result *dimp.Result) bool {
	if access.RoleIn(ctx) == access.Operator {
		return true
	}
	return !slices.ContainsFunc(result.Files, func(f *dimp.File) bool { return service.IsPersonal(f) && f.Rejected+f.RolledBack > 0 })
}

func (c *Console) sendRejects(w http.ResponseWriter, r *http.Request) error {
	result, err := c.importIn(r)
	if err != nil {
		return err
	}
	if !mayHaveRejects(r.Context(), result) {
		return fmt.Errorf("%w: the rejects hold personal data, and this token can only read", service.ErrForbidden)
	}
	file, err := os.Open(result.Rejects)
	if err != nil {
		return fmt.Errorf("%w: import %d has no rejects, or they are past archive_retention; "+
			"a failed file has none, since nothing of it is applied", service.ErrNotFound, result.ID)
	}
	defer file.Close()
	setAttachment(w, cmp.Or(mediaTypes[filepath.Ext(result.Rejects)], "application/zip"), filepath.Base(result.Rejects))
	http.ServeContent(w, r, "", result.FinishedAt, file)
	return nil
}

func (c *Console) sendPriceChanges(w http.ResponseWriter, r *http.Request) error {
	result, err := c.importIn(r)
	if err != nil {
		return err
	}
	setAttachment(w, "text/csv; charset=utf-8", fmt.Sprintf("price-changes-%d.csv", result.ID))
	if err := c.WritePriceChanges(r.Context(), w, result, r.FormValue("plain") == "true"); err != nil {
		c.statusOf(err)             // only to log it, since the status has been sent
		panic(http.ErrAbortHandler) // so that half a list does not pass for a whole one
	}
	return nil
}
