description: the catalogue's items, barcodes and prices
source: DIMP
type: FULL
interfaces:
  - name: item
    columns: [item_id text, name text, description text, department_id text, cost numeric, taxable boolean, tax_group_id integer]
  - name: item_barcode
    columns: [store_id text, barcode text, item_id text]
  - name: item_price
    optional: true
    columns: [store_id text, item_id text, has_own_row boolean, for_sale boolean, starts_at timestamptz, price numeric]
