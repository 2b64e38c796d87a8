-- +goose Up
create schema arts;
comment on schema arts is 'Read-only views under ARTS names. A column whose ARTS name is not known keeps dimp''s';

-- PostgreSQL writes through a view of one table, but not through a join. The planner drops this one.
create view arts.read_only as select;

create function arts.flag(value boolean) returns text language sql immutable parallel safe return value::integer::text;
create function arts.code(value text, first integer, names text[]) returns integer language sql immutable parallel safe
return array_position(names, value) - 1 + first;
create function arts.number(value text) returns bigint language sql immutable parallel safe
return case when value ~ '^ *-?[0-9]{1,18} *$' then value::bigint end;
create function arts.masked(value text) returns text language sql immutable parallel safe return case when value is not null then '********' end;
create function arts.ending(value timestamptz) returns timestamptz language sql stable parallel safe
return coalesce(value, timestamp '2099-12-31 11:59:59'::timestamptz);
create function arts.status(value text) returns text language sql immutable parallel safe
return case value when 'running' then 'Processing' when 'partial' then 'Partially Processed' else initcap(value) end;
-- Sorts the wanted locale first, and then its language.
create function arts.distance(locale text, wanted text) returns text language sql immutable parallel safe
return case when locale = wanted then '0' when left(locale, 2) = left(wanted, 2) then '1' else '2' end || locale;
create function arts.event(kind text, id bigint, component bigint, detail bigint) returns text language sql immutable parallel safe
return kind || ':' || id::text || ':' || component::text || ':' || detail::text;

create index price_event_by_arts_id on store.price_event (arts.event(kind, event_id, component_id, detail_id));
create index manufacturer_by_arts_id on store.manufacturer (arts.number(manufacturer_id));

-- Tax
create view arts.CD_GEO as select geo_code, name from store.geo_code, arts.read_only;
create view arts.GEO_TX_JUR as select geo_code, postal_code from store.geo_postal_code, arts.read_only;
create view arts.PA_ATHY_TX as select authority_id ID_ATHY_TX, name NM_ATHY_TX, rounding_code SC_RND, rounding_digits QU_DGT_RND, jurisdiction_type_code
    from store.tax_authority, arts.read_only;
create view arts.CO_TX_JUR_ATHY_LNK as select authority_id ID_ATHY_TX, geo_code from store.tax_authority_geo_code, arts.read_only;
create view arts.CO_GP_TX_ITM as select tax_group_id ID_GP_TX, receipt_print_code CD_RCV_PRT,
    coalesce(b.name, (select name from store.tax_group_text t where t.tax_group_id = b.tax_group_id order by arts.distance(locale, wanted) limit 1)) NM_GP_TX,
    coalesce(b.description, (select description from store.tax_group_text t where t.tax_group_id = b.tax_group_id order by arts.distance(locale, wanted) limit 1)) DE_GP_TX
    from store.tax_group b, store.default_locale() wanted;
create view arts.CO_GP_TX_ITM_I8 as select tax_group_id ID_GP_TX, locale LCL, name NM_GP_TX, description DE_GP_TX from store.tax_group_text, arts.read_only;
create view arts.RU_TX_GP as select authority_id ID_ATHY_TX, arts.number(tax_group_id) ID_GP_TX, tax_type_id TY_TX, arts.flag(holiday) FLG_TX_HDY, name NM_RU_TX,
    description DE_RU_TX, coalesce(compound_sequence, 0) AI_CMPND, arts.flag(coalesce(on_gross_amount, false)) FL_TX_GS_AMT,
    coalesce(arts.code(calculation_method, 1, '{LineItem,Transaction}'), 1) CD_CAL_MTH,
    arts.code(rate_usage, 1, '{PercentageOrAmount,DeriveFromTaxTable,UseThresholdAmount}') CD_TX_RT_RU_USG, arts.flag(inclusive) FL_TX_INC
    from store.tax_rule, arts.read_only;
