package console_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/dimp/dimp/internal/links/fbdi"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestTheLinkToTheLedger(t *testing.T) {
	newSite(t).call("GET /links/fbdi", nil, http.StatusOK, "This link is off")

	source := t.TempDir()
	must(t, os.WriteFile(filepath.Join(source, "a.zip"), storetest.Zip(storetest.Files{"a.csv": ""}), 0o600))
	must(t, os.WriteFile(filepath.Join(source, "a.trg"), nil, 0o600))
	s := newSite(t, "--fbdi-source", source, "--fbdi-out", t.TempDir())
	_, err := linkOf[*fbdi.Link](s).Generate(t.Context())
	must(t, err)
	s.call("GET /links/fbdi", nil, http.StatusOK, "a.csv: it has no lines")
	s.call("GET /api/v1/fbdi", nil, http.StatusOK, `"on":true`, `"status":"failed"`)
}
