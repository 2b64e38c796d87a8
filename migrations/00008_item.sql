-- +goose Up
create table store.color (
    color_code text collate "C",
    like dimp.origin including comments,
    primary key (color_code)
);
comment on table store.color is 'A colour. XML: ItemImport/PreloadData/Color. ARTS: CO_CLR';
comment on column store.color.color_code is 'PreloadData/Color/@Code; ARTS CO_CLR.ED_CLR';
call dimp.create_journal('color');

create table store.color_text (
    color_code  text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (color_code, locale)
);
comment on table store.color_text is 'The name and description of each color, by locale. XML: ItemImport/PreloadData/Color/LocalizedNameDescription. ARTS: CO_CLR_I8';
comment on column store.color_text.color_code is 'PreloadData/Color/@Code; ARTS CO_CLR.ED_CLR';
comment on column store.color_text.locale is 'PreloadData/Color/LocalizedNameDescription/@Language and @Country; ARTS CO_CLR_I8.LCL';
comment on column store.color_text.name is 'PreloadData/Color/LocalizedNameDescription/@Name or ../@Names';
comment on column store.color_text.description is 'PreloadData/Color/LocalizedNameDescription/@Description or ../@Description';
call dimp.create_journal('color_text');

create table store.size (
    size_code        text collate "C",
    actual_size_code text collate "C",
    table_code       text collate "C",
    like dimp.origin including comments,
    primary key (size_code)
);
comment on table store.size is 'A size. XML: ItemImport/PreloadData/Size. ARTS: CO_SZ';
comment on column store.size.size_code is 'PreloadData/Size/@Code; ARTS CO_SZ.ED_SZ';
comment on column store.size.actual_size_code is 'PreloadData/Size/@ActualSizeCode';
comment on column store.size.table_code is 'PreloadData/Size/@TableCode';
call dimp.create_journal('size');

create table store.size_text (
    size_code              text collate "C",
    locale                 text collate "C",
    table_name             text,
    table_description      text,
    type_description       text,
    proportion_description text,
    like dimp.origin including comments,
    primary key (size_code, locale)
);
comment on table store.size_text is 'A size''s texts in one locale, or from Size''s own attributes. XML: ItemImport/PreloadData/Size/LocalizedSizeData. ARTS: CO_SZ_I8';
comment on column store.size_text.size_code is 'PreloadData/Size/@Code; ARTS CO_SZ.ED_SZ';
comment on column store.size_text.locale is 'PreloadData/Size/LocalizedSizeData/@Language and @Country; ARTS CO_SZ_I8.LCL';
comment on column store.size_text.table_name is 'PreloadData/Size/LocalizedSizeData/@TableName';
comment on column store.size_text.table_description is 'PreloadData/Size/LocalizedSizeData/@TableDesc';
comment on column store.size_text.type_description is 'PreloadData/Size/LocalizedSizeData/@TypeDesc';
comment on column store.size_text.proportion_description is 'PreloadData/Size/LocalizedSizeData/@ProportionDesc';
call dimp.create_journal('size_text');

create table store.style (
    style_code text collate "C",
    like dimp.origin including comments,
    primary key (style_code)
);
comment on table store.style is 'A style. XML: ItemImport/PreloadData/Style. ARTS: CO_STYL';
comment on column store.style.style_code is 'PreloadData/Style/@Code; ARTS CO_STYL.LU_STYL';
call dimp.create_journal('style');

create table store.style_text (
    style_code  text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (style_code, locale)
);
comment on table store.style_text is 'The name and description of each style, by locale. XML: ItemImport/PreloadData/Style/LocalizedNameDescription. ARTS: CO_STYL_I8';
comment on column store.style_text.style_code is 'PreloadData/Style/@Code; ARTS CO_STYL.LU_STYL';
comment on column store.style_text.locale is 'PreloadData/Style/LocalizedNameDescription/@Language and @Country; ARTS CO_STYL_I8.LCL';
comment on column store.style_text.name is 'PreloadData/Style/LocalizedNameDescription/@Name or ../@Name';
comment on column store.style_text.description is 'PreloadData/Style/LocalizedNameDescription/@Description or ../@Description';
call dimp.create_journal('style_text');