create view arts.PA_TY_TX as select tax_type_id TY_TX, min(tax_type_name) NM_TY_TX from store.tax_rule group by 1;
create view arts.RU_TX_RT as select authority_id ID_ATHY_TX, arts.number(tax_group_id) ID_GP_TX, tax_type_id TY_TX, arts.flag(holiday) FLG_TX_HDY, position,
    coalesce(arts.code(rate_type, 1, '{Percentage,Amount}'), 1) CD_TYP, amount MO_TX, percent PE_TX, arts.flag(threshold_use = 'TaxAboveThresholdAmount') FL_TX_ABV_TH_MO,
    threshold MO_TX_TH, starts_at TS_RT_TX_EF, expires_at TS_RT_TX_EP, minimum_taxable MO_TXBL_MIN, maximum_taxable MO_TXBL_MAX from store.tax_rate, arts.read_only;

-- Currency
create view arts.CO_CNY as select iso_code ID_CNY_ICD, iso_code CD_CNY_ISO, country_code LU_CNY_ISSG_CY, name DE_CNY, nationality DE_CNY_ISSG_NAT,
    arts.flag(is_base) FL_CNY_BASE, scale QU_CNY_SCLE, priority AI_CNY_PRI from store.currency, arts.read_only;
create view arts.CO_RT_EXC as select iso_code ID_CNY_ICD, effective_on DC_RT_EXC_EF, expires_on DC_RT_EXC_EP, minimum_amount LL_CNY_EXC, buy_rate MO_RT_TO_BUY,
    sell_rate MO_RT_TO_SL, service_fee MO_FE_SV_EXC from store.exchange_rate, arts.read_only;

-- Merchandise
create view arts.ID_DPT_PS as select department_id ID_DPT_POS, parent_department_id ID_DPT_POS_PRNT, tax_group_id ID_GP_TX,
    (select name from store.department_text t where t.department_id = b.department_id order by arts.distance(locale, wanted) limit 1) NM_DPT_POS
    from store.department b, store.default_locale() wanted;
create view arts.ID_DPT_PS_I8 as select department_id ID_DPT_POS, locale LCL, name NM_DPT_POS from store.department_text, arts.read_only;
create view arts.LO_DPT_POS_RTL_STR as select department_id ID_DPT_POS, store_id ID_STR_RT, default_entry_code, arts.flag(enabled) enabled, sort_index
    from store.store_department, arts.read_only;
create view arts.CO_MRHRC_GP as select merchandise_group_id ID_MRHRC_GP, merchant_id ID_PST,
    coalesce(b.name, (select name from store.merchandise_group_text t where t.merchandise_group_id = b.merchandise_group_id order by arts.distance(locale, wanted) limit 1)) NM_MRHRC_GP,
    coalesce(b.description, (select description from store.merchandise_group_text t where t.merchandise_group_id = b.merchandise_group_id order by arts.distance(locale, wanted) limit 1)) DE_MRHRC_GP
    from store.merchandise_group b, store.default_locale() wanted;
create view arts.CO_MRHRC_GP_I8 as select merchandise_group_id ID_MRHRC_GP, locale LCL, name NM_MRHRC_GP, description DE_MRHRC_GP
    from store.merchandise_group_text, arts.read_only;
create view arts.CO_MRHRC_FNC as select function_id,
    coalesce(b.name, (select name from store.merchandise_hierarchy_text t where t.function_id = b.function_id order by arts.distance(locale, wanted) limit 1)) name
    from store.merchandise_hierarchy b, store.default_locale() wanted;
create view arts.CO_MRHRC_FNC_I8 as select function_id, locale LCL, name from store.merchandise_hierarchy_text, arts.read_only;
create view arts.CO_MRHRC_LV as select function_id, level_id, parent_level_id,
    coalesce(b.name, (select name from store.merchandise_level_text t where (t.function_id, t.level_id) = (b.function_id, b.level_id) order by arts.distance(locale, wanted) limit 1)) name
    from store.merchandise_level b, store.default_locale() wanted;
create view arts.CO_MRHRC_LV_I8 as select function_id, level_id, locale LCL, name from store.merchandise_level_text, arts.read_only;
create view arts.ST_ASCTN_MRHRC as select function_id, parent_group_id, merchandise_group_id ID_MRHRC_GP, level_id from store.merchandise_node, arts.read_only;

-- Store
create view arts.LO_STR_RGN as select region_id,
    coalesce(b.name, (select name from store.region_text t where t.region_id = b.region_id order by arts.distance(locale, wanted) limit 1)) name
    from store.region b, store.default_locale() wanted;
