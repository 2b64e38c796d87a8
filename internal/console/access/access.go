// Package access decides who may use dimp over HTTP, and logs what they do.
package access

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Role is what a token allows.
type Role string

// The roles.
const (
	Operator Role = "operator"
	Reader   Role = "reader"
	// Sender can only send BDI data sets.
	Sender Role = "sender"
)

// SignInPath is the one page that needs no token.
const SignInPath = "/sign-in"

// Why a token was not taken.
var (
	ErrWrongToken = errors.New("that is not the token")
	ErrTooMany    = errors.New("there have been too many wrong tokens; try again in a minute")
)

const (
	cookieName = "dimp_session"
	sessionFor = 12 * time.Hour
	// An address may give this many wrong tokens at once, and then one each wrongEvery.
	wrongAtOnce, wrongEvery = 10, 6 * time.Second
	mostAddresses           = 10_000
)

// Gate holds the tokens. All but Token may be "".
type Gate struct {
	Token, ReadToken, SendToken string
	Log                         *slog.Logger

	mutex sync.Mutex
	wrong map[string]*rate.Limiter
}

type roleKey struct{}

// RoleIn returns the role of the request that ctx is from.
func RoleIn(ctx context.Context) Role {
	role, _ := ctx.Value(roleKey{}).(Role)
	return role
}

func (g *Gate) tokens() map[Role]string {
	return map[Role]string{Operator: g.Token, Reader: g.ReadToken, Sender: g.SendToken}
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// check counts the form's and the header's wrong tokens apart, so that a script
// with an old token does not lock people out.
func (g *Gate) check(r *http.Request, way, token string) (Role, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	from := way + address(r)
	if limit := g.wrong[from]; limit != nil && limit.Tokens() < 1 {
		return "", ErrTooMany
	}
	for role, right := range g.tokens() {
		if right != "" && hmac.Equal([]byte(sign("", token)), []byte(sign("", right))) {
			return role, nil
		}
	}
	if g.wrong == nil || len(g.wrong) > mostAddresses {
		g.wrong = map[string]*rate.Limiter{}
	}
	if g.wrong[from] == nil {
		g.wrong[from] = rate.NewLimiter(rate.Every(wrongEvery), wrongAtOnce)
	}
	g.wrong[from].Allow()
	g.Log.Warn("wrong token", "address", address(r))
	return "", ErrWrongToken
}

func address(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// SignIn sets the cookie if the token is right. The cookie is signed with the
// token, so changing that ends every session.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, token string) error {
	role, err := g.check(r, "form ", strings.TrimSpace(token))
	if role == Sender {
		err = ErrWrongToken
	} else if err == nil {
		session := fmt.Sprintf("%s.%d", role, time.Now().Add(sessionFor).Unix())
		setCookie(w, r, session+"."+sign(g.tokens()[role], session), int(sessionFor.Seconds()))
		g.Log.Info("signed in", "role", role, "address", address(r))
	}
	return err
}

// SignOut takes the cookie away.
func SignOut(w http.ResponseWriter, r *http.Request) { setCookie(w, r, "", -1) }

func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: value, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: r.TLS != nil, SameSite: http.SameSiteStrictMode})
}

func (g *Gate) roleOf(r *http.Request) (Role, error) {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return g.check(r, "header ", strings.TrimSpace(token))
	}
	if _, token, basic := r.BasicAuth(); basic { // as BDI's clients do
		return g.check(r, "header ", token)
	}
	if cookie, err := r.Cookie(cookieName); err == nil {
		if parts := strings.Split(cookie.Value, "."); len(parts) == 3 {
			role := Role(parts[0])
			until, _ := strconv.ParseInt(parts[1], 10, 64)
			if key := g.tokens()[role]; key != "" && time.Now().Unix() < until && hmac.Equal([]byte(parts[2]), []byte(sign(key, parts[0]+"."+parts[1]))) {
				return role, nil
			}
		}
	}
	return "", errors.New("this needs the token, as the header Authorization: Bearer TOKEN; dimp token prints it")
}

// Guard lets through to next only what a token allows, besides the sign-in page
// and /healthz. It refuses what another site has a browser send.
func (g *Gate) Guard(next http.Handler) http.Handler {
	return http.NewCrossOriginProtection().Handler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path == SignInPath || r.URL.Path == "/healthz" {
			next.ServeHTTP(w, r)
			return
		}
		role, err := g.roleOf(r)
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case errors.Is(err, ErrTooMany):
			w.Header().Set("Retry-After", "60")
			refuse(w, http.StatusTooManyRequests, err.Error())
			return
		case err != nil && strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/api/"):
			back := ""
			if reads && r.URL.Path != "/" {
				back = "?next=" + url.QueryEscape(r.URL.RequestURI())
			}
			http.Redirect(w, r, SignInPath+back, http.StatusSeeOther)
			return
		case err != nil:
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, err.Error())
			return
		}
		allowed := reads || role == Operator || r.URL.Path == "/sign-out"
		denial := "this token can only read"
		if role == Sender {
			allowed, denial = strings.HasPrefix(r.URL.Path, "/bdi/"), "this token can only send data sets"
		}
		if !reads || strings.HasSuffix(r.URL.Path, "/rejects") {
			g.Log.Info("action", "role", role, "address", address(r), "method", r.Method, "path", r.URL.Path, "allowed", allowed)
		}
		if !allowed {
			refuse(w, http.StatusForbidden, denial)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), roleKey{}, role)))
	}))
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"title":%q,"status":%d,"detail":%q}`+"\n", http.StatusText(status), status, detail)
}
