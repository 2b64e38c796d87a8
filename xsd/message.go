package xsd

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
)

//go:embed rib/*.xsd
var messageFiles embed.FS

// MessageFiles returns the schemas of the bus's messages.
func MessageFiles() fs.FS {
	files, _ := fs.Sub(messageFiles, "rib") // the folder is embedded above
	return files
}

var messageSchemas sync.Map

func messageSchema(root string) (*Schema, error) {
	if s, ok := messageSchemas.Load(root); ok {
		return s.(*Schema), nil
	}
	s, err := Load(MessageFiles(), root)
	if err == nil {
		messageSchemas.Store(root, s)
	}
	return s, err
}

// ReadMessage validates a whole document of the bus, and returns its root. Its first
// fault is an *Error. A payload may have no unknown element but a retailer's extension,
// since that might be a misspelt line of a shipment.
func ReadMessage(text, root string) (*Element, error) {
	schema, err := messageSchema(root)
	if err != nil {
		return nil, err
	}
	r, err := NewReader(strings.NewReader(text), schema, Options{MaxRecordSize: len(text) + chunkSize, whole: true})
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.root, nil
		}
		if err != nil {
			return nil, err
		}
		for _, p := range record.Problems {
			if !p.Warning {
				return nil, &Error{p.Line, p.Message}
			}
			isExtension := strings.Contains(p.skipped, "}ExtOf")
			if p.skipped != "" && root != "RibMessages" && !isExtension {
				message := fmt.Sprintf("unknown element %s in %s would be lost; correct or remove it", Quote(p.skipped), p.skippedFrom)
				return nil, &Error{p.Line, message}
			}
		}
	}
}
