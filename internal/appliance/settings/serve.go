package settings

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/jobs"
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

	Inbox, InboxRemote, InboxTrigger string
	InboxSettle, InboxStall          time.Duration
	Archive                          string
	ArchiveRetention                 time.Duration

	AlarmWebhook              string
	AlarmRepeat, AlarmSilence time.Duration

	// How to trust and sign in to SFTP and FTPS servers.
	KnownHosts, IdentityFile, CAFile string
}

func (s *Settings) declareServe(f *pflag.FlagSet) {
	v := &s.Serve
	f.StringVar(&v.Listen, "listen", "127.0.0.1:8417", "`address` of the console and the API, or off")
	f.StringVar(&v.Token, "token", "", "the `token` that they ask for (default: one that dimp token prints)")
	f.StringVar(&v.ReadToken, "read-token", "", "a second `token`, which can only read")
	f.Var(&filePath{value: &v.TLSCert}, "tls-cert", "certificate `file`, to serve HTTPS")
	f.Var(&filePath{value: &v.TLSKey}, "tls-key", "the `file` of its key")
	f.Var(newSize(&v.MaxUpload, 1<<30), "max-upload", "largest bundle that can be uploaded")
	f.Var(&either{&v.TextLog, "json", "text"}, "log-format", "the form of the log on standard error")
	f.Var(&filePath{value: &s.spring}, "spring-properties", "DIMP's spring.properties `file`, to take folders, schedule and batch sizes from")
	f.BoolVar(&v.ImportEnabled, "import-enabled", true, "import from the inbox, unless an operator has chosen otherwise")
	f.Var(newSchedule(&v.ImportSchedule, "0 2 * * *"), "import-schedule", "when to import from the inbox: cron, Quartz or @every 10m")
	f.Var(&filePath{value: &v.Inbox}, "inbox", "`folder` in which bundles arrive (default: inbox in the data directory)")
	f.Var(newSpan(&v.InboxSettle, 30*time.Second), "inbox-settle", "how long a bundle must be still before it is taken")
	f.StringVar(&v.InboxTrigger, "inbox-trigger", "", "take a bundle only once there is a file of its name with this `extension`, such as .trg")
	f.Var(newSpan(&v.InboxStall, time.Hour), "inbox-stall", "how long an upload may stay incomplete before an alarm")
	f.StringVar(&v.InboxRemote, "inbox-remote", "", "a folder, or an sftp, ftp or ftps `URL`, from which bundles are moved into the inbox")
	f.BoolVar(&s.Import.WarnOfBatchGaps, "warn-batch-gaps", false, "warn when a bundle's batch number skips some")
	f.Var(&filePath{value: &v.Archive}, "archive", "`folder` for finished bundles (default: archive in the data directory)")
	f.Var(newSpan(&v.ArchiveRetention, 90*day), "archive-retention", "how long archived bundles and rejects are kept; 0 is for ever")
	f.StringVar(&v.AlarmWebhook, "alarm-webhook", "", "`URL` to which each alarm is posted as JSON")
	f.Var(newSpan(&v.AlarmRepeat, 4*time.Hour), "alarm-repeat", "how often an alarm is repeated while its cause lasts")
	f.Var(newSpan(&v.AlarmSilence, 26*time.Hour), "alarm-silence", "how long without a bundle raises an alarm; 0 is never")
	f.Var(&filePath{value: &v.KnownHosts}, "sftp-known-hosts", "`file` of the SFTP servers' host keys (default: ~/.ssh/known_hosts)")
	f.Var(&filePath{value: &v.IdentityFile}, "sftp-identity", "private key `file` for SFTP")
	f.Var(&filePath{value: &v.CAFile}, "ftps-ca", "`file` of certificates that FTPS servers are checked against (default: the system's)")
	for _, name := range []string{"token", "read-token", "alarm-webhook"} {
		secret(f, name)
	}
}

func (s *Settings) completeServe() error {
	v := &s.Serve
	if s.DataDir != "" {
		v.Inbox, v.Archive = cmp.Or(v.Inbox, filepath.Join(s.DataDir, "inbox")), cmp.Or(v.Archive, filepath.Join(s.DataDir, "archive"))
	}
	if inbox, _ := filepath.Abs(v.Inbox); v.Inbox != "" {
		if archive, _ := filepath.Abs(v.Archive); inbox == archive {
			return errors.New("inbox and archive are the same folder; give each its own")
		}
	}
	if u, err := url.Parse(v.AlarmWebhook); v.AlarmWebhook != "" && (err != nil || u.Scheme != "http" && u.Scheme != "https") {
		return errors.New("alarm_webhook must be a URL that starts with https:// or http://")
	}
	return nil
}

type schedule struct{ value *jobs.Schedule }

func newSchedule(value *jobs.Schedule, initial string) schedule {
	*value = jobs.MustSchedule(initial)
	return schedule{value}
}

func (schedule) Type() string     { return "schedule" }
func (s schedule) String() string { return s.value.String() }

func (s schedule) Set(text string) (err error) {
	*s.value, err = jobs.ParseSchedule(text)
	return err
}
