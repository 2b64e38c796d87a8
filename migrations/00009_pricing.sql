-- +goose Up
create table store.price_event (
    kind              text collate "C",
    event_id          bigint,
    component_id      bigint,
    detail_id         bigint,
    store_id          text collate "C",
    starts_at         timestamptz,
    ends_at           timestamptz,
    resets_at         timestamptz,
    promotion_type    text,
    price_category    text,
    priority          integer,
    pricing_group_id  integer,
    label_template    text,
    discount_percent  numeric,
    discount_amount   numeric(15,2),
    new_price         numeric(15,2),
    discount_currency text,
    like dimp.origin including comments,
    primary key (kind, event_id, component_id, detail_id, store_id)
);
comment on table store.price_event is 'A PriceChange, PricePromotion, Clearance or ClearanceReset in one store. XML: PricingImport/*. ARTS: CO_EV';
comment on column store.price_event.kind is 'price_change, promotion, clearance or clearance_reset';
comment on column store.price_event.event_id is '*/@ID; ARTS CO_EV.ID_EV_EXT';
comment on column store.price_event.component_id is '*/@PromoCompID, or 0';
comment on column store.price_event.detail_id is '*/@PromoCompDetlID, or 0';
comment on column store.price_event.store_id is '*/StoreID; ARTS CO_EV.ID_STR_RT';
comment on column store.price_event.starts_at is '*/@StartDateTime, @StartDate, or a reset''s @ResetDateTime';
comment on column store.price_event.ends_at is '*/@EndDateTime, inclusive';
comment on column store.price_event.resets_at is 'Clearance/@ResetDateTime';
comment on column store.price_event.promotion_type is '*/@Type';
comment on column store.price_event.price_category is '*/@ItemPriceCategory';
comment on column store.price_event.priority is '*/@Priority';
comment on column store.price_event.pricing_group_id is '*/@PricingGroupID';
comment on column store.price_event.label_template is '*/@TemplateType';
comment on column store.price_event.discount_percent is '*/DiscountPercent';
comment on column store.price_event.discount_amount is '*/DiscountAmount';
comment on column store.price_event.new_price is '*/NewPrice';
comment on column store.price_event.discount_currency is '*/*/@CurrencyCode';
call dimp.create_journal('price_event');

create table store.price_event_text (
    kind         text collate "C",
    event_id     bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    locale       text collate "C",
    name         text,
    description  text,
    like dimp.origin including comments,
    primary key (kind, event_id, component_id, detail_id, store_id, locale)
);
comment on table store.price_event_text is 'The name and description of each price event, by locale. XML: PricingImport/*. ARTS: CO_EV_I8';
comment on column store.price_event_text.kind is 'price_change, promotion, clearance or clearance_reset';
comment on column store.price_event_text.event_id is '*/@ID; ARTS CO_EV.ID_EV_EXT';
comment on column store.price_event_text.component_id is '*/@PromoCompID, or 0';
comment on column store.price_event_text.detail_id is '*/@PromoCompDetlID, or 0';
comment on column store.price_event_text.store_id is '*/StoreID; ARTS CO_EV.ID_STR_RT';
comment on column store.price_event_text.locale is '*/*/@Language and @Country; ARTS CO_EV_I8.LCL';
comment on column store.price_event_text.name is '*/Name or Localized*/@Name';
comment on column store.price_event_text.description is '*/Description or Localized*/@Description';
call dimp.create_journal('price_event_text');

create table store.price_event_cancellation (
    kind         text collate "C",
    event_id     bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    item_id      text collate "C",
    effective_at timestamptz,
    like dimp.origin including comments,
    primary key (kind, event_id, component_id, detail_id, store_id, item_id, effective_at)
);
comment on table store.price_event_cancellation is 'An item taken out of a promotion. XML: PricingImport/*/CancelItems';
comment on column store.price_event_cancellation.kind is 'price_change, promotion, clearance or clearance_reset';
comment on column store.price_event_cancellation.event_id is '*/@ID; ARTS CO_EV.ID_EV_EXT';
comment on column store.price_event_cancellation.component_id is '*/@PromoCompID, or 0';
comment on column store.price_event_cancellation.detail_id is '*/@PromoCompDetlID, or 0';
comment on column store.price_event_cancellation.store_id is '*/StoreID; ARTS CO_EV.ID_STR_RT';
comment on column store.price_event_cancellation.item_id is '*/CancelItems/CancelItem/@ID';
comment on column store.price_event_cancellation.effective_at is '*/CancelItems/@EffectiveDateTime';
call dimp.create_journal('price_event_cancellation');