create view arts.LO_STR_RGN_I8 as select region_id, locale LCL, name from store.region_text, arts.read_only;
create view arts.LO_STR_DSTRCT as select district_id, region_id,
    coalesce(b.name, (select name from store.district_text t where t.district_id = b.district_id order by arts.distance(locale, wanted) limit 1)) name
    from store.district b, store.default_locale() wanted;
create view arts.LO_STR_DSTRCT_I8 as select district_id, locale LCL, name from store.district_text, arts.read_only;
create view arts.PA_STR_RTL as select store_id ID_STR_RT, district_id, region_id, geo_code, address_id ID_ADS,
    coalesce(b.name, (select name from store.retail_store_text t where t.store_id = b.store_id order by arts.distance(locale, wanted) limit 1)) name
    from store.retail_store b, store.default_locale() wanted;
create view arts.PA_STR_RTL_I8 as select store_id ID_STR_RT, locale LCL, name from store.retail_store_text, arts.read_only;
create view arts.CO_STRGP_FNC as select function_id, group_type,
    coalesce(b.name, (select name from store.store_hierarchy_text t where t.function_id = b.function_id order by arts.distance(locale, wanted) limit 1)) name
    from store.store_hierarchy b, store.default_locale() wanted;
create view arts.CO_STRGP_FNC_I8 as select function_id, locale LCL, name from store.store_hierarchy_text, arts.read_only;
create view arts.CO_STRGP_LV as select function_id, level_id, parent_level_id,
    coalesce(b.name, (select name from store.store_level_text t where (t.function_id, t.level_id) = (b.function_id, b.level_id) order by arts.distance(locale, wanted) limit 1)) name
    from store.store_level b, store.default_locale() wanted;
create view arts.CO_STRGP_LV_I8 as select function_id, level_id, locale LCL, name from store.store_level_text, arts.read_only;
create view arts.CO_STRGP as select function_id, node_id, level_id, group_type,
    coalesce(b.name, (select name from store.store_node_text t where (t.function_id, t.node_id) = (b.function_id, b.node_id) order by arts.distance(locale, wanted) limit 1)) name,
    coalesce(b.description, (select description from store.store_node_text t where (t.function_id, t.node_id) = (b.function_id, b.node_id) order by arts.distance(locale, wanted) limit 1)) description
    from store.store_node b, store.default_locale() wanted;
create view arts.CO_STRGP_I8 as select function_id, node_id, locale LCL, name, description from store.store_node_text, arts.read_only;
create view arts.ST_ASCTN_STRGP as select function_id, parent_node_id, node_id from store.store_node, arts.read_only where parent_node_id is not null;
create view arts.ST_ASCTN_STRGP_STR as select function_id, node_id, store_id ID_STR_RT from store.store_node_member, arts.read_only;

-- The addresses of stores, customers and tax authorities
create view arts.LO_ADS as select store_id ID_STR_RT, null::text ID_CT, null::bigint ID_ATHY_TX, address_id ID_ADS,
    arts.code(address_type, -1, '{Unspecified,Home,Work,Other,Mail}') TY_ADS, address_line_1 A1_CNCT, address_line_2 A2_CNCT, address_line_3 A3_CNCT, city CI_CNCT,
    state ST_CNCT, postal_code PC_CNCT, territory TE_CNCT, country CO_CNCT, phone_country_code CC_CNCT, phone_area_code TA_CNCT, phone_number TL_CNCT
    from store.retail_store where address_id is not null
    union all select null, customer_id, null, null, arts.code(address_type, -1, '{Unspecified,Home,Work,Other,Mail}'), address_line_1, address_line_2, address_line_3,
    city, state, postal_code, territory, country, null, null, null from store.customer_address
    union all select null, null, authority_id, null, null, address_line, null, null, city, state, postal_code, null, country, null, null, null from store.tax_authority;

-- Employee
create view arts.PA_EM as select employee_id ID_EM, first_name FN_EM, last_name LN_EM, middle_name MD_EM, full_name NM_EM, party_id ID_PRTY, arts.flag(active) SC_EM,
    locale LCL, arts.flag(is_temporary) TYPE_EMP, days_valid NUMB_DYS_VLD, expires_on DC_EXP_TMP, login_id ID_LOGIN, arts.masked(password) PW_ACS_EM,
    work_group_id ID_GP_WRK, alternate_id ID_ALT, arts.flag(new_password_required) FL_PW_NW_REQ, created_at TS_CRT_PW
    from store.employee left join store.employee_password using (employee_id);