create table store.unit_of_measure (
    unit_code        text collate "C",
    sort_index       integer,
    type_code        text collate "C",
    measuring_system text,
    is_default       boolean,
    default_entry    boolean,
    enabled          boolean,
    like dimp.origin including comments,
    primary key (unit_code)
);
comment on table store.unit_of_measure is 'A unit of measure. XML: ItemImport/PreloadData/UOM. ARTS: CO_UOM';
comment on column store.unit_of_measure.unit_code is 'PreloadData/UOM/@Code; ARTS CO_UOM.LU_UOM';
comment on column store.unit_of_measure.sort_index is 'PreloadData/UOM/@SortIndex';
comment on column store.unit_of_measure.type_code is 'PreloadData/UOM/@TypeCode';
comment on column store.unit_of_measure.measuring_system is 'PreloadData/UOM/@System';
comment on column store.unit_of_measure.is_default is 'PreloadData/UOM/@IsDefault';
comment on column store.unit_of_measure.default_entry is 'PreloadData/UOM/@DefaultEntryCode';
comment on column store.unit_of_measure.enabled is 'PreloadData/UOM/@Enabled';
call dimp.create_journal('unit_of_measure');

create table store.unit_of_measure_text (
    unit_code   text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (unit_code, locale)
);
comment on table store.unit_of_measure_text is 'The name and description of each unit of measure, by locale. XML: ItemImport/PreloadData/UOM/LocalizedNameDescription. ARTS: CO_UOM_I8';
comment on column store.unit_of_measure_text.unit_code is 'PreloadData/UOM/@Code; ARTS CO_UOM.LU_UOM';
comment on column store.unit_of_measure_text.locale is 'PreloadData/UOM/LocalizedNameDescription/@Language and @Country; ARTS CO_UOM_I8.LCL';
comment on column store.unit_of_measure_text.name is 'PreloadData/UOM/LocalizedNameDescription/@Name or ../@Name';
comment on column store.unit_of_measure_text.description is 'PreloadData/UOM/LocalizedNameDescription/@Description or ../@Description';
call dimp.create_journal('unit_of_measure_text');

create table store.manufacturer (
    manufacturer_id text collate "C",
    like dimp.origin including comments,
    primary key (manufacturer_id)
);
comment on table store.manufacturer is 'A manufacturer. XML: ItemImport/PreloadData/Manufacturer. ARTS: PA_MF';
comment on column store.manufacturer.manufacturer_id is 'PreloadData/Manufacturer/@ID; ARTS PA_MF.ID_MF';
call dimp.create_journal('manufacturer');

create table store.manufacturer_text (
    manufacturer_id text collate "C",
    locale          text collate "C",
    name            text,
    description     text,
    like dimp.origin including comments,
    primary key (manufacturer_id, locale)
);
comment on table store.manufacturer_text is 'The name and description of each manufacturer, by locale. XML: ItemImport/PreloadData/Manufacturer/LocalizedName. ARTS: PA_MF_I8';
comment on column store.manufacturer_text.manufacturer_id is 'PreloadData/Manufacturer/@ID; ARTS PA_MF.ID_MF';
comment on column store.manufacturer_text.locale is 'PreloadData/Manufacturer/LocalizedName/@Language and @Country; ARTS PA_MF_I8.LCL';
comment on column store.manufacturer_text.name is 'PreloadData/Manufacturer/LocalizedName/@Name or ../@Name';
comment on column store.manufacturer_text.description is 'PreloadData/Manufacturer/LocalizedName/@Description';
call dimp.create_journal('manufacturer_text');

