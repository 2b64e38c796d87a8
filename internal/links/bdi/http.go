package bdi

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
)

// This file is the receiver's end of the protocol in docs/bdi.md. The sender's end is in client.go.

const largestJSONRequest = 1 << 20

// imported is the answer to a request to run an importer.
type imported struct {
	Summary string `json:"summary"`
}

// Routes returns the receiver's handlers by pattern. The caller checks the token, and reports errors.
func (l *Link) Routes() map[string]func(http.ResponseWriter, *http.Request) error {
	return map[string]func(http.ResponseWriter, *http.Request) error{
		"PUT /bdi/sets/{key}":                 receiptHandler(l.begin),
		"PUT /bdi/sets/{key}/blocks/{number}": l.handleBlock,
		"POST /bdi/sets/{key}/finish":         receiptHandler(l.finish),
		"POST /bdi/modules/{module}/import":   l.handleImport,
	}
}

// receiptHandler makes the handler of a request that has JSON about a set, and is answered with a Receipt.
func receiptHandler[Body header | trailer](
	handle func(ctx context.Context, key string, body Body) (Receipt, error),
) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var body Body
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, largestJSONRequest)).Decode(&body); err != nil {
			return invalid("the body is not the JSON that is expected: %v", err)
		}
		receipt, err := handle(r.Context(), r.PathValue("key"), body)
		if err != nil {
			return err
		}
		return writeAnswer(w, receipt)
	}
}

func (l *Link) handleBlock(w http.ResponseWriter, r *http.Request) error {
	number, err := strconv.Atoi(r.PathValue("number"))
	if err != nil {
		return invalid("blocks are numbered from 0")
	}
	content, err := io.ReadAll(http.MaxBytesReader(w, r.Body, largestBlock))
	if err != nil {
		return err
	}
	query := r.URL.Query()
	b := block{Number: number, Interface: query.Get("interface"), SHA256: query.Get("sha256"), Content: content}
	return l.put(r.Context(), r.PathValue("key"), b)
}

func (l *Link) handleImport(w http.ResponseWriter, r *http.Request) error {
	summary, err := l.runImporter(r.Context(), r.PathValue("module"))
	if err != nil {
		return err
	}
	return writeAnswer(w, imported{summary})
}

func writeAnswer[T Receipt | imported](w http.ResponseWriter, body T) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(body)
}