create view arts.MA_HST_PW_EM as select employee_id ID_EM, position, arts.masked(password) PW_ACS_EM, created_at TS_CRT_PW
    from store.employee_password_history, arts.read_only;

-- Customer
create view arts.PA_GP_CT as select customer_group_id,
    (select name from store.customer_group_text t where t.customer_group_id = b.customer_group_id order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.customer_group_text t where t.customer_group_id = b.customer_group_id order by arts.distance(locale, wanted) limit 1) description
    from store.customer_group b, store.default_locale() wanted;
create view arts.PA_GP_CT_I8 as select customer_group_id, locale LCL, name, description from store.customer_group_text, arts.read_only;
create view arts.CO_PRCGP as select pricing_group_id ID_PRCGP,
    (select name from store.pricing_group_text t where t.pricing_group_id = b.pricing_group_id order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.pricing_group_text t where t.pricing_group_id = b.pricing_group_id order by arts.distance(locale, wanted) limit 1) description
    from store.pricing_group b, store.default_locale() wanted;
create view arts.CO_PRCGP_I8 as select pricing_group_id ID_PRCGP, locale LCL, name, description from store.pricing_group_text, arts.read_only;
create view arts.PA_CT as select customer_id ID_CT, employee_id ID_EM, arts.code(status, 0, '{Inactive,Active,Deleted}') STS_CT,
    encrypted_house_account ID_NCRPT_ACTN_CRD, pricing_group_id ID_PRCGP, preferred_language || coalesce('_' || preferred_country, '') LCL, encrypted_tax_id ID_NCRPT_TAX
    from store.customer, arts.read_only;
create view arts.PA_CNCT as select customer_id ID_CT, first_name FN_CNCT, last_name LN_CNCT, middle_name MD_CNCT, salutation LU_CNCT_SLN, suffix NM_CNCT_SFX,
    birth_date DC_CNCT, arts.code(gender, 0, '{Unspecified,Female,Male}') GNDR_CNCT, arts.flag(not contact_by_mail) NO_MAIL_CNCT,
    arts.flag(not contact_by_phone) NO_PHN_CNCT, arts.flag(not contact_by_email) NO_EML_CNCT, arts.code(receipt_preference, 0, '{NONE,PRINT,EMAIL,BOTH}') CD_PRF_RCPT_CNCT
    from store.customer, arts.read_only;
create view arts.PA_PRTY as select customer_id ID_CT, null::text ID_EM, null::integer ID_PRTY from store.customer
    union all select null, employee_id, party_id from store.employee;
create view arts.ORGN_CT as select customer_id ID_CT, company_name, tax_exemption_certificate, tax_exemption_reason from store.customer, arts.read_only where is_business;
create view arts.PA_PHN as select customer_id ID_CT, arts.code(telephone_type, -1, '{Unspecified,Home,Work,Mobile,Fax,Pager,Other}') telephone_type, number, extension
    from store.customer_telephone, arts.read_only;
create view arts.LO_EML_ADS as select customer_id ID_CT, arts.code(email_type, -1, '{Unspecified,Home,Work,Other}') email_type, email
    from store.customer_email, arts.read_only;
create view arts.CO_CTAF as select customer_id ID_CT, customer_group_id, arts.flag(proof_required) proof_required from store.customer_membership, arts.read_only;

-- Item
create view arts.CO_CLR as select color_code ED_CLR,
    (select name from store.color_text t where t.color_code = b.color_code order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.color_text t where t.color_code = b.color_code order by arts.distance(locale, wanted) limit 1) description
    from store.color b, store.default_locale() wanted;
create view arts.CO_CLR_I8 as select color_code ED_CLR, locale LCL, name, description from store.color_text, arts.read_only;
create view arts.CO_SZ as select size_code ED_SZ, actual_size_code, table_code,
    (select table_name from store.size_text t where t.size_code = b.size_code order by arts.distance(locale, wanted) limit 1) table_name,
    (select table_description from store.size_text t where t.size_code = b.size_code order by arts.distance(locale, wanted) limit 1) table_description,
    (select type_description from store.size_text t where t.size_code = b.size_code order by arts.distance(locale, wanted) limit 1) type_description,
    (select proportion_description from store.size_text t where t.size_code = b.size_code order by arts.distance(locale, wanted) limit 1) proportion_description
    from store.size b, store.default_locale() wanted;