create table store.classification (
    classification_code text collate "C",
    like dimp.origin including comments,
    primary key (classification_code)
);
comment on table store.classification is 'A class of items, which discount rules can name. XML: ItemImport/PreloadData/MerchandiseClassification. ARTS: LU_CD_STRC_MR';
comment on column store.classification.classification_code is 'PreloadData/MerchandiseClassification/@Code';
call dimp.create_journal('classification');

create table store.classification_text (
    classification_code text collate "C",
    locale              text collate "C",
    name                text,
    description         text,
    like dimp.origin including comments,
    primary key (classification_code, locale)
);
comment on table store.classification_text is 'The name and description of each classification, by locale. XML: ItemImport/PreloadData/MerchandiseClassification/LocalizedDescription. ARTS: LU_CD_STRC_MR_I8';
comment on column store.classification_text.classification_code is 'PreloadData/MerchandiseClassification/@Code';
comment on column store.classification_text.locale is 'PreloadData/MerchandiseClassification/LocalizedDescription/@Language and @Country; ARTS LU_CD_STRC_MR_I8.LCL';
comment on column store.classification_text.name is 'PreloadData/MerchandiseClassification/LocalizedDescription/@Name';
comment on column store.classification_text.description is 'PreloadData/MerchandiseClassification/LocalizedDescription/@Description or ../@Description';
call dimp.create_journal('classification_text');

create table store.supplier (
    supplier_id     text collate "C",
    duns_number     text,
    is_manufacturer boolean,
    like dimp.origin including comments,
    primary key (supplier_id)
);
comment on table store.supplier is 'A supplier. XML: ItemImport/PreloadData/Supplier. ARTS: PA_SPR';
comment on column store.supplier.supplier_id is 'PreloadData/Supplier/@ID; ARTS PA_SPR.ID_SPR';
comment on column store.supplier.duns_number is 'PreloadData/Supplier/@DUNSNumber';
comment on column store.supplier.is_manufacturer is 'PreloadData/Supplier/@IsManufacturer';
call dimp.create_journal('supplier');

create table store.supplier_text (
    supplier_id text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (supplier_id, locale)
);
comment on table store.supplier_text is 'The name and description of each supplier, by locale. XML: ItemImport/PreloadData/Supplier/LocalizedName. ARTS: PA_SPR_I8';
comment on column store.supplier_text.supplier_id is 'PreloadData/Supplier/@ID; ARTS PA_SPR.ID_SPR';
comment on column store.supplier_text.locale is 'PreloadData/Supplier/LocalizedName/@Language and @Country; ARTS PA_SPR_I8.LCL';
comment on column store.supplier_text.name is 'PreloadData/Supplier/LocalizedName/@Name or ../@Name';
comment on column store.supplier_text.description is 'PreloadData/Supplier/LocalizedName/@Description';
call dimp.create_journal('supplier_text');

create table store.message (
    message_id integer,
    like dimp.origin including comments,
    primary key (message_id)
);
comment on table store.message is 'A message that a till shows or prints with an item. XML: ItemImport/PreloadData/Message. ARTS: DO_MSG';
comment on column store.message.message_id is 'PreloadData/Message/@ID; ARTS DO_MSG.ID_MSG';
call dimp.create_journal('message');

create table store.message_text (
    message_id  integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (message_id, locale)
);
comment on table store.message_text is 'The name and description of each message, by locale. XML: ItemImport/PreloadData/Message/MsgText. ARTS: DO_MSG_I8';
comment on column store.message_text.message_id is 'PreloadData/Message/@ID; ARTS DO_MSG.ID_MSG';
comment on column store.message_text.locale is 'PreloadData/Message/MsgText/@Language and @Country; ARTS DO_MSG_I8.LCL';
comment on column store.message_text.name is 'PreloadData/Message/MsgText/@Name';
comment on column store.message_text.description is 'PreloadData/Message/MsgText';
call dimp.create_journal('message_text');

