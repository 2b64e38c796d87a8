package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
)

// How long head office waits for one answer of the hub.
const (
	// longPatience is what a cluster may need to get over the loss of a node.
	longPatience = time.Minute
	// shortPatience is for a person who is waiting to see something.
	shortPatience = 4 * time.Second
)

// ErrNoAnswer says that the hub is hung, or that the way to it is.
var ErrNoAnswer = errors.New("the hub does not answer")

func noAnswer(cause error) error {
	return fmt.Errorf("%w, so nothing is known of the stores; check the hub and the network to it: %w", ErrNoAnswer, cause)
}

// retry repeats a request for as long as the office's patience lasts.
func (o *Office) retry(ctx context.Context, request func(context.Context) error) error {
	return retryFor(ctx, o.patience, request)
}

// retryFor repeats a request until a time has passed. Each attempt gets more time than the one before.
func retryFor(ctx context.Context, patience time.Duration, request func(context.Context) error) error {
	deadline := time.Now().Add(patience)
	timeout := 2 * time.Second
	for {
		attemptCtx, cancel := context.WithTimeout(ctx, min(timeout, time.Until(deadline)))
		err := request(attemptCtx)
		cancel()
		if !isTransient(err) || ctx.Err() != nil {
			return err
		}
		time.Sleep(50 * time.Millisecond)
		if time.Now().After(deadline) {
			return noAnswer(err)
		}
		timeout = min(2*timeout, bus.Patience)
	}
}

var transientErrors = []error{
	context.DeadlineExceeded,
	nats.ErrNoResponders,
	nats.ErrReconnectBufExceeded,
	nats.ErrDisconnected,
	jetstream.ErrNoStreamResponse,
	jetstream.ErrKeyExists, // someone else has taken an order's number
}

// isTransient reports whether a request that has failed with err may succeed if it is repeated.
func isTransient(err error) bool {
	if slices.ContainsFunc(transientErrors, func(transient error) bool { return errors.Is(err, transient) }) {
		return true
	}
	const codeUnavailable, codeInFlight = 10008, 10164
	refusal, refused := errors.AsType[*jetstream.APIError](err)
	return refused && (refusal.ErrorCode == codeUnavailable || refusal.ErrorCode == codeInFlight)
}
