package dimp

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/dao"
)

// warnOfFindings warns of what the applied files have made odd.
func (r *run) warnOfFindings(dbCtx context.Context, tx pgx.Tx, applied []*File) error {
	orphans, err := dao.WorkOf(applied...).NewOrphans(dbCtx, tx, r.loader, 1)
	for _, o := range orphans {
		r.result.Warn(Message{Message: fmt.Sprintf("new orphans: %s: %s, such as %s, which names %s; dimp check lists them",
			o.What, humanize.Comma(int64(o.Count)), o.Examples[0].Key, o.Examples[0].Value)})
	}
	return err
}