create table store.item (
    item_id                  text collate "C",
    item_type                text,
    department_id            text collate "C",
    cost                     numeric(15,2),
    kit_set_code             text collate "C",
    unit_code                text collate "C",
    pack_weight_count        numeric,
    size_code                text collate "C",
    color_code               text collate "C",
    style_code               text collate "C",
    tax_group_id             integer,
    tax_group_from_overlay   boolean,
    taxable                  boolean,
    discountable             boolean,
    damage_discountable      boolean,
    registry_eligible        boolean,
    authorized_for_sale      boolean,
    restocking_fee           boolean,
    will_call                boolean,
    serialized               boolean,
    serial_type              text,
    serial_capture_time      text,
    external_serials         boolean,
    size_required            boolean,
    activation_required      boolean,
    image_location           text,
    merchandise_group_id     text collate "C",
    merchandise_structure_id text collate "C",
    merchandise_level        text,
    like dimp.origin including comments,
    primary key (item_id)
) with (fillfactor = 90);
comment on table store.item is 'An item. XML: ItemImport/Item. ARTS: AS_ITM';
comment on column store.item.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item.item_type is 'Item/@Type; ARTS AS_ITM.TY_ITM';
comment on column store.item.department_id is 'Item/@POSDepartmentID; ARTS AS_ITM.ID_DPT_POS';
comment on column store.item.cost is 'Item/@ItemCost; ARTS AS_ITM.CO_BRK_SPR_ITM_BS';
comment on column store.item.kit_set_code is 'Item/@KitSetCode; ARTS AS_ITM.LU_KT_ST';
comment on column store.item.unit_code is 'Item/@UOMCode; ARTS AS_ITM_STK.LU_UOM_SLS';
comment on column store.item.pack_weight_count is 'Item/@PackItemWeightCount; ARTS AS_ITM_STK.QW_ITM_PCK';
comment on column store.item.size_code is 'Item/@Size; ARTS AS_ITM_STK.ED_SZ';
comment on column store.item.color_code is 'Item/@Color; ARTS AS_ITM_STK.ED_CLR';
comment on column store.item.style_code is 'Item/@Style; ARTS AS_ITM_STK.LU_STYL';
comment on column store.item.tax_group_id is 'Item/@TaxGroup; ARTS AS_ITM.ID_GP_TX';
comment on column store.item.tax_group_from_overlay is 'Whether tax_group_id is from the tax overlay, since the feed sent none';
comment on column store.item.taxable is 'Item/@Taxable; ARTS AS_ITM.LU_EXM_TX';
comment on column store.item.discountable is 'Item/@Discountable; ARTS AS_ITM.FL_ITM_DSC';
comment on column store.item.damage_discountable is 'Item/@DamageDiscountable; ARTS AS_ITM.FL_ITM_DSC_DMG';
comment on column store.item.registry_eligible is 'Item/@RegistryEligible; ARTS AS_ITM.FL_ITM_RGSTRY';
comment on column store.item.authorized_for_sale is 'Item/@AuthorizedForSale; ARTS AS_ITM.FL_AZN_FR_SLS';
comment on column store.item.restocking_fee is 'Item/@RestockingFee; ARTS AS_ITM_STK.FL_FE_RSTK';
comment on column store.item.will_call is 'Item/@WillCall; ARTS AS_ITM_STK.FL_WLL_CLL';
comment on column store.item.serialized is 'Item/@SerializedItem; ARTS AS_ITM_STK.FL_VLD_SRZ_ITM';
comment on column store.item.serial_type is 'Item/@UINType; ARTS AS_ITM_STK.TY_SRZ_ITM';
comment on column store.item.serial_capture_time is 'Item/@UINCaptureTime; ARTS AS_ITM_STK.CD_SRZ_CPT_TM';
comment on column store.item.external_serials is 'Item/@ExternalSystemCreateUIN; ARTS AS_ITM_STK.FL_SRZ_CRT_EXT';
comment on column store.item.size_required is 'Item/@SizeRequired; ARTS AS_ITM.FL_ITM_SZ_REQ';
comment on column store.item.activation_required is 'Item/@ActivationRequired; ARTS AS_ITM.FL_ACTVN_RQ';
comment on column store.item.image_location is 'Item/@ImageLocation; ARTS AS_ITM_IMG.ITM_IMG_LOC';
comment on column store.item.merchandise_group_id is 'Item/MerchandiseHierarchy; ARTS AS_ITM.ID_MRHRC_GP';
comment on column store.item.merchandise_structure_id is 'Item/MerchandiseHierarchy/@StructureID; ARTS AS_ITM.ID_STRC_MR';
comment on column store.item.merchandise_level is 'Item/MerchandiseHierarchy/@Level; ARTS AS_ITM.LU_HRC_MR_LV';
call dimp.create_journal('item');

