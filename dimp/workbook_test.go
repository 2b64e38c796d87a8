package dimp_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dimp/dimp/dimp"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

// The styles of a workbook's cells.
const asDate, asUPC, asEuros = 1, 2, 3

// workbookParts returns a workbook as a spreadsheet writes one. Each worksheet is the XML of its rows.
func workbookParts(worksheets ...string) files {
	const main = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	const related = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
	const relationships = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">%s</Relationships>`
	parts := files{
		"_rels/.rels": fmt.Sprintf(relationships, `<Relationship Id="r" Type="`+related+`/officeDocument" Target="xl/workbook.xml"/>`),
		"xl/styles.xml": `<styleSheet ` + main + `><numFmts><numFmt numFmtId="164" formatCode="000000000000"/>
			<numFmt numFmtId="165" formatCode="[Red]#,##0\ &quot;Euros&quot;"/></numFmts>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/></cellXfs></styleSheet>`,
	}
	var listed, targets string
	for i, rows := range worksheets {
		listed += fmt.Sprintf(`<sheet name="Tab %d" sheetId="%[1]d" r:id="r%[1]d"/>`, i+1)
		targets += fmt.Sprintf(`<Relationship Id="r%d" Type="%s/worksheet" Target="worksheets/sheet%[1]d.xml"/>`, i+1, related)
		parts[fmt.Sprintf("xl/worksheets/sheet%d.xml", i+1)] = `<worksheet ` + main + `><sheetData>` + rows + `</sheetData></worksheet>`
	}
	parts["xl/workbook.xml"] = `<workbook ` + main + ` xmlns:r="` + related + `"><sheets>` + listed + `</sheets></workbook>`
	parts["xl/_rels/workbook.xml.rels"] = fmt.Sprintf(relationships, targets)
	return parts
}

func workbook(t *testing.T, worksheets ...string) string {
	return storetest.Write(t, "book.xlsx", storetest.Zip(workbookParts(worksheets...)))
}

// xlsxRow is a row of a worksheet. A cell that is not XML already is a text.
func xlsxRow(number int, cells ...string) string {
	for i, cell := range cells {
		if !strings.HasPrefix(cell, "<c") {
			cells[i] = `<c t="inlineStr"><is><t>` + cell + `</t></is></c>`
		}
	}
	return fmt.Sprintf(`<row r="%d">%s</row>`, number, strings.Join(cells, ""))
}

func numberCell(value string, style int) string {
	return fmt.Sprintf(`<c s="%d"><v>%s</v></c>`, style, value)
}

func TestAWorkbooksNumbersAndDates(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.Sheets.DecimalMark = "," // which is about texts only
	notes := xlsxRow(1, "Read me")
	result := s.Try(workbook(t, notes, xlsxRow(1, "Range")+xlsxRow(4, "SKU", "UPC", "Price", "pack_weight_count", "for sale")+
		xlsxRow(5, numberCell("1", 0), numberCell("12345678905", asUPC), numberCell("19.989999999999998", asEuros), numberCell("1.234", 0),
			`<c t="b"><v>0</v></c>`)+
		xlsxRow(9, "2", numberCell("36000291452", 0), `<c><f>C5*2</f><v>39.98</v></c>`, `<c t="str"><f>""</f><v></v></c>`)+
		xlsxRow(10, "3", numberCell("4.006381333931E+12", 0), "1.234")))
	storetest.Says(t, result, dimp.Processed, `column B (UPC) of worksheet "Tab 2" has numbers that had lost their leading zeros`)
	s.Expect(`select item_id, barcode, opening_price, pack_weight_count, authorized_for_sale
		from store.item join store.store_item using (item_id) join store.barcode using (item_id) order by 1`,
		"1|012345678905|19.99|1.234|f", "2|036000291452|39.98||t", "3|4006381333931|1234.00||t")

	s.Import(workbook(t, xlsxRow(1, "item_id", "price", "starts", "ends")+
		xlsxRow(2, "1", numberCell("5", 0), numberCell("47941.75", asDate), numberCell("47942", asDate))))
	for at, want := range map[string]string{"2031-04-03 17:59": "19.99", "2031-04-03 18:00": "5.00", "2031-04-04 23:59": "5.00",
		"2031-04-05": "19.99"} {
		s.Expect(priceAt("1", at), want)
	}
}

func TestWhatAWorkbookRejects(t *testing.T) {
	t.Parallel()
	s := storetest.New(t)
	s.Options.DataDir = t.TempDir()
	header := xlsxRow(1, "item_id", "barcode", "price")
	for row, want := range map[string]string{
		xlsxRow(7, "1", numberCell("4006380000000", 0)):      "rounded",
		xlsxRow(7, "1", "A", numberCell("47941", asDate)):    "has made a date of it",
		xlsxRow(7, "1", "A", `<c><f>1+1</f></c>`):            "value is not stored",
		xlsxRow(7, "1", "A", `<c t="e"><v>#DIV/0!</v></c>`):  "a spreadsheet's error",
		xlsxRow(7, "1", "A", numberCell("12.3456", asEuros)): "at most 2 decimals",
	} {
		result := s.Try(workbook(t, header+row))
		storetest.Says(t, result, dimp.Partial, want)
		if line := result.Files[0].Errors[0].Line; line != 7 || !strings.HasSuffix(result.Rejects, ".xlsx") {
			t.Errorf("%s: the error is in row %d, and the rejects are %s", want, line, result.Rejects)
		}
		storetest.Says(t, s.Try(result.Rejects), dimp.Partial) // unmended, it must not pass
	}
	good := header + xlsxRow(2, "1", "A", "1")
	for path, want := range map[string]string{
		workbook(t, good, good):                                         "--worksheet",
		workbook(t, good+`<row r="3"><c>`):                              "damaged",
		workbook(t, good+xlsxRow(2, "2")):                               "out of order",
		workbook(t, good+`<row r="3"><c t="s"><v>9</v></c></row>`):      "texts are missing",
		workbook(t, good+`<row r="3"><c r="XFD3"><v>9</v></c></row>`):   "over 1000 columns",
		workbook(t, good+strings.Repeat(" ", 20<<20)):                   "past a limit",
		storetest.Write(t, "old.xlsx", []byte("\xd0\xcf\x11\xe0 .xls")): "not a whole workbook",
	} {
		storetest.Says(t, s.Try(path), dimp.Failed, want)
	}
	s.Expect(itemIDs)
}
