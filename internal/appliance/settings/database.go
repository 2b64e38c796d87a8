package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
)

// Database is the settings of the tills' access and of backups.
type Database struct {
	TillListen, TillPassword string

	BackupTo       string
	BackupKeep     int
	BackupSchedule jobs.Schedule
}

const defaultBackupKeep = 7

func (s *Settings) declareDatabase(f *pflag.FlagSet) {
	d := &s.Database
	f.StringVar(&d.TillListen, "till-listen", "", "`HOST:PORT` on which tills reach the private cluster (default: none)")
	f.StringVar(&d.TillPassword, "till-password", "", "`password` of the read-only role till; not for the command line, which all users can see")
	f.StringVar(&d.BackupTo, "backup-to", "", "a folder, or an sftp, ftp or ftps `URL`, for backups (default: backups in the data directory)")
	f.Var(newCount(&d.BackupKeep, defaultBackupKeep), "backup-keep", "how many backups are kept")
	f.Var(newSchedule(&d.BackupSchedule, "30 3 * * *"), "backup-schedule", "when dimp serve makes a backup: cron, Quartz or @every 12h")
	secret(f, "till-password")
}

var hostName = regexp.MustCompile(`^[\w.:%*-]*$`)

func (s *Settings) completeDatabase() error {
	d := &s.Database
	d.BackupKeep = cmp.Or(d.BackupKeep, defaultBackupKeep)
	if s.DataDir != "" {
		d.BackupTo = cmp.Or(d.BackupTo, filepath.Join(s.DataDir, "backups"))
	}
	if d.TillListen == "" {
		return nil
	}
	host, port, err := net.SplitHostPort(d.TillListen)
	number, _ := strconv.ParseUint(port, 10, 32)
	if err != nil || number == 0 || number > 65535 || !hostName.MatchString(host) {
		return fmt.Errorf("till_listen is %q; it must be HOST:PORT, such as 0.0.0.0:5433", d.TillListen)
	}
	d.TillListen = net.JoinHostPort(cmp.Or(host, "*"), fmt.Sprint(number))
	return nil
}

// CheckTills reports settings with which tills cannot be let in. Load does not,
// because only the commands that keep the cluster need the password.
func (s *Settings) CheckTills() error {
	switch d := s.Database; {
	case d.TillListen == "":
		return nil
	case s.DB != "":
		return errors.New("till_listen opens the private cluster, and db names another server; drop one of them")
	case d.TillPassword == "":
		return errors.New("till_listen needs till_password; set it in dimp.yaml or as DIMP_TILL_PASSWORD")
	}
	return nil
}