create table store.price_event_item (
    kind           text collate "C",
    event_id       bigint,
    component_id   bigint,
    detail_id      bigint,
    store_id       text collate "C",
    item_id        text collate "C",
    starts_at      timestamptz,
    price          numeric(15,2),
    currency       text,
    label_template text,
    like dimp.origin including comments,
    primary key (kind, event_id, component_id, detail_id, store_id, item_id, starts_at)
);
comment on table store.price_event_item is 'An item''s final price in an event. XML: PricingImport/*/Item. ARTS: MA_PRC_ITM';
comment on column store.price_event_item.kind is 'price_change, promotion, clearance or clearance_reset';
comment on column store.price_event_item.event_id is '*/@ID; ARTS CO_EV.ID_EV_EXT';
comment on column store.price_event_item.component_id is '*/@PromoCompID, or 0';
comment on column store.price_event_item.detail_id is '*/@PromoCompDetlID, or 0';
comment on column store.price_event_item.store_id is '*/StoreID; ARTS CO_EV.ID_STR_RT';
comment on column store.price_event_item.item_id is '*/Item/@ID; ARTS MA_PRC_ITM.ID_ITM';
comment on column store.price_event_item.starts_at is '*/Item/@StartDateTime, or -infinity for the event''s own start';
comment on column store.price_event_item.price is '*/Item/Price';
comment on column store.price_event_item.currency is '*/Item/Price/@CurrencyCode';
comment on column store.price_event_item.label_template is '*/Item/@TemplateType';
call dimp.create_journal('price_event_item');