create table store.item_text (
    item_id     text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (item_id, locale)
);
comment on table store.item_text is 'The name and description of each item, by locale. XML: ItemImport/Item/LocalizedNameDescription. ARTS: AS_ITM_I8';
comment on column store.item_text.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item_text.locale is 'Item/LocalizedNameDescription/@Language and @Country; ARTS AS_ITM_I8.LCL';
comment on column store.item_text.name is 'Item/LocalizedNameDescription/@Name or ../ShortName; ARTS AS_ITM_I8.DE_ITM_SHRT';
comment on column store.item_text.description is 'Item/LocalizedNameDescription/@Description or ../LongDescription; ARTS AS_ITM_I8.DE_ITM';
call dimp.create_journal('item_text');

create table store.item_image (
    item_id   text collate "C",
    file_name text,
    content   bytea,
    like dimp.origin including comments,
    primary key (item_id)
);
comment on table store.item_image is 'An item''s picture, from the bundle. XML: ItemImport/Item. ARTS: AS_ITM_IMG';
comment on column store.item_image.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item_image.file_name is 'Item/@ImageFileName';
comment on column store.item_image.content is 'The bytes of that file; ARTS AS_ITM_IMG.ITM_DET_IMG';
call dimp.create_journal('item_image');

create table store.item_message (
    item_id          text collate "C",
    message_id       integer,
    message_type     text collate "C",
    transaction_type text collate "C",
    like dimp.origin including comments,
    primary key (item_id, message_id, message_type, transaction_type)
);
comment on table store.item_message is 'A message that goes with an item. XML: ItemImport/Item/DisplayMessage/ItemMsgAscn. ARTS: AS_ITM_ASCTN_MSG';
comment on column store.item_message.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item_message.message_id is 'Item/DisplayMessage/ItemMsgAscn/@ID; ARTS AS_ITM_ASCTN_MSG.ID_MSG';
comment on column store.item_message.message_type is 'Item/DisplayMessage/ItemMsgAscn/@MessageType';
comment on column store.item_message.transaction_type is 'Item/DisplayMessage/ItemMsgAscn/@TransactionType';
call dimp.create_journal('item_message');

create table store.item_serial_label (
    item_id      text collate "C",
    label_number integer,
    locale       text collate "C",
    name         text,
    description  text,
    like dimp.origin including comments,
    primary key (item_id, label_number, locale)
);
comment on table store.item_serial_label is 'What the till calls an item''s serial number. XML: ItemImport/Item/UINLabel/LocalizedName. ARTS: AS_ITM_SRZ_LB';
comment on column store.item_serial_label.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item_serial_label.label_number is 'Counts the item''s UINLabel elements from 1';
comment on column store.item_serial_label.locale is 'Item/UINLabel/LocalizedName/@Language and @Country; ARTS AS_ITM_SRZ_LB.LCL';
comment on column store.item_serial_label.name is 'Item/UINLabel/LocalizedName/@Name or ../@Name';
comment on column store.item_serial_label.description is 'Item/UINLabel/LocalizedName/@Description';
call dimp.create_journal('item_serial_label');

