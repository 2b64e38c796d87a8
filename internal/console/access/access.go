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

	"github.com/dimp/dimp/internal/audit"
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
	cookieName      = "dimp_session"
	sessionLifetime = 12 * time.Hour

	// An address may give wrongTokenBurst wrong tokens at once, and then one in each wrongTokenInterval.
	wrongTokenBurst    = 10
	wrongTokenInterval = 6 * time.Second
	// maxClients bounds the memory that counting them takes. Above it, all counts start again.
	maxClients = 10_000
)

// Gate checks requests against the tokens. ReadToken and SendToken may be "", and then nobody has that role.
type Gate struct {
	Token, ReadToken, SendToken string
	Log                         *slog.Logger
	// Now is the clock.
	Now func() time.Time

	mutex       sync.Mutex
	wrongTokens map[client]*rate.Limiter
}

// client is whom a wrong token counts against. The sign-in form's are counted apart
// from a header's, so that a script with an old token does not lock people out.
type client struct {
	address string
	viaForm bool
}

type (
	roleKey    struct{}
	sessionKey struct{}
)

// SessionIn returns a key that is the same for all requests of one session, or of one token that
// is sent in a header. It is no secret. It is "" if the request needed no token.
func SessionIn(ctx context.Context) string {
	key, _ := ctx.Value(sessionKey{}).(string)
	return key
}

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

// sameSecret compares digests, so that the time it takes reveals neither a secret's characters nor its length.
func sameSecret(a, b string) bool { return hmac.Equal([]byte(sign("", a)), []byte(sign("", b))) }

// checkToken returns a token's role. It refuses every token from a client that has given too many wrong ones.
func (g *Gate) checkToken(from client, token string) (Role, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if limiter := g.wrongTokens[from]; limiter != nil && limiter.Tokens() < 1 {
		return "", ErrTooMany
	}
	for role, right := range g.tokens() {
		if right != "" && sameSecret(token, right) {
			return role, nil
		}
	}
	g.countWrongToken(from)
	g.Log.Warn("wrong token", "address", from.address)
	return "", ErrWrongToken
}

func (g *Gate) countWrongToken(from client) {
	if g.wrongTokens == nil || len(g.wrongTokens) > maxClients {
		g.wrongTokens = map[client]*rate.Limiter{}
	}
	if g.wrongTokens[from] == nil {
		g.wrongTokens[from] = rate.NewLimiter(rate.Every(wrongTokenInterval), wrongTokenBurst)
	}
	g.wrongTokens[from].Allow()
}

func address(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr)
	return host
}

// SignIn sets the session's cookie if the token is right. The cookie is ROLE.EXPIRY.SIGNATURE,
// and is signed with the role's token, so changing that token ends its sessions.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, token string) error {
	role, err := g.checkToken(client{address: address(r), viaForm: true}, strings.TrimSpace(token))
	if err != nil {
		return err
	}
	if role == Sender {
		return ErrWrongToken
	}
	session := fmt.Sprintf("%s.%d", role, g.Now().Add(sessionLifetime).Unix())
	setCookie(w, r, session+"."+sign(g.tokens()[role], session), int(sessionLifetime.Seconds()))
	g.Log.Info("signed in", "role", role, "address", address(r))
	return nil
}

// SignOut takes the cookie away.
func SignOut(w http.ResponseWriter, r *http.Request) { setCookie(w, r, "", -1) }

func setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name:     cookieName,
		Value:    value,
		Path:     "/",
		MaxAge:   seconds,
		HttpOnly: true,
		Secure:   r.TLS != nil,
		SameSite: http.SameSiteStrictMode,
	})
}

