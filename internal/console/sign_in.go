package console

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/dimp/dimp/internal/console/access"
	"github.com/dimp/dimp/internal/console/web"
)

func (c *Console) declareSignIn() {
	c.site.Page("GET "+access.SignInPath, c.signIn)
	c.site.Page("POST "+access.SignInPath, c.signIn)
	c.site.Page("POST /sign-out", c.signOut)
}

type signInForm struct {
	// Next is the page to go on to.
	Next    string
	Problem string
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	form := signInForm{Next: "/"}
	if next := r.FormValue("next"); isOwnPage(next) {
		form.Next = next
	}
	if r.Method != http.MethodPost {
		return c.views.Render(w, r, "sign_in", web.Frame{Title: "Sign in", Data: form})
	}
	if err := c.gate.SignIn(w, r, r.PostFormValue("token")); err != nil {
		form.Problem = err.Error()
		return c.views.Render(w, r, "sign_in", web.Frame{Title: "Sign in", Status: c.statusOf(err), Data: form})
	}
	return web.SeeOther(w, r, form.Next)
}

// isOwnPage reports whether a browser that is sent to an address stays on this
// server. Browsers take a backslash for a slash.
func isOwnPage(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host != "" {
		return false
	}
	return strings.HasPrefix(address, "/") && !strings.HasPrefix(address, "//") && !strings.Contains(address, `\`)
}

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) error {
	if err := c.gate.SignOut(w, r); err != nil {
		return err
	}
	return web.SeeOther(w, r, access.SignInPath)
}
