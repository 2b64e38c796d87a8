package importlog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/history"
)

// WorkOf returns what some files did to the tables. No other file may have been applied since.
func WorkOf(files ...*File) history.Work {
	return history.WorkOf(historyFiles(files)...)
}

// PastWorkOf is WorkOf for files that others may have followed.
func PastWorkOf(ctx context.Context, tx pgx.Tx, files ...*File) (history.Work, error) {
	return history.PastWorkOf(ctx, tx, historyFiles(files)...)
}

func historyFiles(files []*File) []history.File {
	converted := make([]history.File, len(files))
	for i, f := range files {
		converted[i] = history.File{ID: f.ID, Type: dto.Type(f.Type)}
	}
	return converted
}
