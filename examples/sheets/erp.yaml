# A mapping for erp.csv. dimp's column goes before the colon. EAN is known without it.
columns:
  item_id: Artikel
  name: Bezeichnung
  price: VK brutto
constants:
  tax_group: 100
ignore: [Lager]
date_format: DD.MM.YYYY
decimal_mark: ","
