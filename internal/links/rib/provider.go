package rib

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/appliance/jobs"
	"github.com/dimp/dimp/internal/links"
	"github.com/dimp/dimp/internal/transfer"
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

// Answer is what a provider says of a document.
type Answer struct {
	Status  string `json:"status" enum:"authorized,rejected"`
	Key     string `json:"key,omitempty" doc:"The NF-e's access key"`
	Message string `json:"message,omitempty"`
}

// The statuses of an Answer.
const (
	answerAuthorized = "authorized"
	answerRejected   = "rejected"
)

func (l *Link) queryDocuments(ctx context.Context, where string, args ...any) ([]Document, error) {
	rows, _ := l.Pool.Query(ctx, `
		select to_jsonb(d) || jsonb_build_object('lines', (
			select jsonb_agg(l order by line_no) from rib.fiscal_document_line l where document_id = id))
		from rib.fiscal_document d
		where `+where, args...)
	return pgx.CollectRows(rows, pgx.RowTo[Document])
}

// Documents returns fiscal documents, the newest first.
func (l *Link) Documents(ctx context.Context, limit, offset int) ([]Document, error) {
	all, err := l.queryDocuments(ctx, "true order by id desc limit $1 offset $2", limit, offset)
	for i := range all {
		all[i].Payload = ""
	}
	return all, err
}

// Record keeps a provider's answer. Once a document is authorized, no other answer changes that.
func (l *Link) Record(ctx context.Context, id int64, a Answer) error {
	status := strings.ToLower(a.Status)
	if status == "authorised" {
		status = answerAuthorized
	}
	if status != answerAuthorized && status != answerRejected {
		return invalid("the status of the answer for document %d is %.40q; it must be authorized or rejected", id, status)
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `
			update rib.fiscal_document set status = $2, provider_key = $3, provider_answer = $4
			where id = $1 and (status <> 'authorized' or (status, provider_key) = ($2, $3))`,
			id, status, strings.ReplaceAll(a.Key, "\x00", ""), strings.ReplaceAll(a.Message, "\x00", ""))
		if err != nil {
			return err
		}
		if tag.RowsAffected() == 0 {
			return links.Refuse(links.ErrConflict, "there is no document %d, or it is authorized already", id)
		}
		if status == answerRejected {
			jobs.NoteTrouble(ctx, fmt.Sprint("the provider has rejected document ", id))
		}
		return fiscalCheck.Run(ctx, tx)
	})
}

// providerIsHTTP reports whether documents are posted to the provider. Otherwise they are written to its folder.
func (l *Link) providerIsHTTP() bool {
	return strings.HasPrefix(l.Provider, "http://") || strings.HasPrefix(l.Provider, "https://")
}

// handOver is the job that gives the provider the new documents, and reads the answers in its folder.
func (l *Link) handOver(ctx context.Context) (string, error) {
	count := 0
	// An HTTP provider has no folder, but needs its lock: two processes must not hand over the same document.
	err := l.withFolder(ctx, l.Provider, func(ctx context.Context, f *folder) (err error) {
		count, err = l.handOverNew(ctx, f)
		if err != nil || l.providerIsHTTP() {
			return err
		}
		return l.readAnswers(ctx, f)
	})
	return fmt.Sprint(count, " documents handed over"), err
}

// handOverNew goes through the new documents in order, and stops at one that the provider does not take.
func (l *Link) handOverNew(ctx context.Context, f *folder) (count int, _ error) {
	for {
		next, err := l.queryDocuments(ctx, "status = 'new' order by id limit 1")
		if err != nil || len(next) == 0 {
			return count, err
		}
		if err := l.handOverDocument(ctx, f, next[0]); err != nil {
			return count, fmt.Errorf("the provider has not taken document %d: %w", next[0].ID, err)
		}
		if err := f.reveal(ctx); err != nil {
			return count, err
		}
		count++
	}
}

func (l *Link) handOverDocument(ctx context.Context, f *folder, d Document) error {
	const markSent = "update rib.fiscal_document set status = 'sent' where id = $1 and status = 'new'"
	body, err := json.Marshal(d)
	if err != nil {
		return err
	}
	if l.providerIsHTTP() {
		if err := l.post(ctx, d.ID, body); err != nil {
			return err
		}
		_, err := l.Pool.Exec(ctx, markSent, d.ID)
		return err
	}
	return pgx.BeginFunc(ctx, l.Pool, func(tx pgx.Tx) error {
		if err := f.stage(ctx, tx, fmt.Sprintf("%d.json", d.ID), body); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, markSent, d.ID)
		return err
	})
}

// post sends a document. If the response is an answer, that is recorded; otherwise the answer is to come later.
func (l *Link) post(ctx context.Context, id int64, body []byte) error {
	response, err := webhook.Post(ctx, l.Provider, body)
	if err != nil {
		return err
	}
	var a Answer
	isJSON := json.Unmarshal(response, &a) == nil
	if !isJSON {
		return nil
	}
	err = l.Record(ctx, id, a)
	if errors.Is(err, links.ErrInvalid) || errors.Is(err, links.ErrConflict) {
		return nil
	}
	return err
}

var answerName = regexp.MustCompile(`(?i)^([0-9]{1,18})\.answer\.json$`)

// readAnswers records and removes the answer files in the provider's folder. One that fails does not stop the others.
func (l *Link) readAnswers(ctx context.Context, f *folder) error {
	if err := f.connect(ctx); err != nil {
		return err
	}
	entries, err := f.conn.List()
	if err != nil {
		return err
	}
	var failures []error
	for _, entry := range entries {
		match := answerName.FindStringSubmatch(entry.Name)
		if match == nil {
			continue
		}
		id, _ := strconv.ParseInt(match[1], 10, 64) // it has only digits
		if err := l.readAnswer(ctx, f.conn, entry, id); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", entry.Name, err))
		}
	}
	return errors.Join(failures...)
}

func (l *Link) readAnswer(ctx context.Context, from transfer.Folder, entry transfer.Entry, id int64) error {
	if entry.Size > 1<<20 {
		return errors.New("it is larger than 1 MiB")
	}
	var content bytes.Buffer
	if err := from.Get(entry.Name, &content); err != nil {
		return err
	}
	var a Answer
	if err := json.NewDecoder(withoutBOM(&content)).Decode(&a); err != nil {
		return err
	}
	if err := l.Record(ctx, id, a); err != nil {
		return err
	}
	return from.Remove(entry.Name)
}
