package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"path"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/console/service"
	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/sheetexport"
)

type correctionRequest struct {
	ID    string `path:"id" doc:"An item's ID, or a barcode"`
	Store string `query:"store"`
	Price string `query:"price" required:"true"`
}

var (
	sheetTypes = map[string]dto.Type{"items": dto.ItemType, "prices": dto.PricingType}
	mediaTypes = map[string]string{
		".csv":  "text/csv; charset=utf-8",
		".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	}
)

func (c *Console) declareSheets() {
	c.site.Page("POST /item/price", c.correctPrice)
	web.Route(c.site, "POST /items/{id}/price", "Give an item a price from now on, as an import",
		func(ctx context.Context, in *correctionRequest) (*dimp.Result, error) {
			task, err := c.CorrectPrice(ctx, in.ID, in.Store, in.Price)
			if err != nil {
				return nil, err
			}
			outcome, err := outcomeOf(ctx, task)
			return outcome.Result, err
		})
	c.site.PlainRoute(c.sheetOperation("GET /templates/{name}", "An empty sheet"), c.sendTemplate)
	c.site.PlainRoute(c.sheetOperation("GET /sheets/{name}", "The store's items or prices as a sheet"), c.sendSheet)
}

func (c *Console) correctPrice(w http.ResponseWriter, r *http.Request) error {
	task, err := c.CorrectPrice(r.Context(), r.FormValue("id"), r.FormValue("store"), r.FormValue("price"))
	if err != nil {
		return err
	}
	return web.SeeOther(w, r, "/tasks/"+task.ID)
}

func (c *Console) sheetOperation(pattern, summary string) huma.Operation {
	operation := c.site.Operation(pattern, summary)
	operation.Parameters = []*huma.Param{{
		Name: "name", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString},
		Description: "items.csv, items.xlsx, prices.csv or prices.xlsx",
	}}
	operation.Responses = map[string]*huma.Response{
		"200": {Description: summary, Content: map[string]*huma.MediaType{"text/csv": {}, mediaTypes[".xlsx"]: {}}},
	}
	return operation
}

// startSheet reads which sheet is wanted, and has a browser save the answer.
func (c *Console) startSheet(w http.ResponseWriter, r *http.Request) (sheetexport.Request, error) {
	name := r.PathValue("name")
	typ, mediaType := sheetTypes[strings.TrimSuffix(name, path.Ext(name))], mediaTypes[path.Ext(name)]
	if typ == "" || mediaType == "" {
		return sheetexport.Request{}, fmt.Errorf("%w: the sheets are items and prices, each as .csv or .xlsx", service.ErrNotFound)
	}
	setAttachment(w, mediaType, name)
	return sheetexport.Request{Name: name, Type: typ, Locale: cmp.Or(c.Options.Locale, dimp.DefaultLocale), Zone: c.Zone}, nil
}

func (c *Console) sendTemplate(w http.ResponseWriter, r *http.Request) error {
	request, err := c.startSheet(w, r)
	if err != nil {
		return err
	}
	return sheetexport.Template(w, request)
}

func (c *Console) sendSheet(w http.ResponseWriter, r *http.Request) error {
	request, err := c.startSheet(w, r)
	if err != nil {
		return err
	}
	if _, err := sheetexport.Write(r.Context(), c.Pool, w, request); err != nil {
		c.statusOf(err)             // only to log it, since the status may have been sent
		panic(http.ErrAbortHandler) // so that half a sheet does not pass for a whole one
	}
	return nil
}
