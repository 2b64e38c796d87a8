package settings

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/cluster"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/encryption"
)

// Database is the settings of the tills' access and of backups.
type Database struct {
	TillListen, TillPassword string
	TillTLSCert, TillTLSKey  string

	BackupTo                        string
	BackupRecipient, BackupIdentity string
	BackupKeep                      int
	BackupSchedule                  jobs.Schedule
}

const defaultBackupKeep = 7

func (s *Settings) declareDatabase(f *pflag.FlagSet) {
	c := &s.Database
	f.StringVar(&c.TillListen, "till-listen", "", "`HOST:PORT` on which tills reach the private cluster (default: none)")
	f.StringVar(&c.TillPassword, "till-password", "",
		"`password` of the read-only role till; not for the command line, which all users can see")
	f.Var(value.Path(&c.TillTLSCert), "till-tls-cert", "certificate `file`; with it, tills must use TLS")
	f.Var(value.Path(&c.TillTLSKey), "till-tls-key", "that certificate's key `file`")
	f.StringVar(&c.BackupTo, "backup-to", "",
		"a folder, or an sftp, ftp or ftps `URL`, for backups (default: backups in the data directory)")
	f.Var(value.Count(&c.BackupKeep, defaultBackupKeep), "backup-keep", "how many backups are kept")
	f.Var(value.Schedule(&c.BackupSchedule, "30 3 * * *"), "backup-schedule", "when dimp serve makes a backup: cron, Quartz or @every 12h")
	f.StringVar(&c.BackupRecipient, "backup-recipient", "", "age public `key` to encrypt backups to")
	f.Var(value.Path(&c.BackupIdentity), "backup-identity",
		"`file` with the age private key that decrypts them; keep it away from the store")
	value.Secret(f, "till-password")
}

var hostName = regexp.MustCompile(`^[\w.:%*-]*$`)

func (s *Settings) completeDatabase() error {
	c := &s.Database
	c.BackupKeep = cmp.Or(c.BackupKeep, defaultBackupKeep)
	s.defaultToDataDir(&c.BackupTo, "backups")
	if err := encryption.Check("backup_recipient", c.BackupRecipient); err != nil {
		return err
	}
	if c.TillListen == "" {
		return nil
	}
	host, portText, splitErr := net.SplitHostPort(c.TillListen)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if splitErr != nil || portErr != nil || port == 0 || !hostName.MatchString(host) {
		return fmt.Errorf("till_listen is %q; it must be HOST:PORT, such as 0.0.0.0:5433", c.TillListen)
	}
	c.TillListen = net.JoinHostPort(cmp.Or(host, "*"), fmt.Sprint(port))
	return nil
}

// TillEntrance returns how tills are let in, or why they cannot be. Load does not check
// that, because only the commands that keep the cluster need the password.
func (s *Settings) TillEntrance() (cluster.Entrance, error) {
	switch {
	case s.Database.TillListen == "":
		return cluster.Entrance{}, nil
	case s.DB != "":
		return cluster.Entrance{}, errors.New("till_listen opens the private cluster, and db names another server; drop one of them")
	case s.Database.TillPassword == "":
		return cluster.Entrance{}, errors.New("till_listen needs till_password; set it in dimp.yaml or as DIMP_TILL_PASSWORD")
	}
	certificate, err := s.Database.tillCertificate()
	return cluster.Entrance{Address: s.Database.TillListen, Certificate: certificate}, err
}

// tillCertificate returns the certificate and its key in PEM, or nil if tills use no TLS.
func (c *Database) tillCertificate() ([]byte, error) {
	if c.TillTLSCert == "" && c.TillTLSKey == "" {
		return nil, nil
	}
	if c.TillTLSCert == "" || c.TillTLSKey == "" {
		return nil, errors.New("till_tls_cert and till_tls_key go together; set both")
	}
	certificate, err := os.ReadFile(c.TillTLSCert)
	if err != nil {
		return nil, fmt.Errorf("till_tls_cert: %w", err)
	}
	key, err := os.ReadFile(c.TillTLSKey)
	if err != nil {
		return nil, fmt.Errorf("till_tls_key: %w", err)
	}
	if _, err := tls.X509KeyPair(certificate, key); err != nil {
		return nil, fmt.Errorf("till_tls_cert and till_tls_key must be a certificate and its key, in PEM and with no passphrase: %w", err)
	}
	return slices.Concat(certificate, []byte("\n"), key), nil
}