create table store.discount_rule (
    rule_id                   bigint,
    component_id              bigint,
    detail_id                 bigint,
    store_id                  text collate "C",
    starts_at                 timestamptz,
    ends_at                   timestamptz,
    rule_type                 text,
    times_per_sale            integer,
    accounting_method         text,
    source_repeats            boolean,
    distribution              text,
    scope                     text,
    source_price_category     text,
    target_price_category     text,
    pricing_group_id          integer,
    source_threshold          numeric(15,2),
    source_threshold_currency text,
    source_limit              numeric(15,2),
    source_limit_currency     text,
    target_threshold          numeric(15,2),
    target_threshold_currency text,
    target_limit              numeric(15,2),
    target_limit_currency     text,
    source_type               text,
    source_qualifier          text,
    source_quantity           integer,
    target_type               text,
    target_qualifier          text,
    target_quantity           integer,
    discount_percent          numeric,
    discount_amount           numeric(15,2),
    new_price                 numeric(15,2),
    discount_currency         text,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id)
);
comment on table store.discount_rule is 'A deal on several items in one store, for the till to evaluate. XML: PricingImport/DiscountRule. ARTS: RU_PRDV';
comment on column store.discount_rule.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule.starts_at is 'DiscountRule/PricingRule/@StartDateTime; ARTS RU_PRDV.DC_RU_PRDV_EF';
comment on column store.discount_rule.ends_at is 'DiscountRule/PricingRule/@EndDateTime; ARTS RU_PRDV.DC_RU_PRDV_EP';
comment on column store.discount_rule.rule_type is 'DiscountRule/PricingRule/@Type; ARTS RU_PRDV.DE_RU_PRDV';
comment on column store.discount_rule.times_per_sale is 'DiscountRule/PricingRule/@NbrTimesPerTrans; ARTS RU_PRDV.QU_LM_APLY';
comment on column store.discount_rule.accounting_method is 'DiscountRule/PricingRule/@AccountingMethod; ARTS RU_PRDV.DP_LDG_STK_MDFR';
comment on column store.discount_rule.source_repeats is 'DiscountRule/PricingRule/@AllowSourceToRepeat; ARTS RU_PRDV.FL_ALW_RPT_SRC';
comment on column store.discount_rule.distribution is 'DiscountRule/PricingRule/@DealDistribution; ARTS RU_PRDV.FL_DL_DST';
comment on column store.discount_rule.scope is 'DiscountRule/PricingRule/@Scope; ARTS RU_PRDV.CD_SCP_PRDV';
comment on column store.discount_rule.source_price_category is 'DiscountRule/PricingRule/@SourceItemPriceCategory; ARTS RU_PRDV.ITM_PRC_CTGY_SRC';
comment on column store.discount_rule.target_price_category is 'DiscountRule/PricingRule/@TargetItemPriceCategory; ARTS RU_PRDV.ITM_PRC_CTGY_TGT';
comment on column store.discount_rule.pricing_group_id is 'DiscountRule/PricingRule/@PricingGroupID; ARTS RU_PRDV.ID_PRCGP';
comment on column store.discount_rule.source_threshold is 'DiscountRule/PricingRule/SourceThreshold; ARTS RU_PRDV.MO_TH_SRC';
comment on column store.discount_rule.source_threshold_currency is 'DiscountRule/PricingRule/SourceThreshold/@CurrencyCode';
comment on column store.discount_rule.source_limit is 'DiscountRule/PricingRule/SourceLimit; ARTS RU_PRDV.MO_LM_SRC';
comment on column store.discount_rule.source_limit_currency is 'DiscountRule/PricingRule/SourceLimit/@CurrencyCode';
comment on column store.discount_rule.target_threshold is 'DiscountRule/PricingRule/TargetThreshold; ARTS RU_PRDV.MO_TH_TGT';
comment on column store.discount_rule.target_threshold_currency is 'DiscountRule/PricingRule/TargetThreshold/@CurrencyCode';
comment on column store.discount_rule.target_limit is 'DiscountRule/PricingRule/TargetLimit; ARTS RU_PRDV.MO_LM_TGT';
comment on column store.discount_rule.target_limit_currency is 'DiscountRule/PricingRule/TargetLimit/@CurrencyCode';
comment on column store.discount_rule.source_type is 'DiscountRule/Sources/@Type';
comment on column store.discount_rule.source_qualifier is 'DiscountRule/Sources/@Qualifier; ARTS RU_PRDV.QU_AN_SRC';
comment on column store.discount_rule.source_quantity is 'DiscountRule/Sources/@Qty; ARTS RU_PRDV.QU_AN_SRC';
comment on column store.discount_rule.target_type is 'DiscountRule/Targets/@Type';
comment on column store.discount_rule.target_qualifier is 'DiscountRule/Targets/@Qualifier; ARTS RU_PRDV.QU_AN_TGT';
comment on column store.discount_rule.target_quantity is 'DiscountRule/Targets/@Qty; ARTS RU_PRDV.QU_AN_TGT';
comment on column store.discount_rule.discount_percent is 'DiscountRule/Targets/DiscountPercent';
comment on column store.discount_rule.discount_amount is 'DiscountRule/Targets/DiscountAmount';
comment on column store.discount_rule.new_price is 'DiscountRule/Targets/NewPrice';
comment on column store.discount_rule.discount_currency is 'DiscountRule/Targets/*/@CurrencyCode';
call dimp.create_journal('discount_rule');

create table store.discount_rule_text (
    rule_id      bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    locale       text collate "C",
    name         text,
    description  text,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id, locale)
);
comment on table store.discount_rule_text is 'The name and description of each discount rule, by locale. XML: PricingImport/DiscountRule/PricingRule/LocalizedName. ARTS: RU_PRDV_I8';
comment on column store.discount_rule_text.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule_text.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule_text.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule_text.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule_text.locale is 'DiscountRule/PricingRule/LocalizedName/@Language and @Country; ARTS RU_PRDV_I8.LCL';
comment on column store.discount_rule_text.name is 'DiscountRule/PricingRule/LocalizedName/@Name or ../Name; ARTS RU_PRDV_I8.NM_RU_PRDV';
comment on column store.discount_rule_text.description is 'DiscountRule/PricingRule/LocalizedName/@Description';
call dimp.create_journal('discount_rule_text');

