package console

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/paging"
	"github.com/dimp/dimp/internal/store/diff"
)

type (
	diffRequest struct {
		web.Paging
		Import int32  `query:"import" doc:"An import's ID"`
		Since  string `query:"since" doc:"In place of import: the earlier time"`
		Until  string `query:"until" doc:"The later time; by default now"`
		Type   string `query:"type" doc:"Only this import type, such as item"`
	}
	verifyRequest struct {
		web.Paging
		ID string `path:"id"`
	}
	// verification is how the store differs from an upload. Old values are the store's.
	verification struct {
		diff.DifferenceList
		Uncompared []string `json:"uncompared,omitempty" doc:"The files of types that the bundle does not fill"`
	}
)

const differencesPerPage = 100

func (c *Console) declareDifferences() {
	c.site.Page("GET /audit", c.showAudit)
	web.Route(c.site, "GET /diff", "The records that an import, or a span of time, added, changed and removed",
		func(ctx context.Context, in *diffRequest) (*diff.DifferenceList, error) {
			request := diff.Request{ImportID: in.Import, Since: in.Since, Until: in.Until, Type: in.Type}
			return maskedFor(ctx, c.Differences(ctx, request)).Page(in.Page())
		})
	diffCSV := c.csvOperation("GET /diff.csv", "get-diff-csv", differencesAsCSV, "import", "since", "until", "type")
	c.site.PlainRoute(diffCSV, c.sendDiff)

	c.site.Page("GET /uploads/{id}/verify", c.whileUploadWaits(c.showVerification))
	web.Route(c.site, "GET /uploads/{id}/verify", "The records in which the store differs from an upload's Kill And Fill files",
		func(ctx context.Context, in *verifyRequest) (*verification, error) {
			upload, err := c.Upload(in.ID)
			if err != nil {
				return nil, err
			}
			return c.verify(ctx, upload, in.Page())
		})
	download := c.csvOperation("GET /uploads/{id}/verify.csv", "get-upload-verify-csv", differencesAsCSV)
	download.Parameters = append(download.Parameters,
		&huma.Param{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
	c.site.PlainRoute(download, c.sendVerification)
}

const differencesAsCSV = "All those differences, as CSV"

// maskedFor hides customers and staff from all but operators.
func maskedFor(ctx context.Context, source diff.Source) diff.Source {
	if access.RoleIn(ctx) == access.Operator {
		return source
	}
	return source.WithoutPersonalData()
}

func diffRequestIn(r *http.Request) (diff.Request, error) {
	request := diff.Request{Since: r.FormValue("since"), Until: r.FormValue("until"), Type: r.FormValue("type")}
	if r.FormValue("import") == "" {
		return request, nil
	}
	id, err := strconv.ParseInt(r.FormValue("import"), 10, 32)
	if err != nil {
		return request, fmt.Errorf("import %q: %w", r.FormValue("import"), service.ErrNotFound)
	}
	request.ImportID = int32(id)
	return request, nil
}

// differencesSection is a page of differences, as the template "differences" shows it.
type differencesSection struct {
	*diff.DifferenceList
	Pager *web.Pager
	// OfBundle is set if the store is compared with a bundle, and not with its own past.
	OfBundle bool
	// Download is the address of the CSV.
	Download string
}

type auditPage struct {
	diff.Request
	Types   []string
	Uploads []service.Upload
	// Answer is nil until something is asked.
	Answer *differencesSection
}

func (c *Console) showAudit(w http.ResponseWriter, r *http.Request) error {
	request, err := diffRequestIn(r)
	if err != nil {
		return err
	}
	page := auditPage{Request: request, Types: diff.Types(), Uploads: c.Uploads()}
	if request != (diff.Request{}) {
		pager := web.NewPager(r, "page", differencesPerPage)
		list, err := maskedFor(r.Context(), c.Differences(r.Context(), request)).Page(pager.Page)
		if err != nil {
			return err
		}
		pager.SetTotal(list.Total)
		query := url.Values{"import": {r.FormValue("import")}, "since": {request.Since}, "until": {request.Until}, "type": {request.Type}}
		page.Answer = &differencesSection{DifferenceList: list, Pager: pager, Download: "/api/v1/diff.csv?" + query.Encode()}
	}
	return c.views.Render(w, r, "audit", web.Frame{Title: "Audit", Data: page})
}

func (c *Console) sendDiff(w http.ResponseWriter, r *http.Request) error {
	request, err := diffRequestIn(r)
	if err != nil {
		return err
	}
	return sendDifferences(w, r, "diff.csv", diff.OldAndNew, c.Differences(r.Context(), request))
}

func (c *Console) verify(ctx context.Context, u service.Upload, page paging.Page) (*verification, error) {
	var uncompared []string
	source := func(visit diff.Visitor) (err error) {
		uncompared, err = c.VerifyUpload(ctx, u, visit)
		return err
	}
	list, err := maskedFor(ctx, source).Page(page)
	if err != nil {
		return nil, err
	}
	return &verification{DifferenceList: *list, Uncompared: uncompared}, nil
}

type verifyPage struct {
	service.Upload
	Uncompared []string
	Answer     differencesSection
}

func (c *Console) showVerification(w http.ResponseWriter, r *http.Request, u service.Upload) error {
	pager := web.NewPager(r, "page", differencesPerPage)
	found, err := c.verify(r.Context(), u, pager.Page)
	if err != nil {
		return err
	}
	pager.SetTotal(found.Total)
	answer := differencesSection{
		DifferenceList: &found.DifferenceList, Pager: pager, OfBundle: true, Download: "/api/v1/uploads/" + u.ID + "/verify.csv",
	}
	page := verifyPage{Upload: u, Uncompared: found.Uncompared, Answer: answer}
	return c.views.Render(w, r, "verify", web.Frame{Title: "Verify " + u.Name, Data: page})
}

func (c *Console) sendVerification(w http.ResponseWriter, r *http.Request) error {
	upload, err := c.Upload(r.PathValue("id"))
	if err != nil {
		return err
	}
	return sendDifferences(w, r, "verify.csv", diff.StoreAndBundle, func(visit diff.Visitor) error {
		_, err := c.VerifyUpload(r.Context(), upload, visit)
		return err
	})
}

func sendDifferences(w http.ResponseWriter, r *http.Request, name string, sides [2]string, source diff.Source) error {
	spool, err := diff.Spool(func(to io.Writer) error {
		_, err := maskedFor(r.Context(), source).WriteCSV(to, sides, r.FormValue("plain") == "true")
		return err
	})
	if err != nil {
		return err
	}
	defer spool.Close()
	setAttachment(w, "text/csv; charset=utf-8", name)
	if _, err := io.Copy(w, spool); err != nil {
		panic(http.ErrAbortHandler) // so that half a list does not pass for a whole one
	}
	return nil
}
