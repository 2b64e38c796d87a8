# Journal import into GL_INTERFACE.
name: GlInterface
package: /oracle/apps/ess/financials/generalLedger/programs/common
job: JournalImportLauncher
parameters:
  - {name: access_set}
  - {name: source, column: USER_JE_SOURCE_NAME}
  - {name: ledger, column: LEDGER_ID}
  - {name: group, column: GROUP_ID}
  - {name: suspense, default: N}
  - {name: summary, default: N}
  - {name: flexfields, default: N}
count: 94
one_of:
  - [LEDGER_ID, LEDGER_NAME]
  - [ENTERED_DR, ENTERED_CR, STAT_AMOUNT]
balance:
  by: [LEDGER_ID, LEDGER_NAME, GROUP_ID, USER_JE_SOURCE_NAME, USER_JE_CATEGORY_NAME, ACTUAL_FLAG,
       ACCOUNTING_DATE, CURRENCY_CODE, REFERENCE1, REFERENCE4]
  currency: CURRENCY_CODE
  statistical: STAT
  sides: [[ENTERED_DR, ENTERED_CR], [ACCOUNTED_DR, ACCOUNTED_CR]]
columns:
  - {name: STATUS, size: 50, default: NEW}
  - {name: LEDGER_ID, type: id, size: 18}
  - {name: ACCOUNTING_DATE, type: date, required: true}
  - {name: USER_JE_SOURCE_NAME, size: 25, required: true}
  - {name: USER_JE_CATEGORY_NAME, size: 25, required: true}
  - {name: CURRENCY_CODE, size: 15, required: true}
  - {name: DATE_CREATED, type: date, required: true}
  - {name: ACTUAL_FLAG, size: 1, default: A}
  - {name: SEGMENT, from: 1, to: 30, type: code, size: 25}
  - {name: ENTERED_DR, type: number}
  - {name: ENTERED_CR, type: number}
  - {name: ACCOUNTED_DR, type: number}
  - {name: ACCOUNTED_CR, type: number}
  - {name: REFERENCE1, size: 100}
  - {name: REFERENCE2, size: 240}
  - {name: REFERENCE3}
  - {name: REFERENCE4, size: 100}
  - {name: REFERENCE5, size: 240}
  - {name: REFERENCE, from: 6, to: 9, size: 100}
  - {name: REFERENCE10, size: 240}
  - {name: REFERENCE, from: 21, to: 30, size: 240}
  - {name: STAT_AMOUNT, type: number}
  - {name: USER_CURRENCY_CONVERSION_TYPE, size: 30}
  - {name: CURRENCY_CONVERSION_DATE, type: date}
  - {name: CURRENCY_CONVERSION_RATE, type: number}
  - {name: GROUP_ID, type: id, size: 18}
  - {name: ATTRIBUTE_CATEGORY, size: 150}
  - {name: ATTRIBUTE, from: 1, to: 20, size: 150}
  - {name: ATTRIBUTE_CATEGORY3, size: 150}
  - {name: AVERAGE_JOURNAL_FLAG, size: 1}
  - {name: ORIGINATING_BAL_SEG_VALUE, type: code, size: 25}
  - {name: LEDGER_NAME, size: 30}
  - {name: ENCUMBRANCE_TYPE_ID, type: id}
  - {name: JGZZ_RECON_REF, size: 240}
  - {name: PERIOD_NAME}
  - {name: REFERENCE, from: 18, to: 20}
  - {name: ATTRIBUTE_DATE, from: 1, to: 10, type: date}
  - {name: ATTRIBUTE_NUMBER, from: 1, to: 10, type: number}
  - {name: GLOBAL_ATTRIBUTE_CATEGORY}
  - {name: GLOBAL_ATTRIBUTE, from: 1, to: 20}
  - {name: GLOBAL_ATTRIBUTE_DATE, from: 1, to: 5, type: date}
  - {name: GLOBAL_ATTRIBUTE_NUMBER, from: 1, to: 5, type: number}
