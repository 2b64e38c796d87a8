// Package waiting lets code that may wait for long say what it waits for.
package waiting

import (
	"context"
	"time"
)

// Patience is how long a wait may last before it is told of.
const Patience = 3 * time.Second

// Listener is told of each long wait, in a sentence.
type Listener func(message string)

type listenerKey struct{}

// WithListener returns a context whose waits a listener is told of.
func WithListener(ctx context.Context, listener Listener) context.Context {
	return context.WithValue(ctx, listenerKey{}, listener)
}

// ListenerOf returns a context's listener, or one that does nothing.
func ListenerOf(ctx context.Context) Listener {
	if listener, found := ctx.Value(listenerKey{}).(Listener); found {
		return listener
	}
	return func(string) {}
}

// Begin starts a wait. Call end when it is over.
func (l Listener) Begin(what string) (end func()) {
	timer := time.AfterFunc(Patience, func() { l("Waiting for " + what + ".") })
	return func() { timer.Stop() }
}