// sessionRole returns the role in a request's cookie, if that is rightly signed and has not expired.
func (g *Gate) sessionRole(r *http.Request) (_ Role, valid bool) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return "", false
	}
	parts := strings.Split(cookie.Value, ".")
	if len(parts) != 3 {
		return "", false
	}
	name, expiry, signature := parts[0], parts[1], parts[2]
	key := g.tokens()[Role(name)]
	until, _ := strconv.ParseInt(expiry, 10, 64) // what is no number has expired
	if key == "" || g.Now().Unix() >= until || !sameSecret(signature, sign(key, name+"."+expiry)) {
		return "", false
	}
	return Role(name), true
}

// authenticate finds a request's role from its Authorization header, or else from its cookie.
func (g *Gate) authenticate(r *http.Request) (Role, error) {
	from := client{address: address(r)}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return g.checkToken(from, strings.TrimSpace(token))
	}
	if _, password, basic := r.BasicAuth(); basic { // BDI's clients send the token so
		return g.checkToken(from, password)
	}
	if role, valid := g.sessionRole(r); valid {
		return role, nil
	}
	return "", errors.New("this needs the token, as the header Authorization: Bearer TOKEN; dimp token prints it")
}

// Guard passes on to next only the requests that their token allows, and those for the
// sign-in page and /healthz. It refuses changes that another site has a browser send.
func (g *Gate) Guard(next http.Handler) http.Handler {
	guarded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if r.URL.Path == SignInPath || r.URL.Path == "/healthz" {
			next.ServeHTTP(w, r.WithContext(audit.By(r.Context(), ""))) // nobody, rather than the user who runs the server
			return
		}
		role, err := g.authenticate(r)
		if err != nil {
			refuseUnauthenticated(w, r, err)
			return
		}
		denial := denialOf(role, r)
		// Downloading rejects changes nothing, but is logged because they may hold personal data.
		if !onlyReads(r) || strings.HasSuffix(r.URL.Path, "/rejects") {
			g.Log.Info("action", "role", role, "address", address(r), "method", r.Method, "path", r.URL.Path, "allowed", denial == "")
		}
		if denial != "" {
			refuse(w, http.StatusForbidden, denial)
			return
		}
		ctx := audit.By(r.Context(), fmt.Sprintf("the shared %s token", role))
		ctx = context.WithValue(ctx, roleKey{}, role)
		ctx = context.WithValue(ctx, sessionKey{}, sessionOf(r, role))
		next.ServeHTTP(w, r.WithContext(ctx))
	})
	return http.NewCrossOriginProtection().Handler(guarded)
}

func sessionOf(r *http.Request, role Role) string {
	if cookie, err := r.Cookie(cookieName); err == nil {
		return sign("", cookie.Value)
	}
	return string(role)
}

func onlyReads(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// denialOf says why a role may not make a request, or returns "" if it may.
func denialOf(role Role, r *http.Request) string {
	if role == Sender {
		if strings.HasPrefix(r.URL.Path, "/bdi/") {
			return ""
		}
		return "this token can only send data sets"
	}
	if role == Operator || onlyReads(r) || r.URL.Path == "/sign-out" {
		return ""
	}
	return "this token can only read"
}

// refuseUnauthenticated sends a browser to the sign-in page, and tells a program what is wrong.
func refuseUnauthenticated(w http.ResponseWriter, r *http.Request, err error) {
	wantsPage := strings.Contains(r.Header.Get("Accept"), "text/html") && !strings.HasPrefix(r.URL.Path, "/api/")
	switch {
	case errors.Is(err, ErrTooMany):
		w.Header().Set("Retry-After", "60")
		refuse(w, http.StatusTooManyRequests, err.Error())
	case wantsPage:
		target := SignInPath
		if onlyReads(r) && r.URL.Path != "/" {
			target += "?next=" + url.QueryEscape(r.URL.RequestURI())
		}
		http.Redirect(w, r, target, http.StatusSeeOther)
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		refuse(w, http.StatusUnauthorized, err.Error())
	}
}

func refuse(w http.ResponseWriter, status int, detail string) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"title":%q,"status":%d,"detail":%q}`+"\n", http.StatusText(status), status, detail)
}
