description: the suppliers
source: PURCHASING
type: FULL
interfaces:
  - name: supplier
    columns: [supplier_id integer, name text, since date]
