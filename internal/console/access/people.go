package access

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dimp/dimp/internal/audit"
)

// Person is somebody with a token of their own.
type Person struct {
	Name    string    `json:"name"`
	Role    Role      `json:"role"`
	AddedAt time.Time `json:"added_at"`
	AddedBy string    `json:"added_by"`
}

// NewToken is a person with their token. The token is not kept, so it can be shown only once.
type NewToken struct {
	Person
	Token string `json:"token"`
}

// Why a token was not added or revoked.
var (
	ErrBadPerson = errors.New("no token was made")
	ErrNameTaken = errors.New("has a token already; revoke that first, or choose another name")
	ErrNoPerson  = errors.New("has no token")
)

// longestName is in characters.
const longestName = 60

// People are the tokens that belong to one person each. A change counts at once, in every process.
type People struct {
	tokens folder[Person]
	adding sync.Mutex // so that two requests cannot take one name
}

// PeopleIn returns the people of a data directory.
func PeopleIn(dataDir string) *People {
	return &People{tokens: folder[Person]{dataDir: dataDir, name: "people"}}
}

// List returns everybody, in the order of their names.
func (p *People) List() ([]Person, error) {
	byDigest, err := p.tokens.readAll()
	people := slices.AppendSeq([]Person{}, maps.Values(byDigest))
	slices.SortFunc(people, func(a, b Person) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) })
	return people, err
}

// Add makes a token for a person, on behalf of the context's.
func (p *People) Add(ctx context.Context, name string, role Role, now time.Time) (NewToken, error) {
	name = tidyName(name)
	if err := checkPerson(name, role); err != nil {
		return NewToken{}, fmt.Errorf("%w: %w", ErrBadPerson, err)
	}
	p.adding.Lock()
	defer p.adding.Unlock()
	people, err := p.List()
	if err != nil {
		return NewToken{}, err
	}
	if slices.ContainsFunc(people, func(other Person) bool { return strings.EqualFold(other.Name, name) }) {
		return NewToken{}, fmt.Errorf("%q %w", name, ErrNameTaken)
	}
	person := Person{Name: name, Role: role, AddedAt: now.Truncate(time.Second), AddedBy: audit.Person(ctx)}
	token := rand.Text()
	if err := p.tokens.write(digestOf(token), person); err != nil {
		return NewToken{}, fmt.Errorf("keep the token: %w", err)
	}
	return NewToken{Person: person, Token: token}, nil
}

// Revoke ends a person's token, and with it their sessions.
func (p *People) Revoke(name string) (Person, error) {
	name = tidyName(name)
	byDigest, readErr := p.tokens.readAll() // another person's damaged file must not keep this token alive
	var revoked Person
	for digest, person := range byDigest {
		if !strings.EqualFold(person.Name, name) {
			continue
		}
		if err := p.tokens.remove(digest); err != nil {
			return Person{}, err
		}
		revoked = person
	}
	switch {
	case revoked.Name != "":
		return revoked, nil
	case readErr != nil:
		return Person{}, readErr
	}
	return Person{}, fmt.Errorf("%q %w", name, ErrNoPerson)
}

func tidyName(name string) string { return strings.Join(strings.Fields(name), " ") }

func checkPerson(name string, role Role) error {
	first, _ := utf8.DecodeRuneInString(name)
	isHidden := func(r rune) bool { return !unicode.IsPrint(r) }
	lower := strings.ToLower(name)
	switch {
	case role != Operator && role != Reader:
		return fmt.Errorf("the role must be %s or %s", Operator, Reader)
	case !unicode.IsLetter(first) && !unicode.IsDigit(first):
		return errors.New("the name must start with a letter or a digit")
	case utf8.RuneCountInString(name) > longestName:
		return fmt.Errorf("the name must have at most %d characters", longestName)
	case !utf8.ValidString(name) || strings.ContainsFunc(name, isHidden):
		return errors.New("the name must have only characters that can be printed")
	case strings.HasPrefix(lower, sharedPrefix) || strings.HasPrefix(lower, "user "):
		return errors.New("the name would read like that of a shared token, or of a user of the server; choose another")
	}
	return nil
}