create table store.item_classification (
    item_id             text collate "C",
    classification_code text collate "C",
    like dimp.origin including comments,
    primary key (item_id, classification_code)
);
comment on table store.item_classification is 'An item in a classification. XML: ItemImport/Item/Classification. ARTS: AS_ITM_STRC_ASC';
comment on column store.item_classification.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.item_classification.classification_code is 'Item/Classification/@ID or ../@Classification1 to 10';
call dimp.create_journal('item_classification');

create table store.related_item (
    item_id         text collate "C",
    related_item_id text collate "C",
    relation        text collate "C",
    return_allowed  boolean,
    remove_allowed  boolean,
    like dimp.origin including comments,
    primary key (item_id, related_item_id, relation)
);
comment on table store.related_item is 'An item offered with another. XML: ItemImport/Item/RelatedItemAssociation. ARTS: CO_ASC_RLTD_ITM';
comment on column store.related_item.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.related_item.related_item_id is 'Item/RelatedItemAssociation/@RelatedItemID';
comment on column store.related_item.relation is 'Item/RelatedItemAssociation/@TypeCode';
comment on column store.related_item.return_allowed is 'Item/RelatedItemAssociation/@ReturnAllowed';
comment on column store.related_item.remove_allowed is 'Item/RelatedItemAssociation/@RemoveAllowed';
call dimp.create_journal('related_item');

create table store.store_item (
    item_id                text collate "C",
    store_id               text collate "C",
    tax_group_id           integer,
    vat_code               text collate "C",
    age_restriction        integer,
    label_template         text,
    opening_price          numeric(15,2),
    opening_price_currency text,
    compare_at_price       numeric(15,2),
    price_includes_tax     boolean,
    like dimp.origin including comments,
    primary key (item_id, store_id)
) with (fillfactor = 90);
comment on table store.store_item is 'An item in one store, or as CORP in each store that has no row of its own. XML: ItemImport/Item/RetailStoreItem. ARTS: AS_ITM_RTL_STR';
comment on column store.store_item.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.store_item.store_id is 'Item/RetailStoreItem/RetailStoreID; ARTS AS_ITM_RTL_STR.ID_STR_RT';
comment on column store.store_item.tax_group_id is 'Item/RetailStoreItem/@TaxGroup; ARTS AS_ITM_RTL_STR.ID_GP_TX';
comment on column store.store_item.vat_code is 'Item/RetailStoreItem/@VatCode';
comment on column store.store_item.age_restriction is 'Item/RetailStoreItem/@AgeRestrictionId; ARTS AS_ITM_RTL_STR.IDN_SLS_AG_RST';
comment on column store.store_item.label_template is 'Item/RetailStoreItem/@TemplateId; ARTS AS_ITM_RTL_STR.ID_TMPLT_LB';
comment on column store.store_item.opening_price is 'Item/RetailStoreItem/RegularPrice';
comment on column store.store_item.opening_price_currency is 'Item/RetailStoreItem/RegularPrice/@CurrencyCode';
comment on column store.store_item.compare_at_price is 'Item/RetailStoreItem/RegularPrice/@CompareAtPrice; ARTS AS_ITM_RTL_STR.RP_PRC_CMPR_AT_SLS';
comment on column store.store_item.price_includes_tax is 'Item/RetailStoreItem/RegularPrice/@IncludesTax';
call dimp.create_journal('store_item');

