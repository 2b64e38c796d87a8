package fleet

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/appliance/problems"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/files"
	"github.com/dimp/dimp/internal/retry"
)

// Local is the store that an Agent works for.
type Local interface {
	// ImportOf returns a bundle's import. If there is none, it returns the
	// bundle's refusal since a time, and else nil.
	ImportOf(ctx context.Context, b Bundle, since time.Time) (*dimp.Result, error)
	// Act approves, discards or undoes an import. The context says who has ordered that, and why.
	Act(ctx context.Context, kind string, id int32, force bool) error
	// Withdraw takes a file out of the inbox. It returns false if its import has begun.
	Withdraw(name string) (bool, error)
	// ImportNow has the inbox imported without waiting for its schedule.
	ImportNow(context.Context) error
	// ImportJob returns the state of the job that imports the inbox.
	ImportJob(context.Context) (ImportJob, error)
	// Problems returns all of the store's open problems.
	Problems(context.Context) ([]problems.Problem, error)
	// ReplaceProblems opens some problems of one kind, and closes the others of that kind.
	ReplaceProblems(ctx context.Context, kind string, found []problems.Problem) error
	// Facts is quick, and is asked in every pass.
	Facts(context.Context) (Facts, error)
	// Fingerprints returns a digest of the data of each type. It may take seconds.
	Fingerprints(context.Context) (map[string]string, error)
	// Reapply imports the bundle at a path under a name, whatever became of it before.
	// An approved one skips the guards. The dropped files are left out.
	Reapply(ctx context.Context, path, name string, approved bool, dropped []string) (*dimp.Result, error)
}

// Agent is a store's end of the fleet. It reads head office's orders, downloads
// bundles into the inbox, and reports what became of them.
type Agent struct {
	Config
	StoreID, Inbox, Version string
	Local                   Local
	Log                     *slog.Logger
	// Now is the clock by which a setback becomes a problem.
	Now func() time.Time

	conn   *bus.Conn
	ledger *ledger
	// savedLedger is what the ledger's file holds, so that it is written only when it changes.
	savedLedger []byte
	// activity is what the next heartbeat says that the store is doing.
	activity atomic.Pointer[string]
	// timeout is how long a request to the hub may take. It grows on a slow link.
	timeout time.Duration
	// canaryOutcomes caches the canaries' reports by subject, until the orders are next read.
	canaryOutcomes map[string]string
	// importRequests has the reasons for which an immediate import has been asked already.
	importRequests map[importRequest]bool
	// registered has the problems that were last written to the store's register, by kind.
	registered map[string][]problems.Problem
	// beatNow has the next heartbeat sent at once.
	beatNow chan struct{}
	// hasLoggedOutage is false until the first, so that one from before a restart is logged again.
	hasLoggedOutage bool

	// hasReadOrders is false until the orders have first been read.
	hasReadOrders bool
	// checkedVersion is that of the data when all reports were last checked against the log.
	checkedVersion string
	// judgement and fingerprints are what the heartbeats say of the data. judged signals a new judgement.
	judgement    atomic.Pointer[judgement]
	fingerprints atomic.Pointer[fingerprints]
	judged       chan struct{}
}

// Run works until ctx ends. If another agent uses the same Dir, it first waits for that one to end.
func (a *Agent) Run(ctx context.Context) error {
	lock, err := a.awaitLock(ctx)
	if err != nil || lock == nil {
		return err
	}
	defer lock.Close()
	a.ledger, err = a.readLedger()
	if err != nil {
		return err
	}
	a.canaryOutcomes = map[string]string{}
	a.importRequests = map[importRequest]bool{}
	a.registered = map[string][]problems.Problem{}
	a.beatNow = make(chan struct{}, 1)
	a.judged = make(chan struct{}, 1)
	a.judgement.Store(&judgement{Convergence: Convergence{Step: StepUnknown}})
	a.fingerprints.Store(&fingerprints{})
	a.setActivity("")

	news := make(chan struct{}, 1)
	onConnect := func(*nats.Conn) {
		notify(news)
		notify(a.beatNow)
	}
	a.conn, err = a.connect(a.Log, bus.Lasting, nats.CustomInboxPrefix(replyPrefix(a.StoreID)),
		nats.ConnectHandler(onConnect), nats.ReconnectHandler(onConnect))
	if err != nil {
		return err
	}
	defer a.conn.Close()
	for _, subject := range newsSubjects(a.StoreID) {
		if _, err := a.conn.Conn().Subscribe(subject, func(*nats.Msg) { notify(news) }); err != nil {
			return err
		}
	}

	var background sync.WaitGroup
	background.Go(func() { a.sendHeartbeats(ctx) })
	background.Go(func() { a.keepFingerprints(ctx) })
	a.work(ctx, news)
	background.Wait()
	return nil
}

// awaitLock locks Dir. It returns nil and no error if ctx ends first.
func (a *Agent) awaitLock(ctx context.Context) (*os.File, error) {
	for {
		lock, err := files.LockDir(a.Dir)
		if !errors.Is(err, files.ErrLocked) {
			return lock, err
		}
		if err := retry.Wait(ctx, time.Second); err != nil {
			return nil, nil //nolint:nilerr // being stopped is no failure
		}
	}
}

