package links

import (
	"context"
	"net/http"

	"github.com/spf13/cobra"

	"github.com/dimp/dimp/internal/appliance/cli"
	"github.com/dimp/dimp/internal/audit"
)

// DecisionRequest is a request of the API that decides something about the {id} in its path.
type DecisionRequest struct {
	ID     int64  `path:"id"`
	Reason string `query:"reason" maxLength:"500" doc:"Why, for the record"`
	Body   *DecisionBody
}

// DecisionBody lets a DecisionRequest give its reason as JSON.
type DecisionBody struct {
	_      struct{} `additionalProperties:"true"`
	Reason string   `json:"reason,omitempty" maxLength:"500" doc:"Why, for the record"`
}

// WithReason returns a context whose decisions have the request's reason.
func (r *DecisionRequest) WithReason(ctx context.Context) context.Context {
	if r.Body != nil && r.Body.Reason != "" {
		return audit.Because(ctx, r.Body.Reason)
	}
	return audit.Because(ctx, r.Reason)
}

// WithFormReason returns a form's context, whose decisions have the reason that was typed in.
func WithFormReason(r *http.Request) context.Context {
	return audit.Because(r.Context(), r.FormValue("reason"))
}

// WithReasonFlag gives a command the flag --reason, for the decisions that it records.
func WithReasonFlag(command *cobra.Command) *cobra.Command {
	reason := command.Flags().String("reason", "", "`text` that says why, for the record")
	run := command.RunE
	command.RunE = func(command *cobra.Command, args []string) error {
		command.SetContext(audit.Because(command.Context(), *reason))
		return run(command, args)
	}
	return command
}

// PrintDecisions prints who has decided what, when and why.
func PrintDecisions(t *cli.Terminal, decisions []audit.Decision) {
	for _, d := range decisions {
		if d.Reason == "" {
			t.Linef("%s: %s by %s", t.Clock(d.At), d.Action, d.Person)
			continue
		}
		t.Linef("%s: %s by %s: %s", t.Clock(d.At), d.Action, d.Person, d.Reason)
	}
}
