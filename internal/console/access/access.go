// Package access decides who may use dimp over HTTP, and logs what they do.
package access

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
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

	errNoToken    = errors.New("this needs the token, as the header Authorization: Bearer TOKEN; dimp token prints it")
	errUnreadable = errors.New("the token could not be checked; the server's log says why")
)

// sharedPrefix starts the name under which a shared token acts.
const sharedPrefix = "the shared "

const (
	// An address may give wrongTokenBurst wrong tokens at once, and then one in each wrongTokenInterval.
	wrongTokenBurst    = 10
	wrongTokenInterval = 6 * time.Second
	// maxClients bounds the memory that counting them takes. Above it, all counts start again.
	maxClients = 10_000
)

// Gate checks requests against the tokens.
type Gate struct {
	// These are the shared tokens. ReadToken and SendToken may be "", and then there is none for that role.
	Token, ReadToken, SendToken string
	People                      *People
	Log                         *slog.Logger
	// Now is the clock.
	Now func() time.Time

	mutex       sync.Mutex
	wrongTokens map[client]*rate.Limiter

	sessionMutex    sync.Mutex
	unsavedSessions map[string]session // by digest
}

// caller is who has sent a request.
type caller struct {
	name string
	role Role
	// session is what SessionIn returns.
	session string
}

// client is whom a wrong token counts against. The sign-in form's are counted apart
// from a header's, so that a script with an old token does not lock people out.
type client struct {
	address string
	viaForm bool
}

type callerKey struct{}

// SessionIn returns a key that is the same for all requests of one session, or of one token that
// is sent in a header. It is no secret. It is "" if the request needed no token.
func SessionIn(ctx context.Context) string {
	who, _ := ctx.Value(callerKey{}).(caller)
	return who.session
}

// RoleIn returns the role of the request that ctx is from.
func RoleIn(ctx context.Context) Role {
	who, _ := ctx.Value(callerKey{}).(caller)
	return who.role
}

// holderOf returns whose token has a digest. It does not use the database, so it works while that is down.
func (g *Gate) holderOf(digest string) (_ caller, found bool, _ error) {
	for role, token := range map[Role]string{Operator: g.Token, Reader: g.ReadToken, Sender: g.SendToken} {
		if token != "" && subtle.ConstantTimeCompare([]byte(digest), []byte(digestOf(token))) == 1 {
			// Somebody chose this token, so it might be guessed from its digest.
			return caller{name: sharedPrefix + string(role) + " token", role: role, session: string(role)}, true, nil
		}
	}
	person, found, err := g.People.tokens.read(digest)
	if err != nil {
		g.Log.Error("a token could not be read", "error", err)
		return caller{}, false, errUnreadable
	}
	return caller{name: person.Name, role: person.Role, session: digest}, found, nil
}

// checkToken returns whose a token is. It refuses every token from a client that has given too many wrong ones.
func (g *Gate) checkToken(from client, token string) (caller, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if limiter := g.wrongTokens[from]; limiter != nil && limiter.Tokens() < 1 {
		return caller{}, ErrTooMany
	}
	who, found, err := g.holderOf(digestOf(token))
	if found {
		return who, nil
	}
	g.countWrongToken(from)
	g.Log.Warn("wrong token", "address", from.address)
	return caller{}, cmp.Or(err, ErrWrongToken)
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

// authenticate finds who has sent a request from its Authorization header, or else from its cookie.
func (g *Gate) authenticate(r *http.Request) (caller, error) {
	from := client{address: address(r)}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		return g.checkToken(from, strings.TrimSpace(token))
	}
	if _, password, basic := r.BasicAuth(); basic { // BDI's clients send the token so
		return g.checkToken(from, password)
	}
	return g.sessionCaller(r)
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
		who, err := g.authenticate(r)
		if err != nil {
			refuseUnauthenticated(w, r, err)
			return
		}
		denial := denialOf(who.role, r)
		// Downloading rejects changes nothing, but is logged because they may hold personal data.
		if !onlyReads(r) || strings.HasSuffix(r.URL.Path, "/rejects") {
			g.Log.Info("action", "person", who.name, "role", who.role, "address", address(r),
				"method", r.Method, "path", r.URL.Path, "allowed", denial == "")
		}
		if denial != "" {
			refuse(w, http.StatusForbidden, denial)
			return
		}
		ctx := context.WithValue(audit.By(r.Context(), who.name), callerKey{}, who)
		next.ServeHTTP(w, r.WithContext(ctx))
	})
	return http.NewCrossOriginProtection().Handler(guarded)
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
	case errors.Is(err, errUnreadable):
		refuse(w, http.StatusInternalServerError, err.Error())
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