create view arts.CO_SZ_I8 as select size_code ED_SZ, locale LCL, table_name, table_description, type_description, proportion_description
    from store.size_text, arts.read_only;
create view arts.CO_STYL as select style_code LU_STYL,
    (select name from store.style_text t where t.style_code = b.style_code order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.style_text t where t.style_code = b.style_code order by arts.distance(locale, wanted) limit 1) description
    from store.style b, store.default_locale() wanted;
create view arts.CO_STYL_I8 as select style_code LU_STYL, locale LCL, name, description from store.style_text, arts.read_only;
create view arts.CO_UOM as select unit_code LU_UOM, sort_index, type_code, measuring_system, arts.flag(is_default) is_default, arts.flag(default_entry) default_entry,
    arts.flag(enabled) enabled, (select name from store.unit_of_measure_text t where t.unit_code = b.unit_code order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.unit_of_measure_text t where t.unit_code = b.unit_code order by arts.distance(locale, wanted) limit 1) description
    from store.unit_of_measure b, store.default_locale() wanted;
create view arts.CO_UOM_I8 as select unit_code LU_UOM, locale LCL, name, description from store.unit_of_measure_text, arts.read_only;
create view arts.PA_MF as select arts.number(manufacturer_id) ID_MF, manufacturer_id,
    (select name from store.manufacturer_text t where t.manufacturer_id = b.manufacturer_id order by arts.distance(locale, wanted) limit 1) name
    from store.manufacturer b, store.default_locale() wanted;
create view arts.PA_MF_I8 as select arts.number(b.manufacturer_id) ID_MF, manufacturer_id, locale LCL, name
    from store.manufacturer b join store.manufacturer_text using (manufacturer_id);
create view arts.LU_CD_STRC_MR as select classification_code,
    (select description from store.classification_text t where t.classification_code = b.classification_code order by arts.distance(locale, wanted) limit 1) description
    from store.classification b, store.default_locale() wanted;
create view arts.LU_CD_STRC_MR_I8 as select classification_code, locale LCL, description from store.classification_text, arts.read_only;
create view arts.PA_SPR as select supplier_id ID_SPR, duns_number, arts.flag(is_manufacturer) is_manufacturer,
    (select name from store.supplier_text t where t.supplier_id = b.supplier_id order by arts.distance(locale, wanted) limit 1) name
    from store.supplier b, store.default_locale() wanted;
create view arts.PA_SPR_I8 as select supplier_id ID_SPR, locale LCL, name from store.supplier_text, arts.read_only;
create view arts.DO_MSG as select message_id ID_MSG from store.message, arts.read_only;
create view arts.DO_MSG_I8 as select message_id ID_MSG, locale LCL, name, description from store.message_text, arts.read_only;
create view arts.AS_ITM as select item_id ID_ITM, item_type TY_ITM, department_id ID_DPT_POS, cost CO_BRK_SPR_ITM_BS, kit_set_code LU_KT_ST, tax_group_id ID_GP_TX,
    arts.flag(taxable) LU_EXM_TX, arts.flag(discountable) FL_ITM_DSC, arts.flag(damage_discountable) FL_ITM_DSC_DMG, arts.flag(registry_eligible) FL_ITM_RGSTRY,
    arts.flag(authorized_for_sale) FL_AZN_FR_SLS, arts.flag(size_required) FL_ITM_SZ_REQ, arts.flag(activation_required) FL_ACTVN_RQ, merchandise_group_id ID_MRHRC_GP,
    merchandise_structure_id ID_STRC_MR, merchandise_level LU_HRC_MR_LV,
    (select name from store.item_text t where t.item_id = b.item_id order by arts.distance(locale, wanted) limit 1) DE_ITM_SHRT,
    (select description from store.item_text t where t.item_id = b.item_id order by arts.distance(locale, wanted) limit 1) DE_ITM
    from store.item b, store.default_locale() wanted;
create view arts.AS_ITM_I8 as select item_id ID_ITM, locale LCL, name DE_ITM_SHRT, description DE_ITM from store.item_text, arts.read_only;
create view arts.AS_ITM_STK as select item_id ID_ITM, unit_code LU_UOM_SLS, pack_weight_count QW_ITM_PCK, size_code ED_SZ, color_code ED_CLR, style_code LU_STYL,
    arts.flag(restocking_fee) FL_FE_RSTK, arts.flag(will_call) FL_WLL_CLL, arts.flag(serialized) FL_VLD_SRZ_ITM, serial_type TY_SRZ_ITM,
    serial_capture_time CD_SRZ_CPT_TM, arts.flag(external_serials) FL_SRZ_CRT_EXT, (select min(supplier_id) from store.barcode b where b.item_id = i.item_id) ID_SPR
    from store.item i, arts.read_only;
