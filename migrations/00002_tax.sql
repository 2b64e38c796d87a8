-- +goose Up
create table store.geo_code (
    geo_code text collate "C",
    name     text,
    like dimp.origin including comments,
    primary key (geo_code)
);
comment on table store.geo_code is 'A place with one set of taxes. XML: TaxImport/GEOCode. ARTS: CD_GEO';
comment on column store.geo_code.geo_code is 'GEOCode/GeoCodeID';
comment on column store.geo_code.name is 'GEOCode/TaxJurisdictionName';
call dimp.create_journal('geo_code');

create table store.geo_postal_code (
    geo_code    text collate "C",
    postal_code text collate "C",
    like dimp.origin including comments,
    primary key (geo_code, postal_code)
);
comment on table store.geo_postal_code is 'A postal code in such a place. XML: TaxImport/GEOTaxJurisdiction. ARTS: GEO_TX_JUR';
comment on column store.geo_postal_code.geo_code is 'GEOTaxJurisdiction/GeoCodeID';
comment on column store.geo_postal_code.postal_code is 'GEOTaxJurisdiction/PostalCode';
call dimp.create_journal('geo_postal_code');

create table store.tax_authority (
    authority_id           bigint,
    name                   text,
    rounding_code          bigint,
    rounding_digits        bigint,
    address_line           text,
    city                   text,
    state                  text,
    postal_code            text collate "C",
    country                text,
    jurisdiction_type_code text collate "C",
    like dimp.origin including comments,
    primary key (authority_id)
);
comment on table store.tax_authority is 'A body that levies tax. XML: TaxImport/TaxAuthority. ARTS: PA_ATHY_TX';
comment on column store.tax_authority.authority_id is 'TaxAuthority/TaxAuthorityID; ARTS PA_ATHY_TX.ID_ATHY_TX';
comment on column store.tax_authority.name is 'TaxAuthority/TaxAuthorityName; ARTS PA_ATHY_TX.NM_ATHY_TX';
comment on column store.tax_authority.rounding_code is 'TaxAuthority/RoundingCode; ARTS PA_ATHY_TX.SC_RND';
comment on column store.tax_authority.rounding_digits is 'TaxAuthority/RoundingDigitsQuantity; ARTS PA_ATHY_TX.QU_DGT_RND';
comment on column store.tax_authority.address_line is 'TaxAuthority/AddressLine; ARTS LO_ADS.A1_CNCT';
comment on column store.tax_authority.city is 'TaxAuthority/City; ARTS LO_ADS.CI_CNCT';
comment on column store.tax_authority.state is 'TaxAuthority/State; ARTS LO_ADS.ST_CNCT';
comment on column store.tax_authority.postal_code is 'TaxAuthority/PostalCode; ARTS LO_ADS.PC_CNCT';
comment on column store.tax_authority.country is 'TaxAuthority/CountryCode; ARTS LO_ADS.CO_CNCT';
comment on column store.tax_authority.jurisdiction_type_code is 'TaxAuthority/JurisdictionTypeCode or TLogTaxCode';
call dimp.create_journal('tax_authority');

create table store.tax_authority_geo_code (
    authority_id bigint,
    geo_code     text collate "C",
    like dimp.origin including comments,
    primary key (authority_id, geo_code)
);
comment on table store.tax_authority_geo_code is 'A place where an authority levies tax. XML: TaxImport/TaxAuthority. ARTS: CO_TX_JUR_ATHY_LNK';
comment on column store.tax_authority_geo_code.authority_id is 'TaxAuthority/TaxAuthorityID; ARTS PA_ATHY_TX.ID_ATHY_TX';
comment on column store.tax_authority_geo_code.geo_code is 'TaxAuthority/GeoCodeID';
call dimp.create_journal('tax_authority_geo_code');

create table store.tax_group (
    tax_group_id       bigint,
    name               text,
    description        text,
    receipt_print_code bigint,
    like dimp.origin including comments,
    primary key (tax_group_id)
);
comment on table store.tax_group is 'Items that are taxed alike. XML: TaxImport/TaxableGroup. ARTS: CO_GP_TX_ITM';
comment on column store.tax_group.tax_group_id is 'TaxableGroup/TaxGroupID; ARTS CO_GP_TX_ITM.ID_GP_TX';
comment on column store.tax_group.name is 'TaxableGroup/TaxGroupName; ARTS CO_GP_TX_ITM.NM_GP_TX';
comment on column store.tax_group.description is 'TaxableGroup/TaxGroupDescription; ARTS CO_GP_TX_ITM.DE_GP_TX';
comment on column store.tax_group.receipt_print_code is 'TaxableGroup/ReceiptPrintCode; ARTS CO_GP_TX_ITM.CD_RCV_PRT';
call dimp.create_journal('tax_group');

create table store.tax_group_text (
    tax_group_id bigint,
    locale       text collate "C",
    name         text,
    description  text,
    like dimp.origin including comments,
    primary key (tax_group_id, locale)
);
comment on table store.tax_group_text is 'The name and description of each tax group, by locale. XML: TaxImport/TaxableGroup/LocalizedTaxGroupNameDescription. ARTS: CO_GP_TX_ITM_I8';
comment on column store.tax_group_text.tax_group_id is 'TaxableGroup/TaxGroupID; ARTS CO_GP_TX_ITM.ID_GP_TX';
comment on column store.tax_group_text.locale is 'TaxableGroup/LocalizedTaxGroupNameDescription/@Language and @Country; ARTS CO_GP_TX_ITM_I8.LCL';
comment on column store.tax_group_text.name is 'TaxableGroup/LocalizedTaxGroupNameDescription/@Name';
comment on column store.tax_group_text.description is 'TaxableGroup/LocalizedTaxGroupNameDescription/@Description';
call dimp.create_journal('tax_group_text');

