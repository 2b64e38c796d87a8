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

// ImportsWith returns the imports that some files belong to.
func ImportsWith(ctx context.Context, tx pgx.Tx, files history.FileSet) ([]*Import, error) {
	return readImports(ctx, tx, "where id in (select import_id from dimp.import_file where id = any($1))", []int32(files))
}
