-- +goose Up
create table store.department (
    department_id        text collate "C",
    parent_department_id text collate "C",
    tax_group_id         integer,
    like dimp.origin including comments,
    primary key (department_id)
);
comment on table store.department is 'A department at the till. XML: MerchandiseHierarchy/PreloadData/POSDepartment. ARTS: ID_DPT_PS';
comment on column store.department.department_id is 'PreloadData/POSDepartment/POSDepartmentID; ARTS ID_DPT_PS.ID_DPT_POS';
comment on column store.department.parent_department_id is 'PreloadData/POSDepartment/ParentPOSDepartmentID; ARTS ID_DPT_PS.ID_DPT_POS_PRNT';
comment on column store.department.tax_group_id is 'PreloadData/POSDepartment/DepartmentDefaultTaxGroup; ARTS ID_DPT_PS.ID_GP_TX';
call dimp.create_journal('department');

create table store.department_text (
    department_id text collate "C",
    locale        text collate "C",
    name          text,
    description   text,
    like dimp.origin including comments,
    primary key (department_id, locale)
);
comment on table store.department_text is 'The name and description of each department, by locale. XML: MerchandiseHierarchy/PreloadData/POSDepartment/LocalizedName. ARTS: ID_DPT_PS_I8';
comment on column store.department_text.department_id is 'PreloadData/POSDepartment/POSDepartmentID; ARTS ID_DPT_PS.ID_DPT_POS';
comment on column store.department_text.locale is 'PreloadData/POSDepartment/LocalizedName/@Language and @Country; ARTS ID_DPT_PS_I8.LCL';
comment on column store.department_text.name is 'PreloadData/POSDepartment/LocalizedName/@Name or ../POSDepartmentName/@Text; ARTS ID_DPT_PS_I8.NM_DPT_POS';
comment on column store.department_text.description is 'PreloadData/POSDepartment/LocalizedName/@Description';
call dimp.create_journal('department_text');

create table store.store_department (
    department_id      text collate "C",
    store_id           text collate "C",
    default_entry_code text collate "C",
    enabled            boolean,
    sort_index         integer,
    like dimp.origin including comments,
    primary key (department_id, store_id)
);
comment on table store.store_department is 'A department in one store. XML: MerchandiseHierarchy/PreloadData/POSDepartment/RetailStorePOSDepartment. ARTS: LO_DPT_POS_RTL_STR';
comment on column store.store_department.department_id is 'PreloadData/POSDepartment/POSDepartmentID; ARTS ID_DPT_PS.ID_DPT_POS';
comment on column store.store_department.store_id is 'PreloadData/POSDepartment/RetailStorePOSDepartment/RetailStoreId; ARTS LO_DPT_POS_RTL_STR.ID_STR_RT';
comment on column store.store_department.default_entry_code is 'PreloadData/POSDepartment/RetailStorePOSDepartment/DefaultEntryCode';
comment on column store.store_department.enabled is 'PreloadData/POSDepartment/RetailStorePOSDepartment/EnabledFlag';
comment on column store.store_department.sort_index is 'PreloadData/POSDepartment/RetailStorePOSDepartment/ListSortIndex';
call dimp.create_journal('store_department');

create table store.merchandise_group (
    merchandise_group_id text collate "C",
    name                 text,
    description          text,
    merchant_id          integer,
    like dimp.origin including comments,
    primary key (merchandise_group_id)
);
comment on table store.merchandise_group is 'A group of items. XML: MerchandiseHierarchy/PreloadData/MerchandiseGroup. ARTS: CO_MRHRC_GP';
comment on column store.merchandise_group.merchandise_group_id is 'PreloadData/MerchandiseGroup/ID; ARTS CO_MRHRC_GP.ID_MRHRC_GP';
comment on column store.merchandise_group.name is 'PreloadData/MerchandiseGroup/Name; ARTS CO_MRHRC_GP.NM_MRHRC_GP';
comment on column store.merchandise_group.description is 'PreloadData/MerchandiseGroup/Description; ARTS CO_MRHRC_GP.DE_MRHRC_GP';
comment on column store.merchandise_group.merchant_id is 'PreloadData/MerchandiseGroup/MerchantID; ARTS CO_MRHRC_GP.ID_PST';
call dimp.create_journal('merchandise_group');

create table store.merchandise_group_text (
    merchandise_group_id text collate "C",
    locale               text collate "C",
    name                 text,
    description          text,
    like dimp.origin including comments,
    primary key (merchandise_group_id, locale)
);
comment on table store.merchandise_group_text is 'The name and description of each merchandise group, by locale. XML: MerchandiseHierarchy/PreloadData/MerchandiseGroup/LocalizedNameDescription. ARTS: CO_MRHRC_GP_I8';
comment on column store.merchandise_group_text.merchandise_group_id is 'PreloadData/MerchandiseGroup/ID; ARTS CO_MRHRC_GP.ID_MRHRC_GP';
comment on column store.merchandise_group_text.locale is 'PreloadData/MerchandiseGroup/LocalizedNameDescription/@Language and @Country; ARTS CO_MRHRC_GP_I8.LCL';
comment on column store.merchandise_group_text.name is 'PreloadData/MerchandiseGroup/LocalizedNameDescription/@Name';
comment on column store.merchandise_group_text.description is 'PreloadData/MerchandiseGroup/LocalizedNameDescription/@Description';
call dimp.create_journal('merchandise_group_text');

