package rib

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/dimp/dimp/internal/appliance/settings/value"
)

// How far the stream has been read is kept in the database, and so in its backups. The bus's consumer only follows that.

// position is the row of rib.position.
type position struct {
	consumer               string
	streamCreated          *time.Time
	sequence, doubtfulUpTo uint64
	// ownConsumer is the name that this installation's consumer should have.
	ownConsumer string
}

func (l *Link) readPosition(ctx context.Context) (p position, err error) {
	err = l.Pool.QueryRow(ctx, `
		select consumer, stream_created, sequence, doubtful_up_to, 'dimp-' || left(md5(id || $1), 16) from rib.position, dimp.installation`,
		l.StoreID).Scan(&p.consumer, &p.streamCreated, &p.sequence, &p.doubtfulUpTo, &p.ownConsumer)
	return p, err
}

// openConsumer returns this installation's consumer, which gives the first message that the database lacks.
func (l *Link) openConsumer(ctx context.Context, stream jetstream.Stream) (jetstream.Consumer, position, error) {
	p, err := l.readPosition(ctx)
	if err != nil {
		return nil, p, err
	}
	info := stream.CachedInfo()
	isOtherStream := p.sequence > info.State.LastSeq || p.streamCreated != nil && p.streamCreated.Sub(info.Created).Abs() > time.Second
	if isOtherStream {
		p.sequence = 0
		p.doubtfulUpTo = 0
	}
	last, err := stream.Consumer(ctx, p.consumer)
	if err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, p, err
	}
	if err == nil && !isOtherStream {
		isAhead := last.CachedInfo().AckFloor.Stream > p.sequence
		if p.consumer == p.ownConsumer && !isAhead {
			return last, p, nil
		}
		if isAhead && p.consumer != sharedConsumer {
			p.doubtfulUpTo = max(p.doubtfulUpTo, last.CachedInfo().AckFloor.Stream)
		}
	}
	_, err = l.Pool.Exec(ctx, "update rib.position set consumer = $1, stream_created = $2, sequence = $3, doubtful_up_to = $4",
		p.ownConsumer, info.Created, p.sequence, p.doubtfulUpTo)
	if err != nil {
		return nil, p, err
	}
	consumer, err := replaceConsumer(ctx, stream, p)
	return consumer, p, err
}

// sharedConsumer is the one that earlier releases used, whichever installation they were.
const sharedConsumer = "dimp"

func replaceConsumer(ctx context.Context, stream jetstream.Stream, p position) (jetstream.Consumer, error) {
	if err := stream.DeleteConsumer(ctx, p.ownConsumer); err != nil && !errors.Is(err, jetstream.ErrConsumerNotFound) {
		return nil, err
	}
	return stream.CreateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:        p.ownConsumer,
		FilterSubjects: []string{"rib.shipinfo", "rib.shipinfo.>"},
		DeliverPolicy:  jetstream.DeliverByStartSequencePolicy,
		OptStartSeq:    p.sequence + 1,
		AckPolicy:      jetstream.AckExplicitPolicy,
		AckWait:        5 * time.Second,
		// The bus lets one message out at a time, so they are stored in order, however many dimps consume them.
		MaxAckPending:     1,
		InactiveThreshold: 90 * value.Day,
	})
}

var errRestored = errors.New("the database has been restored, so the stream is read again from its position")

// checkPosition returns errRestored if the database has gone back behind a position.
func (l *Link) checkPosition(ctx context.Context, reached position) error {
	now, err := l.readPosition(ctx)
	if err == nil && (now.ownConsumer != reached.ownConsumer || now.sequence < reached.sequence) {
		return errRestored
	}
	return err
}

var errDoubtful = errors.New("it was consumed before the restore, so the provider may have its document already; " +
	"ask the provider, and then drop it or retry it")
