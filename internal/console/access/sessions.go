package access

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	cookieName      = "dimp_session"
	sessionLifetime = 12 * time.Hour
	// maxSessions is how many one token can have. A further sign-in ends the oldest.
	maxSessions = 100
)

// session is one sign-in. Its cookie is a random secret, under whose digest it is kept.
type session struct {
	// TokenDigest is that of the token that was given. The session ends when that token does.
	TokenDigest string    `json:"token_digest"`
	Ends        time.Time `json:"ends"`
}

// SignIn starts a session and sets its cookie, if the token is right.
func (g *Gate) SignIn(w http.ResponseWriter, r *http.Request, token string) error {
	token = strings.TrimSpace(token)
	who, err := g.checkToken(client{address: address(r), viaForm: true}, token)
	if err != nil {
		return err
	}
	if who.role == Sender {
		return ErrWrongToken
	}
	// The browser is about to forget its old cookie, and could never sign that out.
	if err := g.endSessionOf(r); err != nil {
		g.Log.Warn("an earlier session could not be ended", "error", err)
	}
	secret := rand.Text()
	g.keepSession(digestOf(secret), session{TokenDigest: digestOf(token), Ends: g.Now().Add(sessionLifetime)})
	g.PruneSessions()
	setCookie(w, r, secret, int(sessionLifetime.Seconds()))
	g.Log.Info("signed in", "person", who.name, "role", who.role, "address", address(r))
	return nil
}

// SignOut ends a request's session, and takes the cookie away.
func (g *Gate) SignOut(w http.ResponseWriter, r *http.Request) error {
	if err := g.endSessionOf(r); err != nil {
		return fmt.Errorf("you are still signed in: %w", err)
	}
	setCookie(w, r, "", -1)
	return nil
}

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

// sessionCaller returns who is signed in with a request's cookie, or errNoToken.
func (g *Gate) sessionCaller(r *http.Request) (caller, error) {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return caller{}, errNoToken
	}
	digest := digestOf(cookie.Value)
	s, found, err := g.findSession(digest)
	if err != nil {
		g.Log.Warn("a session could not be read", "error", err) // signing in again mends it
	}
	if !found || !g.Now().Before(s.Ends) {
		return caller{}, errNoToken
	}
	who, found, err := g.holderOf(s.TokenDigest)
	if err != nil {
		return caller{}, err
	}
	if !found {
		return caller{}, errNoToken
	}
	who.session = digest
	return who, nil
}

func (g *Gate) savedSessions() folder[session] {
	return folder[session]{dataDir: g.People.tokens.dataDir, name: "sessions"}
}

// keepSession falls back on memory, since a full disk must not lock out those who come to see what is wrong.
func (g *Gate) keepSession(digest string, s session) {
	err := g.savedSessions().write(digest, s)
	if err == nil {
		return
	}
	g.Log.Warn("a session could not be saved, and will end when dimp stops", "error", err)
	g.sessionMutex.Lock()
	defer g.sessionMutex.Unlock()
	if g.unsavedSessions == nil {
		g.unsavedSessions = map[string]session{}
	}
	g.unsavedSessions[digest] = s
}

func (g *Gate) findSession(digest string) (_ session, found bool, _ error) {
	g.sessionMutex.Lock()
	s, found := g.unsavedSessions[digest]
	g.sessionMutex.Unlock()
	if found {
		return s, true, nil
	}
	return g.savedSessions().read(digest)
}

func (g *Gate) endSessionOf(r *http.Request) error {
	cookie, err := r.Cookie(cookieName)
	if err != nil {
		return nil // there is no session
	}
	return g.endSession(digestOf(cookie.Value))
}

func (g *Gate) endSession(digest string) error {
	g.sessionMutex.Lock()
	delete(g.unsavedSessions, digest)
	g.sessionMutex.Unlock()
	if _, saved, _ := g.savedSessions().read(digest); !saved { // what cannot be read lets nobody in
		return nil
	}
	return g.savedSessions().remove(digest)
}

// PruneSessions removes the sessions that have ended. Call it at the server's start, so
// that setting a shared token back to an earlier value does not revive that value's sessions.
func (g *Gate) PruneSessions() {
	sessions, err := g.savedSessions().readAll()
	if err != nil {
		g.Log.Warn("a session could not be read", "error", err)
	}
	g.sessionMutex.Lock()
	maps.Copy(sessions, g.unsavedSessions)
	g.sessionMutex.Unlock()

	newestFirst := slices.SortedFunc(maps.Keys(sessions), func(a, b string) int { return sessions[b].Ends.Compare(sessions[a].Ends) })
	countByToken := map[string]int{}
	for _, digest := range newestFirst {
		s := sessions[digest]
		countByToken[s.TokenDigest]++
		_, tokenStands, _ := g.holderOf(s.TokenDigest) // a token that cannot be read does not stand
		if tokenStands && g.Now().Before(s.Ends) && countByToken[s.TokenDigest] <= maxSessions {
			continue
		}
		if err := g.endSession(digest); err != nil {
			g.Log.Warn("an old session could not be removed", "error", err)
		}
	}
}
