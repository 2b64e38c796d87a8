package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/appliance/settings/value"
	"github.com/dimp/dimp/internal/transfer"
)

// Serve is the settings of dimp serve.
type Serve struct {
	Listen           string
	Token, ReadToken string
	TLSCert, TLSKey  string
	MaxUpload        int64
	TextLog          bool
	ImportEnabled    bool
	ImportSchedule   jobs.Schedule
	EditsSchedule    jobs.Schedule

	Inbox, InboxRemote, InboxTrigger string
	InboxSettle, InboxStall          time.Duration
	Archive                          string
	ArchiveRetention                 time.Duration

	AlarmWebhook, AlarmFormat string
	AlarmRepeat, AlarmSilence time.Duration

	// How to trust and sign in to SFTP and FTPS servers.
	Transfer transfer.Options
}

func (s *Settings) declareServe(f *pflag.FlagSet) {
	c := &s.Serve
	f.StringVar(&c.Listen, "listen", "127.0.0.1:8417", "`address` of the console and the API, or off")
	f.StringVar(&c.Token, "token", "", "the operators' shared `token` for them (default: one that dimp token prints)")
	f.StringVar(&c.ReadToken, "read-token", "", "a second shared `token`, which can only read")
	f.Var(value.Path(&c.TLSCert), "tls-cert", "certificate `file`, to serve HTTPS")
	f.Var(value.Path(&c.TLSKey), "tls-key", "the `file` of its key")
	f.Var(value.Size(&c.MaxUpload, 1<<30), "max-upload", "largest bundle that can be uploaded")
	f.Var(value.Either(&c.TextLog, "json", "text"), "log-format", "the form of the log on standard error")

	f.Var(value.Path(&s.springFile), "spring-properties", "DIMP's spring.properties `file`, to take folders, schedule and batch sizes from")
	f.BoolVar(&c.ImportEnabled, "import-enabled", true, "import from the inbox, unless an operator has chosen otherwise")
	f.Var(value.Schedule(&c.ImportSchedule, "0 2 * * *"), "import-schedule", "when to import from the inbox: cron, Quartz or @every 10m")
	f.Var(value.Path(&c.Inbox), "inbox", "`folder` in which bundles arrive (default: inbox in the data directory)")
	f.Var(value.Duration(&c.InboxSettle, 30*time.Second), "inbox-settle", "how long a bundle must be still before it is taken")
	f.StringVar(&c.InboxTrigger, "inbox-trigger", "",
		"take a bundle only once there is a file of its name with this `extension`, such as .trg")
	f.Var(value.Duration(&c.InboxStall, time.Hour), "inbox-stall", "how long an upload may stay incomplete before an alarm")
	f.StringVar(&c.InboxRemote, "inbox-remote", "", "a folder, or an sftp, ftp or ftps `URL`, from which bundles are moved into the inbox")
	f.BoolVar(&s.Import.WarnOfBatchGaps, "warn-batch-gaps", false, "warn when a bundle's batch number skips some")
	f.Var(value.Path(&c.Archive), "archive", "`folder` for finished bundles (default: archive in the data directory)")
	f.Var(value.Duration(&c.ArchiveRetention, 90*value.Day), "archive-retention",
		"how long archived bundles and rejects are kept; 0 is for ever")

	f.Var(value.Schedule(&c.EditsSchedule, "@every 5m"), "edits-schedule", "when to look for changes to the data that no import made")
	f.StringVar(&c.AlarmWebhook, "alarm-webhook", "", "`URL` to which each alarm is posted as JSON")
	f.StringVar(&c.AlarmFormat, "alarm-format", alarm.Formats[0], "the `form` of that JSON: "+strings.Join(alarm.Formats, ", "))
	f.Var(value.Duration(&c.AlarmRepeat, 4*time.Hour), "alarm-repeat", "how often an alarm is repeated while its cause lasts")
	f.Var(value.Duration(&c.AlarmSilence, 26*time.Hour), "alarm-silence", "how long without a bundle raises an alarm; 0 is never")

	f.Var(value.Path(&c.Transfer.KnownHosts), "sftp-known-hosts", "`file` of the SFTP servers' host keys (default: ~/.ssh/known_hosts)")
	f.Var(value.Path(&c.Transfer.IdentityFile), "sftp-identity", "private key `file` for SFTP")
	f.BoolVar(&c.Transfer.AllowSHA1, "sftp-allow-ssh-rsa", false, "accept a server that signs only with ssh-rsa, which uses SHA-1")
	f.Var(value.Path(&c.Transfer.CAFile), "ftps-ca", "`file` of certificates that FTPS servers are checked against (default: the system's)")
	value.Secret(f, "token", "read-token", "alarm-webhook")
}

func (s *Settings) completeServe() error {
	c := &s.Serve
	s.defaultToDataDir(&c.Inbox, "inbox")
	s.defaultToDataDir(&c.Archive, "archive")
	if c.Inbox != "" && isSamePath(c.Inbox, c.Archive) {
		return errors.New("inbox and archive are the same folder; give each its own")
	}
	if c.AlarmWebhook != "" && !isWebURL(c.AlarmWebhook) {
		return errors.New("alarm_webhook must be a URL that starts with https:// or http://")
	}
	c.AlarmFormat = strings.ToLower(cmp.Or(c.AlarmFormat, alarm.Formats[0]))
	if !slices.Contains(alarm.Formats, c.AlarmFormat) {
		return fmt.Errorf("alarm_format is %q; it must be one of %s", c.AlarmFormat, strings.Join(alarm.Formats, ", "))
	}
	return nil
}

// defaultToDataDir gives a setting that is empty a folder of the data directory.
func (s *Settings) defaultToDataDir(setting *string, folder string) {
	if *setting == "" && s.DataDir != "" {
		*setting = filepath.Join(s.DataDir, folder)
	}
}

func isSamePath(a, b string) bool {
	a, _ = filepath.Abs(a) // it fails only if the working folder is gone
	b, _ = filepath.Abs(b)
	return a == b
}

func isWebURL(text string) bool {
	parsed, err := url.Parse(text)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
