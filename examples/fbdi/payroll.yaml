# A mapping for payroll.csv. The template's column goes before the colon.
columns:
  ACCOUNTING_DATE: Date
  DATE_CREATED: Date
  SEGMENT3: Account
  ENTERED_DR: Debit
  ENTERED_CR: Credit
  REFERENCE10: Text
constants:
  LEDGER_ID: 2001
  USER_JE_SOURCE_NAME: Payroll
  USER_JE_CATEGORY_NAME: Payroll
  CURRENCY_CODE: EUR
  SEGMENT1: 01
  SEGMENT2: 000
  GROUP_ID: 78
ignore: [Checked]
date_format: DD.MM.YYYY
decimal_mark: ","
