package rib

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dimp/dimp/internal/appliance/alarm"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/webhook"
)

// Document is what a fiscal provider gets.
type Document struct {
	ID           int64          `json:"id"`
	Type         string         `json:"type"`
	FromLocation string         `json:"from_location"`
	FromType     string         `json:"from_type"`
	ToLocation   string         `json:"to_location"`
	ToType       string         `json:"to_type"`
	ASN          string         `json:"asn_nbr"`
	BOL          string         `json:"bol_nbr"`
	CreatedAt    time.Time      `json:"created_at"`
	Status       string         `json:"status"`
	Key          string         `json:"provider_key"`
	Answer       string         `json:"provider_answer"`
	Lines        []DocumentLine `json:"lines"`
	// Payload is the ShipInfoDesc. It is left out of lists, since it may have a customer's address.
	Payload string `json:"payload,omitempty"`
}

// Answer is a provider's.
type Answer struct {
	Status  string `json:"status" enum:"authorized,rejected"`
	Key     string `json:"key,omitempty" doc:"The NF-e's access key"`
	Message string `json:"message,omitempty"`
}

func (l *Link) documents(ctx context.Context, where string, args ...any) ([]Document, error) {
	rows, _ := l.Pool.Query(ctx, `select (to_jsonb(d) || jsonb_build_object('lines', (select jsonb_agg(l order by line_no) from rib.fiscal_document_line l where document_id = id)))
		from rib.fiscal_document d where `+where, args...)
	return pgx.CollectRows(rows, pgx.RowTo[Document])
}

// Documents returns fiscal documents, the newest first.
func (l *Link) Documents(ctx context.Context, limit, offset int) ([]Document, error) {
	all, err := l.documents(ctx, "true order by id desc limit $1 offset $2", limit, offset)
	for i := range all {
		all[i].Payload = ""
	}
	return all, err
}

// Record keeps a provider's answer. That a document is authorized is final.
func (l *Link) Record(ctx context.Context, id int64, a Answer) error {
	if a.Status = strings.Replace(strings.ToLower(a.Status), "authorised", "authorized", 1); a.Status != "authorized" && a.Status != "rejected" {
		return invalid("the status of the answer for document %d is %.40q; it must be authorized or rejected", id, a.Status)
	}
	tag, err := l.Pool.Exec(ctx, "update rib.fiscal_document set status = $2, provider_key = $3, provider_answer = $4 where id = $1 and (status <> 'authorized' or (status, provider_key) = ($2, $3))",
		id, a.Status, strings.ReplaceAll(a.Key, "\x00", ""), strings.ReplaceAll(a.Message, "\x00", ""))
	if err == nil && tag.RowsAffected() == 0 {
		return links.Refuse(links.ErrConflict, "there is no document %d, or it is authorized already", id)
	} else if err == nil && a.Status == "rejected" {
		l.Bell.Raise(ctx, alarm.Alarm{Kind: "rib_fiscal_rejected", Subject: fmt.Sprint(id), Message: fmt.Sprintf("the fiscal provider has rejected document %d: %.300s", id, a.Message)})
	}
	return err
}

// handOver gives the provider the new documents in order, and stops at one that it does not take.
func (l *Link) handOver(ctx context.Context) (string, error) {
	count := 0
	err := l.withFolder(ctx, l.Provider, func(ctx context.Context, f *folder) error {
		posted := strings.HasPrefix(l.Provider, "http://") || strings.HasPrefix(l.Provider, "https://")
		for ; ; count++ {
			next, err := l.documents(ctx, "status = 'new' order by id limit 1")
			if len(next) == 0 && !posted && err == nil {
				return l.readAnswers(ctx, f)
			} else if len(next) == 0 {
				return err
			}
			id := next[0].ID
			body, _ := json.Marshal(next[0]) // it has nothing that could fail
			if err := pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) (err error) {
				if posted {
					err = l.post(ctx, id, body)
				} else {
					err = f.stage(ctx, tx, fmt.Sprintf("%d.json", id), body)
				}
				if err == nil {
					_, err = tx.Exec(ctx, "update rib.fiscal_document set status = 'sent' where id = $1 and status = 'new'", id)
				}
				return err
			}); err != nil {
				return fmt.Errorf("the provider has not taken document %d: %w", id, err)
			} else if err := f.reveal(ctx); err != nil {
				return err
			}
		}
	})
	return fmt.Sprint(count, " documents handed over"), err
}

// post records the answer if the response has one. If not, it is to come later.
func (l *Link) post(ctx context.Context, id int64, body []byte) error {
	response, err := webhook.Post(ctx, l.Provider, body)
	var a Answer
	if err == nil && json.Unmarshal(response, &a) == nil {
		if err = l.Record(ctx, id, a); errors.Is(err, links.ErrInvalid) || errors.Is(err, links.ErrConflict) {
			return nil
		}
	}
	return err
}

var answerName = regexp.MustCompile(`(?i)^([0-9]{1,18})\.answer\.json$`)

func (l *Link) readAnswers(ctx context.Context, f *folder) (faults error) {
	if err := f.connect(ctx); err != nil {
		return err
	}
	entries, err := f.open.List()
	for _, entry := range entries {
		if match := answerName.FindStringSubmatch(entry.Name); match != nil {
			id, _ := strconv.ParseInt(match[1], 10, 64) // it has only digits
			if err := l.readAnswer(ctx, f, entry.Name, entry.Size, id); err != nil {
				faults = errors.Join(faults, fmt.Errorf("%s: %w", entry.Name, err))
			}
		}
	}
	return cmp.Or(err, faults)
}

func (l *Link) readAnswer(ctx context.Context, f *folder, name string, size, id int64) error {
	var text bytes.Buffer
	var a Answer
	if size > 1<<20 {
		return errors.New("it is larger than 1 MiB")
	} else if err := f.open.Get(name, &text); err != nil {
		return err
	} else if err := json.NewDecoder(transform.NewReader(&text, unicode.BOMOverride(transform.Nop))).Decode(&a); err != nil {
		return err
	} else if err := l.Record(ctx, id, a); err != nil {
		return err
	}
	return f.open.Remove(name)
}