create table store.tax_rule (
    authority_id       bigint,
    tax_group_id       text collate "C",
    tax_type_id        bigint,
    holiday            boolean,
    tax_type_name      text,
    name               text,
    description        text,
    compound_sequence  bigint,
    on_gross_amount    boolean,
    calculation_method text,
    rate_usage         text,
    inclusive          boolean,
    like dimp.origin including comments,
    primary key (authority_id, tax_group_id, tax_type_id, holiday)
);
comment on table store.tax_rule is 'How one authority taxes one group. XML: TaxImport/TaxGroupRule. ARTS: RU_TX_GP';
comment on column store.tax_rule.authority_id is 'TaxGroupRule/TaxAuthorityID; ARTS RU_TX_GP.ID_ATHY_TX';
comment on column store.tax_rule.tax_group_id is 'TaxGroupRule/TaxGroupID; ARTS RU_TX_GP.ID_GP_TX';
comment on column store.tax_rule.tax_type_id is 'TaxGroupRule/TaxTypeID; ARTS RU_TX_GP.TY_TX';
comment on column store.tax_rule.holiday is 'TaxGroupRule/TaxHolidayFlag; ARTS RU_TX_GP.FLG_TX_HDY';
comment on column store.tax_rule.tax_type_name is 'TaxGroupRule/TaxTypeName; ARTS PA_TY_TX.NM_TY_TX';
comment on column store.tax_rule.name is 'TaxGroupRule/TaxRuleName; ARTS RU_TX_GP.NM_RU_TX';
comment on column store.tax_rule.description is 'TaxGroupRule/TaxRuleDescription; ARTS RU_TX_GP.DE_RU_TX';
comment on column store.tax_rule.compound_sequence is 'TaxGroupRule/CompoundRateSequenceNumber; ARTS RU_TX_GP.AI_CMPND';
comment on column store.tax_rule.on_gross_amount is 'TaxGroupRule/TaxOnGrossAmountFlag; ARTS RU_TX_GP.FL_TX_GS_AMT';
comment on column store.tax_rule.calculation_method is 'TaxGroupRule/CalculationMethodCode; ARTS RU_TX_GP.CD_CAL_MTH';
comment on column store.tax_rule.rate_usage is 'TaxGroupRule/TaxRateRuleUsageCode; ARTS RU_TX_GP.CD_TX_RT_RU_USG';
comment on column store.tax_rule.inclusive is 'TaxGroupRule/InclusiveTaxFlag; ARTS RU_TX_GP.FL_TX_INC';
call dimp.create_journal('tax_rule');

create table store.tax_rate (
    authority_id    bigint,
    tax_group_id    text collate "C",
    tax_type_id     bigint,
    holiday         boolean,
    position        integer,
    rate_type       text,
    amount          numeric(15,2),
    percent         numeric,
    threshold_use   text,
    threshold       numeric(15,2),
    starts_at       timestamptz,
    expires_at      timestamptz,
    minimum_taxable numeric(15,2),
    maximum_taxable numeric,
    like dimp.origin including comments,
    primary key (authority_id, tax_group_id, tax_type_id, holiday, position)
);
comment on table store.tax_rate is 'A rate of a rule, or a line of its tax table. XML: TaxImport/TaxGroupRule/TaxRateRule. ARTS: RU_TX_RT';
comment on column store.tax_rate.authority_id is 'TaxGroupRule/TaxAuthorityID; ARTS RU_TX_GP.ID_ATHY_TX';
comment on column store.tax_rate.tax_group_id is 'TaxGroupRule/TaxGroupID; ARTS RU_TX_GP.ID_GP_TX';
comment on column store.tax_rate.tax_type_id is 'TaxGroupRule/TaxTypeID; ARTS RU_TX_GP.TY_TX';
comment on column store.tax_rate.holiday is 'TaxGroupRule/TaxHolidayFlag; ARTS RU_TX_GP.FLG_TX_HDY';
comment on column store.tax_rate.position is 'Its place in the list, from 1';
comment on column store.tax_rate.rate_type is 'TaxGroupRule/TaxRateRule/RateTypeCode; ARTS RU_TX_RT.CD_TYP';
comment on column store.tax_rate.amount is 'TaxGroupRule/TaxRateRule/TaxAmount; ARTS RU_TX_RT.MO_TX';
comment on column store.tax_rate.percent is 'TaxGroupRule/TaxRateRule/TaxPercentageRate; ARTS RU_TX_RT.PE_TX';
comment on column store.tax_rate.threshold_use is 'TaxGroupRule/TaxRateRule/TaxAboveThresholdAmountFlag; ARTS RU_TX_RT.FL_TX_ABV_TH_MO';
comment on column store.tax_rate.threshold is 'TaxGroupRule/TaxRateRule/ThresholdAmount; ARTS RU_TX_RT.MO_TX_TH';
comment on column store.tax_rate.starts_at is 'TaxGroupRule/TaxRateRule/TaxRateEffectiveTimestamp; ARTS RU_TX_RT.TS_RT_TX_EF';
comment on column store.tax_rate.expires_at is 'TaxGroupRule/TaxRateRule/TaxRateExpirationTimestamp; ARTS RU_TX_RT.TS_RT_TX_EP';
comment on column store.tax_rate.minimum_taxable is 'TaxGroupRule/TaxRateRule/MinimumTaxableAmount; ARTS RU_TX_RT.MO_TXBL_MIN';
comment on column store.tax_rate.maximum_taxable is 'TaxGroupRule/TaxRateRule/MaximumTaxableAmount; ARTS RU_TX_RT.MO_TXBL_MAX';
call dimp.create_journal('tax_rate');