create view arts.AS_ITM_IMG as select item_id ID_ITM, content ITM_DET_IMG, image_location ITM_IMG_LOC
    from store.item left join store.item_image using (item_id) where content is not null or image_location is not null;
create view arts.AS_ITM_ASCTN_MSG as select item_id ID_ITM, message_id ID_MSG, arts.code(message_type, 1, '{Screen,Receipt,Footer,Rebate}') message_type,
    arts.code(transaction_type, 21, '{Sale,Return}') transaction_type from store.item_message, arts.read_only;
create view arts.AS_ITM_SRZ_LB as select item_id ID_ITM, label_number, locale LCL, name from store.item_serial_label, arts.read_only;
create view arts.AS_ITM_STRC_ASC as select item_id ID_ITM, classification_code from store.item_classification, arts.read_only;
create view arts.CO_ASC_RLTD_ITM as select item_id ID_ITM, related_item_id, relation, arts.flag(return_allowed) return_allowed, arts.flag(remove_allowed) remove_allowed
    from store.related_item, arts.read_only;
create view arts.AS_ITM_RTL_STR as select item_id ID_ITM, store_id ID_STR_RT, tax_group_id ID_GP_TX, vat_code, age_restriction IDN_SLS_AG_RST, label_template ID_TMPLT_LB,
    compare_at_price RP_PRC_CMPR_AT_SLS from store.store_item, arts.read_only;
create view arts.ID_IDN_PS as select store_id ID_STR_RT, barcode ID_ITM_POS, item_id ID_ITM, upc ID_ITM_MF_UPC, manufacturer_id ID_MF,
    arts.flag(quantity_entry = 'Prohibited') FL_KY_PRH_QTY, arts.flag(not returnable) FL_RTN_PRH, arts.flag(price_entry_required) FL_ENTR_PRC_RQ,
    arts.flag(price_modifiable) FL_MDFR_RT_PRC, arts.flag(coupon_multiply) FL_CPN_ALW_MULTY, arts.flag(electronic_coupon) FL_CPN_ELNTC,
    arts.flag(coupon_restricted) FL_CPN_RST, arts.flag(special_order_eligible) FL_SPO_ITM, arts.flag(employee_discount_allowed) FL_DSC_EM_ALW,
    minimum_quantity QU_UN_BLK_MNM, maximum_quantity QU_UN_BLK_MXM from store.barcode, arts.read_only;

-- Price events. A store's opening prices are one more price change.
create view arts.CO_EV_I8 as select arts.event(e.kind, e.event_id, e.component_id, e.detail_id) ID_EV, store_id ID_STR_RT, locale LCL, name, description
    from store.price_event e join store.price_event_text using (kind, event_id, component_id, detail_id, store_id);
create view arts.CO_EV as select arts.event(e.kind, e.event_id, e.component_id, e.detail_id) ID_EV, store_id ID_STR_RT, event_id ID_EV_EXT, kind, starts_at,
    arts.ending(ends_at) ends_at, resets_at, promotion_type, price_category, priority, pricing_group_id ID_PRCGP, label_template ID_TMPLT_LB, discount_percent,
    discount_amount, new_price,
    (select name from store.price_event_text t where (t.kind, t.event_id, t.component_id, t.detail_id, t.store_id)
        = (e.kind, e.event_id, e.component_id, e.detail_id, e.store_id) order by arts.distance(locale, wanted) limit 1) name,
    (select description from store.price_event_text t where (t.kind, t.event_id, t.component_id, t.detail_id, t.store_id)
        = (e.kind, e.event_id, e.component_id, e.detail_id, e.store_id) order by arts.distance(locale, wanted) limit 1) description
    from store.price_event e, store.default_locale() wanted
    where kind in ('price_change', 'promotion', 'clearance', 'clearance_reset') -- so that ID_EV_EXT finds the index
    union all select 'opening_price', store_id, null, 'opening_price', '-infinity', arts.ending(null), null, null, null, null, null, null, null, null, null, null, null
    from store.store_item where opening_price is not null group by store_id;
