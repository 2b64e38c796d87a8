package service

import (
	"context"
	"errors"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/importlog"
)

// Imports returns the imports whose bundle has a text in its name, the newest first.
func (s *Service) Imports(ctx context.Context, name string, page Page) ([]*dimp.Result, error) {
	return importlog.FindImports(ctx, s.Pool, name, page.Limit, page.Offset)
}

// Import returns one import.
func (s *Service) Import(ctx context.Context, id int32) (*dimp.Result, error) {
	result, err := importlog.ImportByID(ctx, s.Pool, id)
	if errors.Is(err, importlog.ErrNoImport) {
		return nil, fail(ErrNotFound, "there is no import %d", id)
	}
	return result, err
}

// IsPersonal reports whether a file was read as a type whose records a reader may not see.
func IsPersonal(f *dimp.File) bool { return dto.Type(f.Type).IsPersonal() }
