package dimp

// request is what a run was asked to do with its bundle.
type request int

const (
	importing    request = iota // a bundle, named by its path
	approving                   // the held files of an import
	reprocessing                // the failed files of an import
	continuing                  // the files of an import that waited behind a hold
)

// fate is what a run does with a task.
type fate int

const (
	applyIt     fate = iota
	leaveIt          // its entry in the log stays as it is
	discardIt        // a person has said to drop it
	skipIt           // it is no feed for this database
	refuseIt         // it fails unread, since newer data has come
	repeatFault      // it has failed in this run already
	holdIt           // it needs an approval
	queueIt          // it waits behind an earlier import
	deferIt          // it waits behind a file of its own bundle
	blockIt          // a file that it depends on has failed
)

// circumstances are all that decides a task's fate.
type circumstances struct {
	request request
	// logged is the status that an earlier run left, or "" if there was none.
	logged        Status
	loggedWaiting bool

	dropped   bool // by approve --without
	skipped   bool
	overtaken bool

	dependsOnFailed  bool
	dependsOnWaiting bool

	// These three are known only once the bundle has been tried and judged.
	groupQueued   bool
	groupAlarmed  bool
	failedInTrial bool
}

func (c circumstances) fate() fate {
	switch {
	case c.logged.Done(), c.logged == Undone:
		return leaveIt
	case c.logged == Discarded && c.request != importing:
		return leaveIt
	case c.request == continuing && c.logged != "" && !c.loggedWaiting:
		return leaveIt
	case c.dropped:
		return discardIt
	case c.skipped:
		return skipIt
	case c.overtaken:
		return refuseIt
	case c.groupQueued:
		return queueIt
	case c.dependsOnFailed:
		return blockIt
	case c.failedInTrial:
		return repeatFault
	case c.groupAlarmed:
		return holdIt
	case c.dependsOnWaiting:
		return deferIt
	}
	return applyIt
}

// loggedCircumstances returns those of a task that an import's log gives.
func (r *run) loggedCircumstances(log *Result, t *task) circumstances {
	c := circumstances{request: r.request, dropped: r.isDropped(t), skipped: t.typ == ""}
	if f := log.File(t.name()); f != nil {
		c.logged = f.Status
		c.loggedWaiting = f.Waiting
	}
	return c
}

// mayRun reports whether a run could apply a task, going by an import's log.
func (r *run) mayRun(log *Result, t *task) bool {
	return r.loggedCircumstances(log, t).fate() == applyIt
}
