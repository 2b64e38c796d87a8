// Package doctor checks an installation, and says how to mend what it finds.
package doctor

import (
	"fmt"
	"slices"
)

// Status is how a check came out.
type Status string

// The statuses of a check. Only Failed must be mended.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Finding is the outcome of one check.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Mend    string `json:"mend,omitempty"`
}

// Report collects findings. Each check is a method.
type Report struct {
	Status   Status    `json:"status"` // the worst
	Findings []Finding `json:"checks"`
}

// bestToWorst orders the statuses.
var bestToWorst = []Status{OK, Warning, Failed}

// Add adds a finding.
func (r *Report) Add(status Status, check, message, mend string) {
	r.Findings = append(r.Findings, Finding{check, status, message, mend})
	if slices.Index(bestToWorst, status) > slices.Index(bestToWorst, r.Status) {
		r.Status = status
	}
}

func (r *Report) ok(check, format string, args ...any) {
	r.Add(OK, check, fmt.Sprintf(format, args...), "")
}
