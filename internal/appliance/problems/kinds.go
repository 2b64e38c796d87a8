package problems

// The kinds of problem that the importer, the inbox and the jobs open. The links and the fleet have more.
const (
	Held      = "held"
	Waiting   = "waiting"
	Failed    = "failed"
	CutOff    = "cut_off"
	Partial   = "partial"
	Undone    = "undone"
	Discarded = "discarded"
	BatchGap  = "batch_gap"
	Restored  = "restored"
	Edited    = "edited"

	Stalled         = "stalled"
	InboxUnreadable = "inbox_unreadable"
	Repeat          = "repeat"
	Silence         = "silence"
	JobFailed       = "job_failed"
	Blocked         = "blocked_by_session"
	LinksRestored   = "links_restored"
	UnusableFile    = "unusable_file"
)
