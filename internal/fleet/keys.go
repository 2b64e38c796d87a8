package fleet

import (
	"bytes"
	"cmp"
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
	accountFile, adminFile, urlFile = "account.seed", "admin.creds", "hub.url"
	enrolledDir, retiredDir         = "enrolled", "retired" // an empty file STORE.KEY for each
)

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

// signer returns the key that issues credentials. With create, a hub's own is made if need be.
func (c Config) signer(create bool) (nkeys.KeyPair, error) {
	path := cmp.Or(c.SigningKey, filepath.Join(c.Dir, accountFile))
	seed, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) && c.SigningKey == "" {
		if !create {
			return nil, fmt.Errorf("%s has no hub's key; run this with the --data-dir of dimp fleet hub, or give an existing cluster's fleet_signing_key", c.Dir)
		}
		key, _ := nkeys.CreateAccount() // crypto/rand does not fail
		seed, _ = key.Seed()
		err = writeFile(path, seed)
	}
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

// issue makes a user, and returns its token and its .creds file.
func (c Config) issue(signer nkeys.KeyPair, describe func(*jwt.UserClaims)) (token string, file []byte, err error) {
	user, _ := nkeys.CreateUser()
	claims := jwt.NewUserClaims(publicKey(user))
	claims.IssuerAccount = c.Account
	describe(claims)
	if token, err = claims.Encode(signer); err == nil {
		seed, _ := user.Seed()
		file, err = jwt.FormatUserConfig(token, seed)
	}
	return token, file, err
}

func inboxOf(store string) string { return "_STORE." + store }

// newsOf are the subjects on which a store hears that it has something to read.
func newsOf(store string) []string {
	return []string{"fleet.news." + all, "fleet.news." + store, "fleet.canary.*.*"}
}

// permissions are all that a store may do.
func permissions(store string) (p jwt.Permissions) {
	p.Sub.Allow.Add(append(newsOf(store), inboxOf(store)+".>")...)
	p.Pub.Allow.Add("fleet.report.*."+store+".*", "fleet.canary.*."+store, "fleet.store."+store+".*",
		directGet+reportStream+".fleet.canary.*.*", directGet+contentStream+".fleet.content."+some+".>")
	for _, audience := range []string{store, all} {
		p.Pub.Allow.Add(directGet+orderStream+".fleet.order."+audience+".*", directGet+contentStream+".fleet.content."+audience+".>")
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
	token, _ := jwt.ParseDecoratedJWT(file) // what is not a token does not decode either
	claims, err := jwt.DecodeUserClaims(token)
	if err != nil {
		return "", fmt.Errorf("%s is not a NATS credentials file; dimp fleet enrol issues one", c.Bus.Credentials)
	} else if !claims.Tags.Contains(storeTag) {
		return "", nil
	}
	return claims.Name, nil
}

// Secure returns what makes a NATS server ask for the credentials that Enrol
// issues, and leaves head office's own in Dir. If open is set, a client with none
// counts as head office.
func (c Config) Secure(open bool) (func(*server.Options), error) {
	signer, err := c.signer(true)
	if err != nil {
		return nil, err
	}
	// Only the account's key lasts. The others are there because NATS wants them.
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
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
	resolver := &server.MemAccResolver{}
	for _, claims := range []*jwt.AccountClaims{account, jwt.NewAccountClaims(publicKey(system))} {
		token, err := claims.Encode(operator)
		if err = errors.Join(err, resolver.Store(claims.Subject, token)); err != nil {
			return nil, err
		}
	}
	var anyone string
	if _, missing := os.Stat(filepath.Join(c.Dir, adminFile)); missing != nil {
		_, file, err := c.issue(signer, func(u *jwt.UserClaims) { u.Name = "head office" })
		if err == nil {
			err = writeFile(filepath.Join(c.Dir, adminFile), file)
		}
		if err != nil {
			return nil, err
		}
	}
	if open {
		if anyone, _, err = c.issue(signer, func(u *jwt.UserClaims) { u.BearerToken = true }); err != nil {
			return nil, err
		}
	}
	trusted := jwt.NewOperatorClaims(publicKey(operator))
	return func(o *server.Options) {
		o.TrustedOperators, o.AccountResolver, o.SystemAccount, o.DefaultSentinel = []*jwt.OperatorClaims{trusted}, resolver, publicKey(system), anyone
	}, nil
}
