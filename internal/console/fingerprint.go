package console

import (
	"context"
	"net/http"

	"github.com/dimp/dimp/internal/console/web"
	"github.com/dimp/dimp/internal/store/fingerprint"
)

func (c *Console) declareFingerprint() {
	c.site.Page("GET /audit/fingerprint", c.showFingerprint)
	web.Route(c.site, "GET /fingerprint", "A digest of each type's data, to compare stores by",
		func(ctx context.Context, _ *web.Nothing) (fingerprint.Report, error) {
			digests, err := fingerprint.Of(ctx, c.Pool)
			return fingerprint.Report{Fingerprints: digests}, err
		})
}

func (c *Console) showFingerprint(w http.ResponseWriter, r *http.Request) error {
	digests, err := fingerprint.Of(r.Context(), c.Pool)
	if err != nil {
		return err
	}
	return c.views.Render(w, r, "fingerprint", web.Frame{Title: "Fingerprint", Data: digests})
}
