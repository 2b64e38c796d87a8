package rib

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// Messages come from two sources: the bus, and the inbox folder.

// subscribe consumes the bus's messages until something fails.
func (l *Link) subscribe(ctx context.Context, conn *bus.Conn) error {
	messages, reached, err := l.openSubscription(ctx, conn)
	if err != nil {
		return err
	}
	defer messages.Stop()
	if err := l.closeInterruption(ctx, consuming); err != nil {
		return err
	}
	for {
		waitCtx, cancel := context.WithTimeout(ctx, 3*bus.Patience)
		delivered, err := messages.Next(jetstream.NextContext(waitCtx))
		cancel()
		isQuiet := errors.Is(err, context.DeadlineExceeded)
		if err != nil && !isQuiet {
			return err
		}
		if err := l.checkPosition(ctx, reached); err != nil {
			return err
		}
		if isQuiet {
			continue
		}
		if err := l.consumeDelivered(ctx, delivered, &reached); err != nil {
			return err
		}
		if err := delivered.Ack(); err != nil {
			return err
		}
	}
}

func (l *Link) openSubscription(ctx context.Context, conn *bus.Conn) (_ jetstream.MessagesContext, start position, _ error) {
	if err := conn.Up(); err != nil {
		return nil, start, err
	}
	isOwnBus := l.Bus.URL == ""
	stream, err := l.ensureStream(ctx, conn, isOwnBus)
	if err != nil {
		return nil, start, err
	}
	if err := l.reportFaultsOf(ctx, conn); err != nil {
		return nil, start, err
	}
	consumer, start, err := l.openConsumer(ctx, stream)
	if err != nil {
		return nil, start, err
	}
	messages, err := consumer.Messages(
		jetstream.PullMaxMessages(2),
		jetstream.PullExpiry(bus.Patience),
		jetstream.WithMessagesErrOnMissingHeartbeat(true),
	)
	return messages, start, err
}

// consumeDelivered consumes what the bus has delivered, and moves the position on.
// If that is not XML, it is kept in hospital as it came.
func (l *Link) consumeDelivered(ctx context.Context, delivered jetstream.Msg, reached *position) error {
	metadata, err := delivered.Metadata()
	if err != nil {
		return err
	}
	sequence := metadata.Sequence.Stream
	name := fmt.Sprint("bus message ", sequence)
	err = eachMessage(name, bytes.NewReader(delivered.Data()), func(m message) error {
		m.isDoubtful = sequence <= reached.doubtfulUpTo && l.Provider != ""
		_, err := l.consume(ctx, m)
		return err
	})
	if xmlErr, broken := errors.AsType[*xsd.Error](err); broken {
		text := strings.ReplaceAll(strings.ToValidUTF8(string(delivered.Data()), "?"), "\x00", "?")
		_, err = l.consume(ctx, message{Source: name, Payload: text, fault: xmlErr})
	}
	if err != nil {
		return err
	}
	reached.sequence = max(reached.sequence, sequence)
	_, err = l.Pool.Exec(ctx, "update rib.position set sequence = greatest(sequence, $1) where consumer = $2", sequence,
		reached.ownConsumer)
	return err
}

// consumeInbox is the job that takes the inbox's files, in the order of their names.
func (l *Link) consumeInbox(ctx context.Context) (string, error) {
	count := 0
	err := l.TakeFiles(ctx, l.Inbox, func(f *links.Taken) error {
		err := l.Consume(ctx, f.Name, f, func(c Consumed) {
			count++
			if c.HospitalID != 0 {
				jobs.NoteTrouble(ctx, fmt.Sprintf("message %d is in hospital", c.HospitalID))
			}
		})
		if err == nil {
			if err := l.failedFiles().RemoveCutCopies(ctx, f); err != nil {
				return err
			}
			return f.MoveTo("archive")
		}
		xmlErr, broken := errors.AsType[*xsd.Error](err)
		if !broken {
			return err
		}
		if f.MayBeArriving() {
			return links.ErrEnough // so that later files do not overtake it
		}
		jobs.NoteTrouble(ctx, f.Name+" is in failed/ now")
		return l.failedFiles().Add(ctx, f, xmlErr.Error())
	})
	if err == nil {
		err = l.failedFiles().Review(ctx)
	}
	return fmt.Sprint(count, " messages"), err
}