// notify leaves a signal in a channel, unless one is there already.
func notify(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

func (a *Agent) setActivity(activity string) { a.activity.Store(new(truncate(activity))) }

// work makes a pass every second until ctx ends. Most passes look only at the store. The
// orders are read when news comes, again a second later in case a replica of the hub
// lagged, and once in every heartbeat's interval in case news was lost.
func (a *Agent) work(ctx context.Context, news <-chan struct{}) {
	backOff := retry.Policy{First: time.Second, Longest: a.Heartbeat, Growth: retry.TenthOfOutage}
	var (
		pause    time.Duration
		nextRead time.Time // when to read the orders; zero means in the next pass
		hadNews  bool
		failures retry.Streak
	)
	for {
		select {
		case <-ctx.Done():
			return
		case <-news:
			hadNews = true
			nextRead = time.Time{}
		case <-time.After(pause):
		}
		readOrders := time.Now().After(nextRead)
		busy, err := a.pass(ctx, readOrders)
		if ctx.Err() != nil {
			return
		}
		a.noteOutage(err)
		a.updateProblems(ctx, readOrders)

		pause = time.Second
		switch {
		case busy || err != nil:
			pause = 0
			nextRead = time.Time{}
		case readOrders && hadNews:
			hadNews = false
			nextRead = time.Now().Add(time.Second)
		case readOrders:
			nextRead = time.Now().Add(a.Heartbeat)
		}
		if err == nil {
			failures.Reset()
			continue
		}
		failures.Fail(time.Now())
		pause = backOff.Delay(failures)
	}
}

// noteOutage records how a pass has gone. An error goes into the heartbeat, and into the log unless it repeats the last.
func (a *Agent) noteOutage(err error) {
	previous := a.ledger.Outage.Error
	a.ledger.Outage.note("pass", err, a.Now())
	if err == nil {
		return
	}
	a.setActivity(err.Error())
	if a.ledger.Outage.Error != previous || !a.hasLoggedOutage {
		a.hasLoggedOutage = true
		a.Log.Warn("the fleet's work is held up, and will be tried again", "error", err)
	}
}

// pass does all that can be done now, and reports whether a download or a repair should go on at once.
// A failure of the hub stops only the steps that need the hub, and one of the store only
// those that need the store. So the two errors are kept apart until the end.
func (a *Agent) pass(ctx context.Context, readOrders bool) (busy bool, _ error) {
	hubErr := a.conn.Up()
	if hubErr == nil && readOrders {
		clear(a.canaryOutcomes)
		hubErr = a.readOrders(ctx)
		a.hasReadOrders = hubErr == nil
	}

	facts, storeErr := a.catchUp(ctx, readOrders)
	a.updateJudgement(facts, storeErr)
	// If the hub is in reach but its orders could not be read, a recall may be among them.
	mayMissRecall := hubErr != nil && a.conn.Up() == nil
	var gate Why
	var repaired bool
	if storeErr == nil && !mayMissRecall {
		var fillErr error
		gate, fillErr = a.fillInbox(ctx)
		importErr := a.importUrgent(ctx) // also after a failure, for what is in the inbox already
		storeErr = cmp.Or(fillErr, importErr)
	}
	if storeErr == nil && !mayMissRecall {
		repaired, storeErr = a.advanceRepair(ctx, gate)
	}

	if hubErr != nil {
		gate = Why{CauseNoHub, "the store cannot use the hub: " + hubErr.Error()}
	}
	a.explainWaits(ctx, gate, storeErr)

	if hubErr == nil {
		hubErr = a.sendReports(ctx)
	}
	if hubErr == nil {
		busy, hubErr = a.download(ctx)
	}
	if !busy && hubErr == nil && storeErr == nil {
		a.setActivity(gate.Note)
	}

	// Whatever has failed, the ledger must keep what was done.
	if storeErr == nil {
		a.ledger.forgetOld(facts)
	}
	removeErr := a.removeSpentDownloads()
	saveErr := a.saveLedger()
	return busy || repaired, cmp.Or(storeErr, removeErr, saveErr, hubErr)
}

// catchUp saves the new orders, learns what the store has done with its bundles, and carries the orders out.
// The facts that it returns are no newer than the ledger.
func (a *Agent) catchUp(ctx context.Context, checkAllImports bool) (Facts, error) {
	if err := a.saveLedger(); err != nil {
		return Facts{}, err
	}
	facts, err := a.Local.Facts(ctx)
	if err != nil {
		return Facts{}, err
	}
	if err := a.refreshReports(ctx, checkAllImports || facts.Version != a.checkedVersion); err != nil {
		return Facts{}, err
	}
	a.checkedVersion = facts.Version
	if err := a.carryOutOrders(ctx); err != nil {
		return facts, err
	}
	latest, err := a.Local.Facts(ctx)
	if err != nil || latest.Version == facts.Version {
		return facts, err
	}
	return a.catchUp(ctx, true) // the data has changed meanwhile
}

// request limits the time of a request to the hub. The limit follows how long requests
// take, so it is short for a node that is gone and long enough for a slow link.
func (a *Agent) request(ctx context.Context, send func(context.Context) error) error {
	const minTimeout, maxTimeout = 3 * time.Second, 5 * time.Minute
	a.timeout = min(max(a.timeout, minTimeout), maxTimeout)
	requestCtx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	began := time.Now()
	err := send(requestCtx)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		a.timeout *= 2
		return errors.New("the hub does not answer in time")
	case errors.Is(err, nats.ErrNoResponders):
		return errors.New("the hub has none of the fleet's streams in service; head office sets them up when it connects")
	}
	a.timeout = max(a.timeout*9/10, 4*time.Since(began))
	return err
}

// getLast returns the last message of a subject, within the limit of request.
func (a *Agent) getLast(ctx context.Context, stream, subject string) (message, error) {
	var last message
	err := a.request(ctx, func(ctx context.Context) (err error) {
		last, err = getLast(ctx, a.conn, stream, subject)
		return err
	})
	return last, err
}
