package settings

import (
	"cmp"
	"time"

	"github.com/spf13/pflag"
)

func (s *Settings) declareRIB(f *pflag.FlagSet) {
	c := &s.RIB
	f.BoolVar(&c.Enabled, "rib-enabled", false, "publish and consume in dimp serve; a URL or a folder does so too")
	f.StringVar(&c.Bus.URL, "rib-url", "", "`URL` of a NATS server or cluster (default: dimp serve runs its own)")
	f.StringVar(&c.Listen, "rib-listen", "127.0.0.1:4222", "`address` of its own; away from loopback it needs rib_token, tls_cert and tls_key")
	f.StringVar(&c.Token, "rib-token", "", "the bus's `token`")
	f.Var(&filePath{value: &c.Bus.Credentials}, "rib-credentials", "NATS credentials `file`")
	f.Var(&filePath{value: &c.Bus.CA}, "rib-ca", "`file` of certificates that the bus is checked against (default: the system's)")
	f.Var(newCount(&c.Bus.Replicas, 0), "rib-replicas", "copies of a new stream (default: 3 in a cluster)")
	f.Var(newSpan(&c.Retention, 30*day), "rib-retention", "how long the bus keeps a message")
	f.StringVar(&c.Inbox, "rib-inbox", "", "`folder` or URL to take message files from")
	f.StringVar(&c.Outbox, "rib-outbox", "", "`folder` or URL to publish to, instead of the bus")
	f.StringVar(&c.Provider, "rib-fiscal-provider", "", "the fiscal provider's webhook or `folder`")
	f.Var(newSchedule(&c.Schedule, "@every 10s"), "rib-schedule", "when to look in the inbox, and to hand documents over")
	f.Var(newCount(&c.MaxAttempts, 5), "rib-max-attempts", "how often a rejected message is tried")
	f.Var(newSpan(&c.RetryDelay, 10*time.Second), "rib-retry-delay", "the first pause before another try, by which each later one grows")
	f.Var(&either{&c.DirectOptional, "reject", "N"}, "rib-absent-consumer-direct", "what a distro with no consumer_direct means")
	for _, name := range []string{"rib-url", "rib-token", "rib-fiscal-provider"} {
		secret(f, name)
	}
}

func (s *Settings) completeRIB() {
	c := &s.RIB
	c.TLSCert, c.TLSKey, c.MaxAttempts, c.RetryDelay = s.Serve.TLSCert, s.Serve.TLSKey, cmp.Or(c.MaxAttempts, 5), max(c.RetryDelay, 10*time.Millisecond)
}
