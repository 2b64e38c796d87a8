package dao

var (
	AppendNumeric = appendNumeric
	AppendDate    = appendDate
	AppendTime    = appendTime
)

// Table is a description, with each column as its name and type.
type Table struct {
	Live, Journal string
	Key, Columns  []string
}

// Tables returns the descriptions by name.
func Tables() map[string]Table {
	described := map[string]Table{}
	for _, t := range tables {
		var columns []string
		for _, c := range t.withOrigin() {
			columns = append(columns, c.name+" "+c.typ.name)
		}
		described[t.name] = Table{t.live(), t.journal(), columns[:t.keys], columns}
	}
	return described
}
