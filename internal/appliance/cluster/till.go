package cluster

import (
	"context"
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/unicode/norm"

	"github.com/dimp/dimp/internal/database"
)

//go:embed till.sql
var tillRights string

// oneAtATime comes before each change to the role, since two processes that
// change one row of PostgreSQL's catalogue at once would fail.
const oneAtATime = "select pg_advisory_xact_lock(" + database.TillLock + ");"

// AdmitTills creates the role till if there is none, and sets its password and rights.
func AdmitTills(ctx context.Context, conn *pgx.Conn, password string) error {
	verifier, err := scramVerifier(password)
	if err != nil {
		return err
	}
	// The limit leaves dimp a fifth of the connections.
	_, err = conn.Exec(ctx, oneAtATime+`do $$ begin
		if to_regrole('till') is null then create role till; end if;
		execute format('alter role till login password %L connection limit %s',
			'`+verifier+`', current_setting('max_connections')::int * 4 / 5);
		alter role till set default_transaction_read_only = on;
	end $$;`+tillRights)
	if err != nil {
		return fmt.Errorf("set up the role till: %w", err)
	}
	return nil
}

// GrantTills brings the rights of the role till, if there is one, up to date with the tables.
func GrantTills(ctx context.Context, conn *pgx.Conn) error {
	if _, err := conn.Exec(ctx, oneAtATime+tillRights); err != nil {
		return fmt.Errorf("grant the role till its rights: %w", err)
	}
	return nil
}

// scramVerifier is what PostgreSQL stores of a password (RFC 5802). Made here,
// so that no statement, and so no log, holds the password itself.
func scramVerifier(password string) (string, error) {
	const iterations = 4096
	salt := []byte(rand.Text())
	salted, err := pbkdf2.Key(sha256.New, norm.NFKC.String(password), salt, iterations, sha256.Size)
	if err != nil {
		return "", err
	}
	key := func(name string) []byte {
		mac := hmac.New(sha256.New, salted)
		mac.Write([]byte(name))
		return mac.Sum(nil)
	}
	stored := sha256.Sum256(key("Client Key"))
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", iterations, encode(salt), encode(stored[:]), encode(key("Server Key"))), nil
}
