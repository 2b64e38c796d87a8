description: RFID tag reads
source: EXTERNAL
type: FULL
interfaces:
  # All is text, so that a row with a bad value can stay here until it is mended.
  - name: ext_rfid
    columns:
      - epc text
      - item_id text
      - location_id text
      - location_type text
      - zone_id text
      - event_date text
      - source_file text
      - source_line text
