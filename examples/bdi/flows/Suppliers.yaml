description: Send the suppliers each night
schedule: "0 3 * * *"
variables:
  since: 1900-01-01
  dataset_type: FULL
activities:
  - name: prepare
    sql: create table if not exists public.supplier as select 1 as supplier_id, 'Pots & Pans' as name, date '2026-03-02' as since
  - {name: extract, extract: Supplier_Fnd}
  - {name: transport, transport: Supplier_Fnd}
  - {name: import, import: Supplier_Fnd}
