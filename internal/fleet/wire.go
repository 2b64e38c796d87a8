package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/bus"
)

const directGet = "$JS.API.DIRECT.GET."

var errAbsent = errors.New("the hub does not have it")

// place is where a message is in its stream.
type place struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
}

// after holds even if the hub has been rebuilt, or its clock set back.
func (p place) after(q place) bool { return p.Sequence > q.Sequence || p.Time.After(q.Time) }

// stored is a message that a direct get has brought.
type stored struct {
	place
	tokens []string // of its subject
	data   []byte
	// own is false if it was stored as the answer to a request. NATS lets a client
	// have its answers sent to any subject, even one that it may not publish to.
	own bool
}

const subjectHeader = "Dimp-Subject"

func storedOf(m *nats.Msg) (s stored, err error) {
	switch status := m.Header.Get("Status"); status {
	case "":
	case "404":
		return s, errAbsent
	case "503":
		return s, nats.ErrNoResponders
	default:
		return s, fmt.Errorf("the hub answers %s %s; it must be NATS 2.11 or later", status, m.Header.Get("Description"))
	}
	subjects := m.Header.Values(jetstream.SubjectHeader)
	if len(subjects) == 0 {
		return s, errors.New("the hub's answer names no subject")
	}
	last := func(name string) string { // the server's own comes after any that was stored
		values := append([]string{""}, m.Header.Values(name)...)
		return values[len(values)-1]
	}
	s = stored{tokens: strings.Split(last(jetstream.SubjectHeader), "."), data: m.Data, own: len(subjects) == 1 && subjects[0] == m.Header.Get(subjectHeader)}
	if s.Sequence, err = strconv.ParseUint(last(jetstream.SequenceHeader), 10, 64); err == nil {
		s.Time, err = time.Parse(time.RFC3339Nano, last(jetstream.TimeStampHeaer))
	}
	return s, err
}

// says decodes a message that a store has written, and reports whether it is one.
func says[T any](s stored) (value T, ok bool) {
	return value, s.own && json.Unmarshal(s.data, &value) == nil
}

// get returns the last message of a subject, which may have wildcards.
func get(ctx context.Context, conn *bus.Conn, stream, subject string) (stored, error) {
	answer, err := conn.Conn().RequestWithContext(ctx, directGet+stream+"."+subject, nil)
	if err != nil {
		return stored{}, err
	}
	return storedOf(answer)
}

// put stores a value as JSON.
func put[T any](ctx context.Context, conn *bus.Conn, subject string, value T, options ...jetstream.PublishOpt) error {
	data, err := json.Marshal(value)
	if err == nil {
		_, err = conn.PublishMsg(ctx, &nats.Msg{Subject: subject, Data: data, Header: nats.Header{subjectHeader: {subject}}}, options...)
	}
	return err
}

// scan visits the messages that match a subject and are no older than a time, in
// order. Unlike a consumer it leaves nothing behind, and needs no leader.
func scan(ctx context.Context, conn *bus.Conn, stream, subject string, since time.Time, visit func(stored)) error {
	request := struct {
		Subject  string    `json:"next_by_subj"`
		Batch    int       `json:"batch"`
		Since    time.Time `json:"start_time,omitzero"`
		Sequence uint64    `json:"seq,omitempty"`
	}{subject, 5000, since, 0}
	for more := true; more; {
		if err := persist(ctx, func(ctx context.Context) error {
			answers, err := conn.Conn().SubscribeSync(conn.Conn().NewInbox())
			if err != nil {
				return err
			}
			defer answers.Unsubscribe() //nolint:errcheck // it ends with the connection anyway
			body, _ := json.Marshal(request)
			for err = conn.Conn().PublishRequest(directGet+stream, answers.Subject, body); err == nil; {
				var m *nats.Msg
				var s stored
				if m, err = answers.NextMsgWithContext(ctx); err != nil {
					break
				} else if status := m.Header.Get("Status"); status == "204" || status == "404" {
					more = status == "204" && m.Header.Get("Nats-Num-Pending") != "0"
					break
				} else if s, err = storedOf(m); err == nil {
					request.Since, request.Sequence = time.Time{}, s.Sequence+1
					visit(s)
				}
			}
			return err
		}); err != nil {
			return fmt.Errorf("read %s: %w", stream, err)
		}
	}
	return nil
}

// persist repeats a request for as long as a cluster may need to get over the loss of a node.
func persist(ctx context.Context, request func(context.Context) error) error {
	for began, patience := time.Now(), 2*time.Second; ; patience = min(2*patience, bus.Patience) {
		limited, cancel := context.WithTimeout(ctx, patience)
		err := request(limited)
		cancel()
		passing := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrNoResponders) || errors.Is(err, jetstream.ErrNoStreamResponse) ||
			errors.Is(err, nats.ErrReconnectBufExceeded) || errors.Is(err, nats.ErrDisconnected) || errors.Is(err, jetstream.ErrKeyExists)
		if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
			const unavailable, inFlight = 10008, 10164
			passing = passing || refusal.ErrorCode == unavailable || refusal.ErrorCode == inFlight
		}
		if !passing || ctx.Err() != nil || time.Since(began) > time.Minute {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
