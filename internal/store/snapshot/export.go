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
	room int // how many bytes of XML the lists of one record may take
	copy *storeCopy
}

// ExportFile is one file of an Export.
type ExportFile struct {
	Header   dto.Header
	sections []section
}

// section emits a run of a file's records.
type section func(ctx context.Context, emit func(dto.Record) error) error

// Read gives work an Export that sees the database at one moment. Long
// lists are spread over records, to keep the XML of each under recordSize.
func Read(ctx context.Context, conn *pgx.Conn, recordSize int, work func(*Export) error) error {
	const ample = 1 << 20
	oneMoment := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	return pgx.BeginTxFunc(ctx, conn, oneMoment, func(tx pgx.Tx) error {
		if err := pgtx.Run(ctx, tx, "set local jit = off", "set local cursor_tuple_fraction = 1"); err != nil {
			return err
		}
		return work(&Export{tx: tx, room: min(recordSize/2, ample)})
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

// fillOf returns a Kill And Fill file.
func fillOf(sections ...section) ExportFile {
	return ExportFile{Header: dto.Header{Method: dto.KillAndFill}, sections: sections}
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
		staffed, err := e.exists(ctx, "select from store.employee")
		if err != nil || !staffed {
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

// whole returns a section for all the records of each head table.
func (e *Export) whole(heads ...string) (sections []section) {
	for _, head := range heads {
		sections = append(sections, e.records(head, table.RowsWhere("true")))
	}
	return sections
}

// exists reports whether a query gives any row.
func (e *Export) exists(ctx context.Context, query string) (found bool, err error) {
	err = e.tx.QueryRow(ctx, "select exists ("+query+")").Scan(&found)
	return found, err
}

// hierarchy is one merchandise or store hierarchy.
type hierarchy struct {
	FunctionID int64
	// Headless is set if it has levels or nodes but no row of its own, since that row's batch was rolled back.
	Headless  bool
	GroupType *int64
}

// trees returns the files of the merchandise or the store hierarchies, whose tables' names
// start with prefix. groupType is SQL for a hierarchy's group type. The first file starts with
// the preload data. A file states one group type, in its root element, so each type needs a file.
func (e *Export) trees(ctx context.Context, prefix, groupType string, preload []section) ([]ExportFile, error) {
	rows, _ := e.tx.Query(ctx, fmt.Sprintf(`
		select function_id, h is not distinct from null, case when h is not distinct from null then 0 else %[2]s end
		from (select function_id from store.%[1]s_level union select function_id from store.%[1]s_node) f
		full join store.%[1]s_hierarchy h using (function_id) order by 3, 1`, prefix, groupType))
	hierarchies, err := pgx.CollectRows(rows, pgx.RowToStructByPos[hierarchy])
	if err != nil {
		return nil, err
	}
	files := []ExportFile{fillOf(preload...)}
	for _, h := range hierarchies {
		if prefix == "store" {
			files = endWithGroupType(files, h.GroupType)
		}
		last := &files[len(files)-1]
		last.sections = append(last.sections, e.hierarchySections(prefix, h)...)
	}
	return files, nil
}

// endWithGroupType makes the last file one for a group type. It adds a file if the last has another.
func endWithGroupType(files []ExportFile, groupType *int64) []ExportFile {
	wanted := dto.Int{Presence: dto.Empty}
	if groupType != nil {
		wanted = dto.Of(*groupType)
	}
	stated := files[len(files)-1].Header.GroupType
	if stated.Presence != dto.Omitted && stated != wanted {
		files = append(files, fillOf())
	}
	files[len(files)-1].Header.GroupType = wanted
	return files
}

// hierarchySections returns the sections for a hierarchy's own record, its levels and its nodes.
func (e *Export) hierarchySections(prefix string, h hierarchy) []section {
	own := table.RowsWhere(fmt.Sprint("function_id = ", h.FunctionID))
	head := own
	if h.Headless {
		// Levels and nodes cannot be written without a hierarchy, so they get one with no name.
		head = func(t *table.Table) string {
			if !t.HeadsTree {
				return ""
			}
			return fmt.Sprintf("select 0 as part, %d as function_id, null::text as name, 0 as group_type", h.FunctionID)
		}
	}
	return []section{e.records(prefix+"_hierarchy", head), e.records(prefix+"_level", own), e.records(prefix+"_node", own)}
}

// customers returns the files of the customers and their groups.
func (e *Export) customers(ctx context.Context) ([]ExportFile, error) {
	onlyPricingGroups, err := e.exists(ctx, `
		select from store.pricing_group
		where not exists (select from store.customer) and not exists (select from store.customer_group)`)
	if err != nil {
		return nil, err
	}
	groups := e.whole("customer_group", "pricing_group")
	if onlyPricingGroups {
		// A fill that has only pricing groups would not remove the customers. So an
		// empty fill does that, and a second file adds the groups.
		addGroups := ExportFile{Header: dto.Header{Method: dto.FullIncremental}, sections: groups}
		return []ExportFile{fillOf(), addGroups}, nil
	}
	businessesLast := func(t *table.Table) string {
		return "select c.is_business is true as part, t.* from " + t.Live() + " t left join store.customer c using (customer_id)"
	}
	return []ExportFile{fillOf(append(groups, e.records("customer", businessesLast))...)}, nil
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
		_, err := pgx.ForEachRow(rows, []any{&name, &digest, &content}, func() error {
			return emit(dto.Image{FileName: dto.Of(name), SHA256: dto.Of([32]byte(digest))}, content)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// records is the section that has the records of a head table.
func (e *Export) records(head string, from table.Relation) section {
	return func(ctx context.Context, emit func(dto.Record) error) error {
		return table.ReadRecords(ctx, e.tx, table.Named(head), e.copied(from), e.room, emit)
	}
}
