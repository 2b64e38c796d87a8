package settings

import (
	"time"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/links/rtlog"
)

func (s *Settings) declareRTLog(f *pflag.FlagSet) {
	c := &s.RTLog
	f.BoolVar(&c.Enabled, "rtlog-enabled", false, "export the tills' sales on schedule; setting any of the three folders does so too")
	f.StringVar(&c.Inbox, "rtlog-inbox", "", "`folder` or URL to take POSLog files from")
	f.Var(&filePath{value: &c.Dir}, "rtlog-dir", "`folder` for RTLog files (default: POSLog in the data directory)")
	f.StringVar(&c.Destination, "rtlog-destination", "", "Sales Audit's `folder` or URL")
	f.Var(newSchedule(&c.ExportSchedule, "@every 600s"), "rtlog-schedule", "when to export")
	f.Var(newSchedule(&c.PollSchedule, "@every 1m"), "rtlog-poll-schedule", "when to look for files to take in and to deliver")
	f.Var(newCount(&c.MaxTransactions, rtlog.DefaultMaxTransactions), "rtlog-max-transactions", "most transactions in a file")
	f.Var(&either{&c.WideCoupon, "14.1", "15.0.2"}, "rtlog-layout", "Sales Audit's release; 15.0.2 has wider coupon numbers")
	f.Var(&c.Codes, "rtlog-codes", "codes that differ from those of dimp rtlog codes, such as tender.Cash=CASH:1000")
	f.StringVar(&c.Recipient, "rtlog-recipient", "", "age public `key` to encrypt the files to")
	f.Var(newSpan(&c.ConsumeWithin, 4*time.Hour), "rtlog-consume-within", "how long Sales Audit may leave a file before an alarm; 0 is for ever")
}

func (s *Settings) completeRTLog() (err error) {
	if s.RTLog.Recipient != "" {
		_, err = rtlog.ParseRecipients(s.RTLog.Recipient)
	}
	return err
}