create table store.discount_rule_source (
    rule_id      bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    source_id    text collate "C",
    quantity     integer,
    amount       numeric(15,2),
    currency     text,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id, source_id)
);
comment on table store.discount_rule_source is 'Something that a rule asks a customer to buy. XML: PricingImport/DiscountRule/Sources/Source. ARTS: CO_EL_PRDV_ITM, CO_EL_PRDV_DPT or CO_EL_MRST_PRDV';
comment on column store.discount_rule_source.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule_source.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule_source.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule_source.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule_source.source_id is 'DiscountRule/Sources/Source/@ID';
comment on column store.discount_rule_source.quantity is 'DiscountRule/Sources/Source/@Qty';
comment on column store.discount_rule_source.amount is 'DiscountRule/Sources/Source/SourceAmount';
comment on column store.discount_rule_source.currency is 'DiscountRule/Sources/Source/SourceAmount/@CurrencyCode';
call dimp.create_journal('discount_rule_source');

create table store.discount_rule_threshold (
    rule_id           bigint,
    component_id      bigint,
    detail_id         bigint,
    store_id          text collate "C",
    threshold_id      text collate "C",
    quantity          integer,
    discount_percent  numeric,
    discount_amount   numeric(15,2),
    new_price         numeric(15,2),
    discount_currency text,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id, threshold_id, quantity)
);
comment on table store.discount_rule_threshold is 'A step of a rule whose discount grows. XML: PricingImport/DiscountRule/Sources/Thresholds/Threshold. ARTS: CO_EL_PRDV_TH';
comment on column store.discount_rule_threshold.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule_threshold.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule_threshold.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule_threshold.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule_threshold.threshold_id is 'DiscountRule/Sources/Thresholds/Threshold/@ID';
comment on column store.discount_rule_threshold.quantity is 'DiscountRule/Sources/Thresholds/Threshold/@Threshold';
comment on column store.discount_rule_threshold.discount_percent is 'DiscountRule/Sources/Thresholds/Threshold/DiscountPercent';
comment on column store.discount_rule_threshold.discount_amount is 'DiscountRule/Sources/Thresholds/Threshold/DiscountAmount';
comment on column store.discount_rule_threshold.new_price is 'DiscountRule/Sources/Thresholds/Threshold/NewPrice';
comment on column store.discount_rule_threshold.discount_currency is 'DiscountRule/Sources/Thresholds/Threshold/*/@CurrencyCode';
call dimp.create_journal('discount_rule_threshold');

create table store.discount_rule_target (
    rule_id      bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    target_id    text collate "C",
    quantity     integer,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id, target_id)
);
comment on table store.discount_rule_target is 'Something that a rule discounts. XML: PricingImport/DiscountRule/Targets/Target. ARTS: TR_ITM_MXMH_PRDV';
comment on column store.discount_rule_target.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule_target.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule_target.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule_target.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule_target.target_id is 'DiscountRule/Targets/Target/@ID';
comment on column store.discount_rule_target.quantity is 'DiscountRule/Targets/Target/@Qty';
call dimp.create_journal('discount_rule_target');

create table store.discount_rule_cancellation (
    rule_id      bigint,
    component_id bigint,
    detail_id    bigint,
    store_id     text collate "C",
    item_id      text collate "C",
    effective_at timestamptz,
    like dimp.origin including comments,
    primary key (rule_id, component_id, detail_id, store_id, item_id, effective_at)
);
comment on table store.discount_rule_cancellation is 'An item taken out of a rule. XML: PricingImport/DiscountRule/CancelItems. ARTS: CO_NEL_PRDV_ITM';
comment on column store.discount_rule_cancellation.rule_id is 'DiscountRule/PricingRule/@ID; ARTS RU_PRDV.ID_PRM';
comment on column store.discount_rule_cancellation.component_id is 'DiscountRule/PricingRule/@PromoCompID, or 0; ARTS RU_PRDV.ID_PRM_CMP';
comment on column store.discount_rule_cancellation.detail_id is 'DiscountRule/PricingRule/@PromoCompDetlID, or 0; ARTS RU_PRDV.ID_PRM_CMP_DTL';
comment on column store.discount_rule_cancellation.store_id is 'DiscountRule/PricingRule/StoreID; ARTS RU_PRDV.ID_STR_RT';
comment on column store.discount_rule_cancellation.item_id is 'DiscountRule/CancelItems/CancelItem/@ID';
comment on column store.discount_rule_cancellation.effective_at is 'DiscountRule/CancelItems/@EffectiveDateTime';
call dimp.create_journal('discount_rule_cancellation');