create table store.merchandise_hierarchy (
    function_id integer,
    name        text,
    like dimp.origin including comments,
    primary key (function_id)
);
comment on table store.merchandise_hierarchy is 'A tree of merchandise groups. XML: MerchandiseHierarchy/HierarchyList/Hierarchy. ARTS: CO_MRHRC_FNC';
comment on column store.merchandise_hierarchy.function_id is 'HierarchyList/Hierarchy/@FunctionID';
comment on column store.merchandise_hierarchy.name is 'HierarchyList/Hierarchy/@Name';
call dimp.create_journal('merchandise_hierarchy');

create table store.merchandise_hierarchy_text (
    function_id integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (function_id, locale)
);
comment on table store.merchandise_hierarchy_text is 'The name and description of each merchandise hierarchy, by locale. XML: MerchandiseHierarchy/HierarchyList/Hierarchy/LocalizedName. ARTS: CO_MRHRC_FNC_I8';
comment on column store.merchandise_hierarchy_text.function_id is 'HierarchyList/Hierarchy/@FunctionID';
comment on column store.merchandise_hierarchy_text.locale is 'HierarchyList/Hierarchy/LocalizedName/@Language and @Country; ARTS CO_MRHRC_FNC_I8.LCL';
comment on column store.merchandise_hierarchy_text.name is 'HierarchyList/Hierarchy/LocalizedName/@Name';
comment on column store.merchandise_hierarchy_text.description is 'HierarchyList/Hierarchy/LocalizedName/@Description';
call dimp.create_journal('merchandise_hierarchy_text');

create table store.merchandise_level (
    function_id     integer,
    level_id        integer,
    parent_level_id integer,
    name            text,
    like dimp.origin including comments,
    primary key (function_id, level_id)
);
comment on table store.merchandise_level is 'A level of such a tree. XML: MerchandiseHierarchy/HierarchyList/Hierarchy/LevelList/Level. ARTS: CO_MRHRC_LV';
comment on column store.merchandise_level.function_id is 'HierarchyList/Hierarchy/LevelList/Level/../../@FunctionID';
comment on column store.merchandise_level.level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ID';
comment on column store.merchandise_level.parent_level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ParentID';
comment on column store.merchandise_level.name is 'HierarchyList/Hierarchy/LevelList/Level/@Name';
call dimp.create_journal('merchandise_level');

create table store.merchandise_level_text (
    function_id integer,
    level_id    integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (function_id, level_id, locale)
);
comment on table store.merchandise_level_text is 'The name and description of each merchandise level, by locale. XML: MerchandiseHierarchy/HierarchyList/Hierarchy/LevelList/Level/LocalizedName. ARTS: CO_MRHRC_LV_I8';
comment on column store.merchandise_level_text.function_id is 'HierarchyList/Hierarchy/LevelList/Level/../../@FunctionID';
comment on column store.merchandise_level_text.level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ID';
comment on column store.merchandise_level_text.locale is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Language and @Country; ARTS CO_MRHRC_LV_I8.LCL';
comment on column store.merchandise_level_text.name is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Name';
comment on column store.merchandise_level_text.description is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Description';
call dimp.create_journal('merchandise_level_text');

create table store.merchandise_node (
    function_id          integer,
    merchandise_group_id text collate "C",
    parent_group_id      text collate "C",
    level_id             integer,
    name                 text,
    like dimp.origin including comments,
    primary key (function_id, merchandise_group_id)
);
comment on table store.merchandise_node is 'A group''s place in such a tree. XML: MerchandiseHierarchy/HierarchyList/Hierarchy/NodeList/Node. ARTS: ST_ASCTN_MRHRC';
comment on column store.merchandise_node.function_id is 'HierarchyList/Hierarchy/NodeList/Node/../../@FunctionID';
comment on column store.merchandise_node.merchandise_group_id is 'HierarchyList/Hierarchy/NodeList/Node/@ID';
comment on column store.merchandise_node.parent_group_id is 'HierarchyList/Hierarchy/NodeList/Node/@ParentNodeID';
comment on column store.merchandise_node.level_id is 'HierarchyList/Hierarchy/NodeList/Node/@LevelID';
comment on column store.merchandise_node.name is 'HierarchyList/Hierarchy/NodeList/Node/@Name';
call dimp.create_journal('merchandise_node');
