package main

import (
	"context"
	"errors"
)

// backUp makes one backup and prunes old ones, and says what it did.
func (a *app) backUp(ctx context.Context, db database) (summary string, err error) {
	return "", errors.ErrUnsupported
}
