-- +goose Up
create table store.scan_sheet_component (
    component_id       integer,
    component_type     text,
    item_id            text collate "C",
    category_id        text collate "C",
    parent_category_id text collate "C",
    display_order      integer,
    like dimp.origin including comments,
    primary key (component_id)
);
comment on table store.scan_sheet_component is 'A button of the till''s grid. XML: ScanSheetImport/Component. ARTS: CO_CFG_SC_SHT';
comment on column store.scan_sheet_component.component_id is 'Component/@ID; ARTS CO_CFG_SC_SHT.ID_SC_SHT_COM';
comment on column store.scan_sheet_component.component_type is 'Component/@Type; ARTS CO_CFG_SC_SHT.TY_COM';
comment on column store.scan_sheet_component.item_id is 'Component/@ItemID; ARTS CO_CFG_SC_SHT.ID_ITM';
comment on column store.scan_sheet_component.category_id is 'Component/@CategoryID; ARTS CO_CFG_SC_SHT.ID_CTGY';
comment on column store.scan_sheet_component.parent_category_id is 'Component/@ParentCategoryID; ARTS CO_CFG_SC_SHT.ID_CTGY_PRNT';
comment on column store.scan_sheet_component.display_order is 'Component/@Order; ARTS CO_CFG_SC_SHT.AI_ORD';
call dimp.create_journal('scan_sheet_component');

create table store.scan_sheet_text (
    component_id   integer,
    locale         text collate "C",
    name           text,
    image_location text,
    like dimp.origin including comments,
    primary key (component_id, locale)
);
comment on table store.scan_sheet_text is 'A button''s face in one locale. XML: ScanSheetImport/Component/LocalizedButton. ARTS: CO_CFG_SC_SHT_I8';
comment on column store.scan_sheet_text.component_id is 'Component/@ID; ARTS CO_CFG_SC_SHT.ID_SC_SHT_COM';
comment on column store.scan_sheet_text.locale is 'Component/LocalizedButton/@Language and @Country; ARTS CO_CFG_SC_SHT_I8.LCL';
comment on column store.scan_sheet_text.name is 'Component/LocalizedButton/@Name; ARTS CO_CFG_SC_SHT_I8.NM_CTGY';
comment on column store.scan_sheet_text.image_location is 'Component/LocalizedButton/@ImageLocation; ARTS CO_CFG_SC_SHT_I8.COM_IMG_LOC';
call dimp.create_journal('scan_sheet_text');

create table store.scan_sheet_image (
    component_id integer,
    locale       text collate "C",
    file_name    text,
    content      bytea,
    like dimp.origin including comments,
    primary key (component_id, locale)
);
comment on table store.scan_sheet_image is 'A button''s picture in one locale, from the bundle. XML: ScanSheetImport/Component/LocalizedButton. ARTS: CO_CFG_SC_SHT_I8';
comment on column store.scan_sheet_image.component_id is 'Component/@ID; ARTS CO_CFG_SC_SHT.ID_SC_SHT_COM';
comment on column store.scan_sheet_image.locale is 'Component/LocalizedButton/@Language and @Country; ARTS CO_CFG_SC_SHT_I8.LCL';
comment on column store.scan_sheet_image.file_name is 'Component/LocalizedButton/@ImageFileName';
comment on column store.scan_sheet_image.content is 'The bytes of that file; ARTS CO_CFG_SC_SHT_I8.DO_SC_COM_IMG';
call dimp.create_journal('scan_sheet_image');