create view arts.MA_PRC_ITM as select arts.event(e.kind, e.event_id, e.component_id, e.detail_id) ID_EV, store_id ID_STR_RT, item_id ID_ITM, kind, event_id ID_PRM,
    component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, coalesce(nullif(i.starts_at, '-infinity'), e.starts_at) starts_at, price, i.label_template ID_TMPLT_LB
    from store.price_event e join store.price_event_item i using (kind, event_id, component_id, detail_id, store_id)
    union all select 'opening_price', store_id, item_id, 'opening_price', null, null, null, '-infinity', opening_price, label_template
    from store.store_item s
    where opening_price is not null and not exists (select from store.withdrawn_opening_price w where (w.item_id, w.store_id) = (s.item_id, s.store_id));
create view arts.CO_EV_MNT as select ID_EV, ID_STR_RT, kind, starts_at, ends_at, name, description from arts.CO_EV;
create view arts.CO_EV_MNT_I8 as select * from arts.CO_EV_I8;
create view arts.CO_MNT_ITM as select ID_EV, ID_STR_RT, kind from arts.CO_EV;
create view arts.TR_CHN_PRN_PRC as select ID_EV, ID_STR_RT, kind, starts_at from arts.CO_EV where kind in ('price_change', 'clearance_reset', 'opening_price');
create view arts.MA_ITM_PRN_PRC_ITM as select ID_EV, ID_STR_RT, ID_ITM, starts_at, price, ID_TMPLT_LB
    from arts.MA_PRC_ITM where kind in ('price_change', 'clearance_reset', 'opening_price');
create view arts.TR_CHN_TMP_PRC as select ID_EV, ID_STR_RT, starts_at, ends_at, promotion_type, price_category, priority, ID_PRCGP, discount_percent, discount_amount,
    new_price from arts.CO_EV where kind = 'promotion';
create view arts.MA_ITM_TMP_PRC_CHN as select ID_EV, ID_STR_RT, ID_ITM, ID_PRM, ID_PRM_CMP, ID_PRM_CMP_DTL, starts_at, price, ID_TMPLT_LB,
    (select min(effective_at) from store.price_event_cancellation c where (c.kind, event_id, component_id, detail_id, store_id, item_id) = ('promotion', ID_PRM, ID_PRM_CMP, ID_PRM_CMP_DTL, ID_STR_RT, ID_ITM)) cancelled_at
    from arts.MA_PRC_ITM where kind = 'promotion';
create view arts.TR_CHN_CLR_PRC as select ID_EV, ID_STR_RT, starts_at, resets_at, priority, discount_percent, discount_amount, new_price
    from arts.CO_EV where kind = 'clearance';
create view arts.MA_ITM_CLR_PRC_CHN as select ID_EV, ID_STR_RT, ID_ITM, starts_at, price, ID_TMPLT_LB from arts.MA_PRC_ITM where kind = 'clearance';

-- Discount rules
create view arts.RU_PRDV as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, rule_id ID_PRM, starts_at DC_RU_PRDV_EF,
    arts.ending(ends_at) DC_RU_PRDV_EP, rule_type DE_RU_PRDV,
    arts.code(rule_type, 1, '{BuyNofXgetYatZ%off,BuyNofXgetYatZ$off,BuyNofXgetYatZ$,BuyNofXforZ%off,BuyNofXforZ$off,
        BuyNofXforZ$,BuyNofXgetLowestPricedXatZ%off,Buy$NorMoreOfXgetYatZ%off,Buy$NorMoreOfXgetYatZ$off,Buy$NorMoreOfXgetYatZ$,
        BuyNofXgetHighestPricedXatZ%off,BuyNorMoreOfXforZ%off,BuyNorMoreOfXforZ$Each,Buy$NofXforZ$off,Buy$NofXforZ%off}') RC_RU_PRDV,
    times_per_sale QU_LM_APLY, arts.code(accounting_method, 0, '{Discount,Markdown}') DP_LDG_STK_MDFR, arts.flag(source_repeats) FL_ALW_RPT_SRC,
    arts.flag(distribution = 'SourceTarget') FL_DL_DST, arts.code(scope, 0, '{Transaction,Item,Group}') CD_SCP_PRDV, source_price_category ITM_PRC_CTGY_SRC,
    target_price_category ITM_PRC_CTGY_TGT, pricing_group_id ID_PRCGP, source_threshold MO_TH_SRC, source_limit MO_LM_SRC, target_threshold MO_TH_TGT,
    target_limit MO_LM_TGT, case source_qualifier when 'All' then 0 when 'AnyCombo' then -1 else source_quantity end QU_AN_SRC,
    case target_qualifier when 'All' then 0 when 'AnyCombo' then -1 else target_quantity end QU_AN_TGT,
    (select name from store.discount_rule_text t where (t.rule_id, t.component_id, t.detail_id, t.store_id) = (b.rule_id, b.component_id, b.detail_id, b.store_id) order by arts.distance(locale, wanted) limit 1) NM_RU_PRDV
    from store.discount_rule b, store.default_locale() wanted;
