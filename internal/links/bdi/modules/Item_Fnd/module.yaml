description: the catalogue's items and barcodes
source: DIMP
type: FULL
interfaces:
  - name: item
    columns: [item_id text, name text, description text, department_id text, cost numeric, taxable boolean, tax_group_id integer]
  - name: item_barcode
    columns: [store_id text, barcode text, item_id text]
