package alarm

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestEachFormatOnAStandIn(t *testing.T) {
	type run struct{ Text string }
	var got struct {
		Text, Kind, Type string
		Attachments      []struct {
			ContentType string
			Content     struct {
				Type string
				Body []struct{ Inlines []run }
			}
		}
	}
	var fields map[string]json.RawMessage
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		clear(fields)
		if json.Unmarshal(body, &got) != nil || json.Unmarshal(body, &fields) != nil || r.URL.Path == "/"+googleChat && len(fields) > 1 {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer webhook.Close()
	const message = `"<users/all>".zip is held`
	post := func(service, format string) error {
		bell := Bell{Webhook: webhook.URL + "/" + service, Format: format}
		return bell.post(t.Context(), Alarm{Kind: "held", Message: message})
	}
	if err := post("any", ""); err != nil || got.Kind != "held" {
		t.Error(got, err)
	}
	if post(googleChat, "json") == nil {
		t.Error("the stand-in for Google Chat takes fields that it does not know")
	}
	if err := post(googleChat, googleChat); err != nil || !strings.Contains(got.Text, "is held") || strings.Contains(got.Text, "<") {
		t.Error(got, err)
	}
	if err := post(teams, teams); err != nil || got.Type != "message" {
		t.Fatal(got, err)
	}
	card := got.Attachments[0]
	if card.ContentType != "application/vnd.microsoft.card.adaptive" || !strings.HasSuffix(card.Content.Body[0].Inlines[0].Text, message) {
		t.Error(card)
	}
}
