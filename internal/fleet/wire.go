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

// directGet starts the subject of a request for a stored message, which any replica may answer.
const directGet = "$JS.API.DIRECT.GET."

// The statuses that an answer to a direct get has when it brings no message.
const (
	statusEndOfBatch   = "204"
	statusNotFound     = "404"
	statusNoResponders = "503"
)

// subjectHeader has the subject that dimp sent a message to. See message.genuine.
const subjectHeader = "Dimp-Subject"

var errAbsent = errors.New("the hub does not have it")

// position is where a message is in its stream.
type position struct {
	Sequence uint64    `json:"sequence"`
	Time     time.Time `json:"time"`
}

// after reports whether p is the later one. Either field may show it, since the sequence
// starts again if the hub is rebuilt, and the time goes back if its clock is set back.
func (p position) after(q position) bool { return p.Sequence > q.Sequence || p.Time.After(q.Time) }

// message is a stored message that a direct get has brought.
type message struct {
	position
	tokens []string // the parts of its subject
	data   []byte
	// genuine is false if it was stored as the answer to a request. NATS lets a client
	// have its answers sent to any subject, even one that it may not publish to.
	genuine bool
}

// parseAnswer returns the message in the answer to a direct get.
func parseAnswer(answer *nats.Msg) (message, error) {
	header := answer.Header
	status := header.Get("Status")
	switch {
	case status == statusNotFound:
		return message{}, errAbsent
	case status == statusNoResponders:
		return message{}, nats.ErrNoResponders
	case status != "":
		return message{}, fmt.Errorf("the hub answers %s %s; it must be NATS 2.11 or later", status, header.Get("Description"))
	}
	subjects := header.Values(jetstream.SubjectHeader)
	if len(subjects) == 0 {
		return message{}, errors.New("the hub's answer names no subject")
	}
	sequence, err := strconv.ParseUint(serverValue(header, jetstream.SequenceHeader), 10, 64)
	if err != nil {
		return message{}, err
	}
	storedAt, err := time.Parse(time.RFC3339Nano, serverValue(header, jetstream.TimeStampHeaer))
	if err != nil {
		return message{}, err
	}
	return message{
		position: position{Sequence: sequence, Time: storedAt},
		tokens:   strings.Split(serverValue(header, jetstream.SubjectHeader), "."),
		data:     answer.Data,
		genuine:  len(subjects) == 1 && subjects[0] == header.Get(subjectHeader),
	}, nil
}

// serverValue returns a header's last value. The server adds its own after any that was stored with the message.
func serverValue(header nats.Header, name string) string {
	values := header.Values(name)
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// decodeFromStore decodes a message that a store has written. It reports false for one that is forged or damaged.
func decodeFromStore[T any](m message) (value T, ok bool) {
	if !m.genuine {
		return value, false
	}
	err := json.Unmarshal(m.data, &value)
	return value, err == nil
}

// getLast returns the last message of a subject, which may have wildcards.
func getLast(ctx context.Context, conn *bus.Conn, stream, subject string) (message, error) {
	answer, err := conn.Conn().RequestWithContext(ctx, directGet+stream+"."+subject, nil)
	if err != nil {
		return message{}, err
	}
	return parseAnswer(answer)
}

// putJSON stores a value under a subject.
func putJSON[T any](ctx context.Context, conn *bus.Conn, subject string, value T, options ...jetstream.PublishOpt) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = conn.PublishMsg(ctx, &nats.Msg{Subject: subject, Data: data, Header: nats.Header{subjectHeader: {subject}}}, options...)
	return err
}

// batchRequest is a direct get of many messages, from a time or from a sequence number.
type batchRequest struct {
	Subject  string    `json:"next_by_subj"`
	Batch    int       `json:"batch"`
	Since    time.Time `json:"start_time,omitzero"`
	Sequence uint64    `json:"seq,omitempty"`
}

// scan visits the messages that match a subject and are no older than a time, in order.
// Unlike a JetStream consumer it leaves nothing behind on the hub, and needs no leader.
func (o *Office) scan(ctx context.Context, stream, subject string, since time.Time, visit func(message)) error {
	request := &batchRequest{Subject: subject, Batch: 5000, Since: since}
	more := true
	for more {
		err := o.retry(ctx, func(ctx context.Context) (err error) {
			from := request.Sequence
			more, err = scanBatch(ctx, o.conn, stream, request, visit)
			if isTransient(err) && request.Sequence > from {
				more = true
				return nil // the hub is only slow, so patience starts afresh
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("read %s: %w", stream, err)
		}
	}
	return nil
}

// scanBatch visits one batch, and reports whether more messages follow. It moves the
// request past each message that it visits, so that neither a retry nor the next batch repeats one.
func scanBatch(ctx context.Context, conn *bus.Conn, stream string, request *batchRequest, visit func(message)) (more bool, _ error) {
	answers, err := conn.Conn().SubscribeSync(conn.Conn().NewInbox())
	if err != nil {
		return false, err
	}
	defer answers.Unsubscribe() //nolint:errcheck // it ends with the connection anyway
	body, err := json.Marshal(request)
	if err != nil {
		return false, err
	}
	if err := conn.Conn().PublishRequest(directGet+stream, answers.Subject, body); err != nil {
		return false, err
	}
	for {
		answer, err := answers.NextMsgWithContext(ctx)
		if err != nil {
			return false, err
		}
		switch answer.Header.Get("Status") {
		case statusEndOfBatch:
			return answer.Header.Get("Nats-Num-Pending") != "0", nil
		case statusNotFound:
			return false, nil
		}
		m, err := parseAnswer(answer)
		if err != nil {
			return false, err
		}
		request.Since = time.Time{}
		request.Sequence = m.Sequence + 1
		visit(m)
	}
}
