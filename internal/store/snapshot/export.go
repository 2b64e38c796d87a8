package snapshot

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/pgtx"
	"github.com/dimp/dimp/internal/store/table"
)

// Export reads the master data as records that would fill it again.
type Export struct {
	tx   pgx.Tx
	room int
}

// ExportFile is one file of an Export.
type ExportFile struct {
	Header   dto.Header
	sections []section
}

// section is a run of a file's records.
type section func(ctx context.Context, emit func(dto.Record) error) error

// Read gives work an Export that sees the database at one moment. Long
// lists are spread over records, to keep the XML of each under recordSize.
func Read(ctx context.Context, conn *pgx.Conn, recordSize int, work func(*Export) error) error {
	const ample = 1 << 20
	return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
		if err := pgtx.Run(ctx, tx, "set local jit = off", "set local cursor_tuple_fraction = 1"); err != nil {
			return err
		}
		return work(&Export{tx, min(recordSize/2, ample)})
	})
}

// Records emits the file's records, in the published order.
func (f ExportFile) Records(ctx context.Context, emit func(dto.Record) error) error {
	for _, s := range f.sections {
		if err := s(ctx, emit); err != nil {
			return err
		}
	}
	return nil
}

func fillOf(sections ...section) ExportFile {
	return ExportFile{dto.Header{Method: dto.KillAndFill}, sections}
}

// Files returns the files of an import type, in the order to import them.
func (e *Export) Files(ctx context.Context, typ dto.Type) ([]ExportFile, error) {
	switch typ {
	case dto.MerchandiseType:
		return e.trees(ctx, "merchandise", "0", e.whole("department", "merchandise_group"))
	case dto.StoreType:
		return e.trees(ctx, "store", "group_type", e.whole("region", "district", "retail_store"))
	case dto.CustomerType:
		return e.customers(ctx)
	case dto.PricingType:
		return e.pricing(ctx)
	case dto.EmployeeType: // its schema allows no empty file
		if staffed, err := e.exists(ctx, "select from store.employee"); !staffed {
			return nil, err
		}
	}
	var heads []string
	for _, entity := range table.Entities {
		if entity.Type == typ && entity.Owner == nil {
			heads = append(heads, entity.Head().Name)
		}
	}
	return []ExportFile{fillOf(e.whole(heads...)...)}, nil
}

func (e *Export) whole(heads ...string) (sections []section) {
	for _, head := range heads {
		sections = append(sections, e.records(head, table.RowsWhere("true")))
	}
	return sections
}

func (e *Export) exists(ctx context.Context, query string) (found bool, err error) {
	err = e.tx.QueryRow(ctx, "select exists ("+query+")").Scan(&found)
	return found, err
}

// trees puts hierarchies after the preload data. Their group type belongs to
// the root element, so each needs a file.
func (e *Export) trees(ctx context.Context, prefix, groupType string, preload []section) ([]ExportFile, error) {
	rows, _ := e.tx.Query(ctx, fmt.Sprintf(`
		select function_id, h is not distinct from null, case when h is not distinct from null then 0 else %[2]s end
		from (select function_id from store.%[1]s_level union select function_id from store.%[1]s_node) f
		full join store.%[1]s_hierarchy h using (function_id) order by 3, 1`, prefix, groupType))
	files := []ExportFile{fillOf(preload...)}
	var id int64
	var headless bool
	var group *int64
	_, err := pgx.ForEachRow(rows, []any{&id, &headless, &group}, func() error {
		f := &files[len(files)-1]
		if prefix == "store" {
			wanted := dto.Int{Presence: dto.Empty}
			if group != nil {
				wanted = dto.Of(*group)
			}
			if f.Header.GroupType.Presence != dto.Omitted && f.Header.GroupType != wanted {
				files = append(files, fillOf())
				f = &files[len(files)-1]
			}
			f.Header.GroupType = wanted
		}
		own := table.RowsWhere(fmt.Sprint("function_id = ", id))
		head := own
		if headless { // its batch was rolled back, but levels and nodes cannot be written without one
			bare := fmt.Sprintf("select 0 as part, %d as function_id, null::text as name, 0 as group_type", id)
			head = func(t *table.Table) string {
				if t.HeadsTree {
					return bare
				}
				return ""
			}
		}
		f.sections = append(f.sections, e.records(prefix+"_hierarchy", head), e.records(prefix+"_level", own), e.records(prefix+"_node", own))
		return nil
	})
	return files, err
}

func (e *Export) customers(ctx context.Context) ([]ExportFile, error) {
	groups := e.whole("customer_group", "pricing_group")
	onlyPricingGroups, err := e.exists(ctx, "select from store.pricing_group where not exists (select from store.customer) and not exists (select from store.customer_group)")
	if onlyPricingGroups { // a fill of those alone would leave the customers be
		return []ExportFile{fillOf(), {dto.Header{Method: dto.FullIncremental}, groups}}, err
	}
	businessesLast := func(t *table.Table) string {
		return "select c.is_business is true as part, t.* from " + t.Live() + " t left join store.customer c using (customer_id)"
	}
	return []ExportFile{fillOf(append(groups, e.records("customer", businessesLast))...)}, err
}

// Images emits the pictures that the records of an import type name.
func (e *Export) Images(ctx context.Context, typ dto.Type, emit func(dto.Image, []byte) error) error {
	for _, t := range table.All {
		if t.Entity.Type != typ || !t.HasImage() {
			continue
		}
		var name string
		var digest, content []byte
		rows, _ := e.tx.Query(ctx, "select distinct on (1, 2) file_name, sha256(content), content from "+t.Live()+" order by 1, 2")
		if _, err := pgx.ForEachRow(rows, []any{&name, &digest, &content}, func() error {
			return emit(dto.Image{FileName: dto.Of(name), SHA256: dto.Of([32]byte(digest))}, content)
		}); err != nil {
			return err
		}
	}
	return nil
}

// records is the section that has the records of a head table.
func (e *Export) records(head string, from table.Relation) section {
	return func(ctx context.Context, emit func(dto.Record) error) error {
		return table.ReadRecords(ctx, e.tx, table.Named(head), from, e.room, emit)
	}
}
