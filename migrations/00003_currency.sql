-- +goose Up
create table store.currency (
    iso_code     text collate "C",
    country_code text collate "C",
    name         text,
    nationality  text,
    is_base      boolean,
    scale        integer,
    priority     integer,
    like dimp.origin including comments,
    primary key (iso_code)
);
comment on table store.currency is 'A currency. XML: CurrencyImport/Currency. ARTS: CO_CNY';
comment on column store.currency.iso_code is 'Currency/@ISOCode; ARTS CO_CNY.CD_CNY_ISO';
comment on column store.currency.country_code is 'Currency/@IssuingCountryCode; ARTS CO_CNY.LU_CNY_ISSG_CY';
comment on column store.currency.name is 'Currency/@Name; ARTS CO_CNY.DE_CNY';
comment on column store.currency.nationality is 'Currency/@IssuingCountryNationality; ARTS CO_CNY.DE_CNY_ISSG_NAT';
comment on column store.currency.is_base is 'Currency/@IsBaseCurrency; ARTS CO_CNY.FL_CNY_BASE';
comment on column store.currency.scale is 'Currency/@Scale; ARTS CO_CNY.QU_CNY_SCLE';
comment on column store.currency.priority is 'Currency/@Priority; ARTS CO_CNY.AI_CNY_PRI';
call dimp.create_journal('currency');

create table store.exchange_rate (
    iso_code       text collate "C",
    effective_on   date,
    expires_on     date,
    minimum_amount numeric(15,2),
    buy_rate       numeric,
    sell_rate      numeric,
    service_fee    numeric(15,2),
    like dimp.origin including comments,
    primary key (iso_code, effective_on, expires_on)
);
comment on table store.exchange_rate is 'A rate from effective_on until the day before expires_on. XML: CurrencyImport/ExchangeRate. ARTS: CO_RT_EXC';
comment on column store.exchange_rate.iso_code is 'ExchangeRate/@CurrencyCode';
comment on column store.exchange_rate.effective_on is 'ExchangeRate/@EffectiveDate; ARTS CO_RT_EXC.DC_RT_EXC_EF';
comment on column store.exchange_rate.expires_on is 'ExchangeRate/@ExpirationDate; ARTS CO_RT_EXC.DC_RT_EXC_EP';
comment on column store.exchange_rate.minimum_amount is 'ExchangeRate/@MinimumAmount; ARTS CO_RT_EXC.LL_CNY_EXC';
comment on column store.exchange_rate.buy_rate is 'ExchangeRate/@ToBuyAmount; ARTS CO_RT_EXC.MO_RT_TO_BUY';
comment on column store.exchange_rate.sell_rate is 'ExchangeRate/@ToSellAmount; ARTS CO_RT_EXC.MO_RT_TO_SL';
comment on column store.exchange_rate.service_fee is 'ExchangeRate/@ServiceFeeAmount; ARTS CO_RT_EXC.MO_FE_SV_EXC';
call dimp.create_journal('exchange_rate');
