package bdi

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/transfer"
)

// Config is the link's settings. Applications' names are in capitals.
type Config struct {
	Dir string
	// Token is one for senders.
	Token       string
	AppsInScope []string
	// Receivers has each application's URL.
	Receivers map[string]string
	// Jobs and flows with one of these in their names start disabled.
	DisabledJobs, DisabledFlows []string
	ImportItems                 bool
	Retention                   time.Duration

	// operatorToken is what dimp bdi send presents if there is no Token.
	operatorToken string
}

// DeclareSettings declares the bdi_ settings, and apps_in_scope.
func (l *Link) DeclareSettings(f *pflag.FlagSet) {
	f.Var(value.Path(&l.Dir), "bdi-dir", "`folder` with your own modules/ and flows/")
	f.StringVar(&l.Token, "bdi-token", "", "a `token` that can only send data sets here")
	f.Var(value.List(&l.AppsInScope, Self), "apps-in-scope", "the applications that flows send to; DIMP with no URL is this one")
	f.Var(receiverURLs{&l.Receivers}, "bdi-receivers", "their URLs, such as EXTERNAL=https://:TOKEN@host:8417")
	f.Var(value.List(&l.DisabledFlows, "_From_EXTERNAL"), "bdi-disabled-flows", "flows with one of these in their names start disabled")
	f.Var(value.List(&l.DisabledJobs, "ToExternalJob"), "bdi-disabled-jobs", "jobs with one of these in their names start disabled")
	f.BoolVar(&l.ImportItems, "bdi-import-items", false, "pass the items and prices that come by Item_Fnd on to the importer")
	f.Var(value.Duration(&l.Retention, 90*value.Day), "bdi-retention", "how long a finished data set is remembered; 0 is for ever")
	value.Secret(f, "bdi-token")
}

// CompleteSettings checks that each application in scope can be reached.
func (l *Link) CompleteSettings(shared links.SharedSettings) error {
	l.operatorToken = shared.Token
	for i, written := range l.AppsInScope {
		app := strings.ToUpper(written)
		if app != Self && l.Receivers[app] == "" {
			return fmt.Errorf("apps_in_scope has %s, which has no URL; add %[1]s=https://:TOKEN@host:8417 to bdi_receivers", written)
		}
		l.AppsInScope[i] = app
	}
	slices.Sort(l.AppsInScope)
	l.AppsInScope = slices.Compact(l.AppsInScope)
	return nil
}

// SenderToken returns the token with which other applications send data sets here.
func (l *Link) SenderToken() (token, setting string) { return l.Token, "bdi_token" }

// receiverURLs is the value of bdi_receivers. It is shown without the URLs' tokens.
type receiverURLs struct{ target *map[string]string }

func (receiverURLs) Type() string { return "pairs" }

func (r receiverURLs) String() string {
	var entries []string
	for _, app := range slices.Sorted(maps.Keys(*r.target)) {
		entries = append(entries, app+"="+transfer.Redact((*r.target)[app]))
	}
	return strings.Join(entries, ",")
}

var appNameForm = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)

func (r receiverURLs) Set(text string) error {
	urls := map[string]string{}
	for _, entry := range value.Words(text) {
		app, url, _ := strings.Cut(entry, "=")
		if !appNameForm.MatchString(app) || CheckURL(url) != nil {
			return errors.New("each entry must look like EXTERNAL=https://:TOKEN@host:8417")
		}
		urls[strings.ToUpper(app)] = url
	}
	*r.target = urls
	return nil
}