create view arts.RU_PRDV_I8 as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, locale LCL, name NM_RU_PRDV
    from store.discount_rule_text, arts.read_only;
create view arts.CO_EL_PRDV_ITM as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, source_id ID_ITM, quantity, amount
    from store.discount_rule join store.discount_rule_source using (rule_id, component_id, detail_id, store_id) where coalesce(source_type, 'Item') in ('Item', 'Coupon');
create view arts.CO_EL_PRDV_DPT as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, source_id ID_DPT_POS, quantity,
    amount from store.discount_rule join store.discount_rule_source using (rule_id, component_id, detail_id, store_id) where source_type = 'Department';
create view arts.CO_EL_MRST_PRDV as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, source_id classification_code,
    quantity, amount from store.discount_rule join store.discount_rule_source using (rule_id, component_id, detail_id, store_id) where source_type = 'Class';
create view arts.TR_ITM_MXMH_PRDV as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, target_type, target_id, quantity
    from store.discount_rule join store.discount_rule_target using (rule_id, component_id, detail_id, store_id);
create view arts.RU_PRDV_MXMH as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, target_type, target_qualifier,
    target_quantity from store.discount_rule, arts.read_only where target_type is not null;
create view arts.RU_PRDVC_MXMH as select * from arts.RU_PRDV_MXMH;
create view arts.CO_PRDV_ITM as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, discount_percent, discount_amount,
    new_price from store.discount_rule, arts.read_only where coalesce(discount_percent, discount_amount, new_price) is not null;
create view arts.CO_EL_PRDV_TH as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, threshold_id, quantity,
    discount_percent, discount_amount, new_price from store.discount_rule_threshold, arts.read_only;
create view arts.CO_NEL_PRDV_ITM as select rule_id ID_RU_PRDV, component_id ID_PRM_CMP, detail_id ID_PRM_CMP_DTL, store_id ID_STR_RT, item_id ID_ITM, effective_at
    from store.discount_rule_cancellation, arts.read_only;

-- ScanSheet
create view arts.CO_CFG_SC_SHT as select component_id ID_SC_SHT_COM, left(component_type, 1) TY_COM, item_id ID_ITM, category_id ID_CTGY, parent_category_id ID_CTGY_PRNT,
    display_order AI_ORD from store.scan_sheet_component, arts.read_only;
create view arts.CO_CFG_SC_SHT_I8 as select component_id ID_SC_SHT_COM, locale LCL, name NM_CTGY, content DO_SC_COM_IMG, image_location COM_IMG_LOC
    from store.scan_sheet_text left join store.scan_sheet_image using (component_id, locale);

-- The import log
create view arts.MA_STS_BNDL_IMP as select id ID_BNDL, bundle NM_BNDL_IMP, arts.status(status) SC_STS_BNDL, started_at TS_STR_IMP_PRC, finished_at TS_END_IMP_PRC
    from dimp.import, arts.read_only;
create view arts.MA_STS_FL_IMP as select import_id ID_BNDL, bundle NM_BNDL_IMP, name NM_FL_IMP, arts.status(f.status) CS_STS_FL, f.started_at TS_STR_IMP_PRC,
    f.finished_at TS_END_IMP_PRC from dimp.import_file f join dimp.import i on i.id = f.import_id;
create view arts.MA_FL_IMP_FLRS as select m.import_id ID_BNDL, name NM_FL_IMP, message DE_IMP_EXCP, line, key
    from dimp.import_message m left join dimp.import_file f on f.id = m.file_id where not is_warning;
