package importlog

import "github.com/dimp/dimp/dao"

// What the log holds. These types are public, so they are defined in dao/result.go.
type (
	Import     = dao.Import
	File       = dao.File
	Messages   = dao.Messages
	Message    = dao.Message
	Status     = dao.Status
	Reading    = dao.Reading
	Checkpoint = dao.Checkpoint
	Progress   = dao.Progress
)

// ErrNoImport reports that the log has no such import.
var ErrNoImport = dao.ErrNoImport

// NoMessages returns Messages whose lists are empty, not nil, so that they are [] in JSON.
func NoMessages() Messages { return dao.NoMessages() }
