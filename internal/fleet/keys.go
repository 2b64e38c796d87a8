package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"

	"github.com/dimp/dimp/internal/files"
)

// The files of head office in Config.Dir.
const (
	accountFile = "account.seed" // the key that signs credentials
	adminFile   = "admin.creds"  // head office's own credentials
	urlFile     = "hub.url"      // where the hub last listened
	// These two folders have an empty file named STORE.KEY for each store's credentials.
	enrolledDir = "enrolled"
	retiredDir  = "retired"
)

// storeTag marks the credentials of a store, as against head office's.
const storeTag = "dimp-store"

func writeFile(path string, content []byte) error {
	if err := files.MakeDir(filepath.Dir(path)); err != nil {
		return err
	}
	return files.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// signer returns the key that issues credentials: an existing cluster's, or else the embedded hub's.
func (c Config) signer() (nkeys.KeyPair, error) {
	if c.SigningKey != "" {
		return readAccountKey(c.SigningKey)
	}
	key, err := readAccountKey(filepath.Join(c.Dir, accountFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s has no hub's key; "+
			"run this with the --data-dir of dimp fleet hub, or give an existing cluster's fleet_signing_key", c.Dir)
	}
	return key, err
}

// ensureAccountKey makes the embedded hub's key, if that is needed and there is none yet.
func (c Config) ensureAccountKey() error {
	if c.SigningKey != "" {
		return nil
	}
	path := filepath.Join(c.Dir, accountFile)
	if _, err := os.Stat(path); !errors.Is(err, os.ErrNotExist) {
		return nil // signer reports a file that cannot be read
	}
	key, _ := nkeys.CreateAccount() // crypto/rand does not fail
	seed, _ := key.Seed()
	return writeFile(path, seed)
}

func readAccountKey(path string) (nkeys.KeyPair, error) {
	seed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	key, err := nkeys.ParseDecoratedNKey(bytes.TrimSpace(seed))
	if err != nil || nkeys.CompatibleKeyPair(key, nkeys.PrefixByteAccount) != nil {
		return nil, fmt.Errorf("%s must have the seed of a NATS account's key, which starts with SA", path)
	}
	return key, nil
}

func publicKey(pair nkeys.KeyPair) string {
	key, _ := pair.PublicKey() // a pair that has been made or parsed has one
	return key
}

// user is a NATS user that has just been made.
type user struct {
	publicKey string
	token     string
	// credentials is the content of its .creds file.
	credentials []byte
}

// newUser makes a user with the claims that describe sets.
func (c Config) newUser(signer nkeys.KeyPair, describe func(*jwt.UserClaims)) (user, error) {
	key, _ := nkeys.CreateUser() // crypto/rand does not fail
	claims := jwt.NewUserClaims(publicKey(key))
	claims.IssuerAccount = c.Account
	describe(claims)
	token, err := claims.Encode(signer)
	if err != nil {
		return user{}, err
	}
	seed, _ := key.Seed()
	credentials, err := jwt.FormatUserConfig(token, seed)
	if err != nil {
		return user{}, err
	}
	return user{publicKey: claims.Subject, token: token, credentials: credentials}, nil
}

// replyPrefix starts the subjects on which a store gets the answers to its requests.
func replyPrefix(store string) string { return "_STORE." + store }

// newsSubjects are those on which a store hears that it has something to read.
func newsSubjects(store string) []string {
	return []string{"fleet.news." + allStores, "fleet.news." + store, "fleet.canary.*.*"}
}

// permissions are all that a store may do.
func permissions(store string) jwt.Permissions {
	var p jwt.Permissions
	p.Sub.Allow.Add(newsSubjects(store)...)
	p.Sub.Allow.Add(replyPrefix(store) + ".>")

	// It may write its own reports and heartbeats.
	p.Pub.Allow.Add("fleet.report.*."+store+".*", "fleet.canary.*."+store, "fleet.store."+store+".*")

	// A direct get is a message to the hub too, so these are what it may read.
	p.Pub.Allow.Add(directGet + reportStream + ".fleet.canary.*.*")
	p.Pub.Allow.Add(directGet + contentStream + ".fleet.content." + someStores + ".>")
	for _, audience := range []string{store, allStores} {
		p.Pub.Allow.Add(directGet + orderStream + ".fleet.order." + audience + ".*")
		p.Pub.Allow.Add(directGet + contentStream + ".fleet.content." + audience + ".>")
	}
	return p
}

// Holder returns the store that the credentials are for, or "" if they are head office's or none.
func (c Config) Holder() (string, error) {
	if c.Bus.Credentials == "" {
		return "", nil
	}
	file, err := os.ReadFile(c.Bus.Credentials)
	if err != nil {
		return "", fmt.Errorf("fleet_credentials: %w", err)
	}
	token, _ := jwt.ParseDecoratedJWT(file) // if this fails, so does the next line
	claims, err := jwt.DecodeUserClaims(token)
	if err != nil {
		return "", fmt.Errorf("%s is not a NATS credentials file; dimp fleet enrol issues one", c.Bus.Credentials)
	}
	if !claims.Tags.Contains(storeTag) {
		return "", nil
	}
	return claims.Name, nil
}

// Secure returns a function that sets a NATS server up to ask for the credentials that
// Enrol issues. It leaves head office's own credentials in Dir. With admitAnonymous, a
// client that has no credentials counts as head office.
func (c Config) Secure(admitAnonymous bool) (func(*server.Options), error) {
	if err := c.ensureAccountKey(); err != nil {
		return nil, err
	}
	signer, err := c.signer()
	if err != nil {
		return nil, err
	}
	account, err := c.accountClaims(signer)
	if err != nil {
		return nil, err
	}
	// NATS insists on an operator and a system account. Nothing else uses them, so they are made anew each time.
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	resolver, err := newResolver(operator, account, jwt.NewAccountClaims(publicKey(system)))
	if err != nil {
		return nil, err
	}
	if err := c.ensureAdminFile(signer); err != nil {
		return nil, err
	}
	var anonymous user
	if admitAnonymous {
		anonymous, err = c.newUser(signer, func(claims *jwt.UserClaims) { claims.BearerToken = true })
		if err != nil {
			return nil, err
		}
	}
	trusted := jwt.NewOperatorClaims(publicKey(operator))
	return func(options *server.Options) {
		options.TrustedOperators = []*jwt.OperatorClaims{trusted}
		options.AccountResolver = resolver
		options.SystemAccount = publicKey(system)
		options.DefaultSentinel = anonymous.token
	}, nil
}

// accountClaims describes the fleet's account, in which the retired stores' credentials are revoked.
func (c Config) accountClaims(signer nkeys.KeyPair) (*jwt.AccountClaims, error) {
	account := jwt.NewAccountClaims(publicKey(signer))
	account.Limits.DiskStorage = jwt.NoLimit
	retired, err := os.ReadDir(filepath.Join(c.Dir, retiredDir))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	for _, entry := range retired {
		_, key, _ := strings.Cut(entry.Name(), ".")
		account.Revoke(key)
	}
	return account, nil
}

// newResolver returns where a server looks up the accounts, each signed by the operator.
func newResolver(operator nkeys.KeyPair, accounts ...*jwt.AccountClaims) (*server.MemAccResolver, error) {
	resolver := &server.MemAccResolver{}
	for _, account := range accounts {
		token, err := account.Encode(operator)
		if err != nil {
			return nil, err
		}
		if err := resolver.Store(account.Subject, token); err != nil {
			return nil, err
		}
	}
	return resolver, nil
}

// ensureAdminFile issues head office's credentials, unless Dir has them.
func (c Config) ensureAdminFile(signer nkeys.KeyPair) error {
	path := filepath.Join(c.Dir, adminFile)
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	admin, err := c.newUser(signer, func(claims *jwt.UserClaims) { claims.Name = "head office" })
	if err != nil {
		return err
	}
	return writeFile(path, admin.credentials)
}
