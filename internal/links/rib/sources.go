package rib

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/bus"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/xsd"
)

// Messages come from two sources: the bus, and the inbox folder.

// subscribe consumes the bus's messages until something fails.
func (l *Link) subscribe(ctx context.Context, conn *bus.Conn) error {
	messages, err := l.openSubscription(ctx, conn)
	if err != nil {
		return err
	}
	defer messages.Stop()
	if err := l.closeInterruption(ctx, consuming); err != nil {
		return err
	}
	for {
		delivered, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		if err := l.consumeDelivered(ctx, delivered); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := delivered.Ack(); err != nil {
			return err
		}
	}
}

func (l *Link) openSubscription(ctx context.Context, conn *bus.Conn) (jetstream.MessagesContext, error) {
	if err := conn.Up(); err != nil {
		return nil, err
	}
	isOwnBus := l.Bus.URL == ""
	stream, err := l.ensureStream(ctx, conn, isOwnBus)
	if err != nil {
		return nil, err
	}
	consumer, err := stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:        "dimp",
		FilterSubjects: []string{"rib.shipinfo", "rib.shipinfo.>"},
		AckPolicy:      jetstream.AckExplicitPolicy,
		AckWait:        5 * time.Second,
		// The bus lets one message out at a time, so they are stored in order, however many dimps consume them.
		MaxAckPending: 1,
	})
	if err != nil {
		return nil, err
	}
	return consumer.Messages(
		jetstream.PullMaxMessages(2),
		jetstream.PullExpiry(bus.Patience),
		jetstream.WithMessagesErrOnMissingHeartbeat(true),
	)
}

// consumeDelivered consumes what the bus has delivered. If that is not XML, it is kept in hospital as it came.
func (l *Link) consumeDelivered(ctx context.Context, delivered jetstream.Msg) error {
	metadata, err := delivered.Metadata()
	if err != nil {
		return err
	}
	name := fmt.Sprint("bus message ", metadata.Sequence.Stream)
	err = l.Consume(ctx, name, bytes.NewReader(delivered.Data()), func(Consumed) {})
	xmlErr, broken := errors.AsType[*xsd.Error](err)
	if !broken {
		return err
	}
	text := strings.ReplaceAll(strings.ToValidUTF8(string(delivered.Data()), "?"), "\x00", "?")
	_, err = l.consume(ctx, message{Source: name, Payload: text, fault: xmlErr})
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