create table store.barcode (
    item_id                   text collate "C",
    store_id                  text collate "C",
    barcode                   text collate "C",
    upc                       text,
    supplier_id               text collate "C",
    manufacturer_id           integer,
    quantity_entry            text,
    returnable                boolean,
    price_entry_required      boolean,
    price_modifiable          boolean,
    coupon_multiply           boolean,
    electronic_coupon         boolean,
    coupon_restricted         boolean,
    special_order_eligible    boolean,
    employee_discount_allowed boolean,
    minimum_quantity          numeric,
    maximum_quantity          numeric,
    like dimp.origin including comments,
    primary key (item_id, store_id, barcode)
);
comment on table store.barcode is 'A code that rings an item up. XML: ItemImport/Item/RetailStoreItem/POSIdentity. ARTS: ID_IDN_PS';
comment on column store.barcode.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.barcode.store_id is 'Item/RetailStoreItem/RetailStoreID; ARTS AS_ITM_RTL_STR.ID_STR_RT';
comment on column store.barcode.barcode is 'Item/RetailStoreItem/POSIdentity/@POSItemID; ARTS ID_IDN_PS.ID_ITM_POS';
comment on column store.barcode.upc is 'Item/RetailStoreItem/POSIdentity/@UPC; ARTS ID_IDN_PS.ID_ITM_MF_UPC';
comment on column store.barcode.supplier_id is 'Item/RetailStoreItem/POSIdentity/@SupplierID; ARTS AS_ITM_STK.ID_SPR';
comment on column store.barcode.manufacturer_id is 'Item/RetailStoreItem/POSIdentity/@ManufacturerID; ARTS ID_IDN_PS.ID_MF';
comment on column store.barcode.quantity_entry is 'Item/RetailStoreItem/POSIdentity/@QuantityModifiable; ARTS ID_IDN_PS.FL_KY_PRH_QTY';
comment on column store.barcode.returnable is 'Item/RetailStoreItem/POSIdentity/@Returnable; ARTS ID_IDN_PS.FL_RTN_PRH, in the opposite sense';
comment on column store.barcode.price_entry_required is 'Item/RetailStoreItem/POSIdentity/@PriceEntryRequired; ARTS ID_IDN_PS.FL_ENTR_PRC_RQ';
comment on column store.barcode.price_modifiable is 'Item/RetailStoreItem/POSIdentity/@PriceModifiable; ARTS ID_IDN_PS.FL_MDFR_RT_PRC';
comment on column store.barcode.coupon_multiply is 'Item/RetailStoreItem/POSIdentity/@AllowCouponMultiply; ARTS ID_IDN_PS.FL_CPN_ALW_MULTY';
comment on column store.barcode.electronic_coupon is 'Item/RetailStoreItem/POSIdentity/@ElectronicCoupon; ARTS ID_IDN_PS.FL_CPN_ELNTC';
comment on column store.barcode.coupon_restricted is 'Item/RetailStoreItem/POSIdentity/@CouponRestricted; ARTS ID_IDN_PS.FL_CPN_RST';
comment on column store.barcode.special_order_eligible is 'Item/RetailStoreItem/POSIdentity/@SpecialOrderEligible; ARTS ID_IDN_PS.FL_SPO_ITM';
comment on column store.barcode.employee_discount_allowed is 'Item/RetailStoreItem/POSIdentity/@EmployeeDiscountAllowed; ARTS ID_IDN_PS.FL_DSC_EM_ALW';
comment on column store.barcode.minimum_quantity is 'Item/RetailStoreItem/POSIdentity/@MinimumSaleUnitCount; ARTS ID_IDN_PS.QU_UN_BLK_MNM';
comment on column store.barcode.maximum_quantity is 'Item/RetailStoreItem/POSIdentity/@MaximumSaleUnitCount; ARTS ID_IDN_PS.QU_UN_BLK_MXM';
call dimp.create_journal('barcode');

create table store.withdrawn_opening_price (
    item_id  text collate "C",
    store_id text collate "C",
    like dimp.origin including comments,
    primary key (item_id, store_id)
);
comment on table store.withdrawn_opening_price is 'An opening price that a Pricing Kill And Fill has ended, until an Item file sends it again';
comment on column store.withdrawn_opening_price.item_id is 'Item/@ID; ARTS AS_ITM.ID_ITM';
comment on column store.withdrawn_opening_price.store_id is 'Item/RetailStoreItem/RetailStoreID; ARTS AS_ITM_RTL_STR.ID_STR_RT';
call dimp.create_journal('withdrawn_opening_price');
