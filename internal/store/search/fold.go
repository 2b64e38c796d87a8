package search

import (
	"fmt"

	"github.com/jackc/pgx/v5"
)

// nameOfText is SQL for the name that a row of store.item_text gives its item.
const nameOfText = "coalesce(name, description)"

// The marks and letters that are typed as another, but that Unicode does not take apart.
const (
	unusualCharacters = "’‘ʼ´′“”‐‑–—øØłŁđĐı"
	typedCharacters   = `'''''""----oOlLdDi`
)

// folded is SQL for a text as it is searched: in lower case, without accents, and with
// straight quotes. It needs no extension. The index of names is on this expression, so
// a change here needs an index of a new name.
func folded(conn *pgx.Conn, text string) string {
	if conn.PgConn().ParameterStatus("server_encoding") != "UTF8" {
		return "lower(" + text + ")" // normalize works only in UTF-8
	}
	typed := fmt.Sprintf("translate(%s, $$%s$$, $$%s$$)", text, unusualCharacters, typedCharacters)
	noAccents := fmt.Sprintf(`regexp_replace(normalize(%s, nfkd), '[\u0300-\u036f]', '', 'g')`, typed)
	spelledOut := fmt.Sprintf("replace(replace(replace(lower(%s), 'ß', 'ss'), 'æ', 'ae'), 'œ', 'oe')", noAccents)
	// Most names are ASCII, and are spared all that.
	return fmt.Sprintf("case when octet_length(%[1]s) = length(%[1]s) then lower(%[1]s) else %[2]s end", text, spelledOut)
}
