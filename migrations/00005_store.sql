-- +goose Up
create table store.region (
    region_id text collate "C",
    name      text,
    like dimp.origin including comments,
    primary key (region_id)
);
comment on table store.region is 'A region. XML: StoreHierarchy/PreloadData/StoreRegion. ARTS: LO_STR_RGN';
comment on column store.region.region_id is 'PreloadData/StoreRegion/RegionID';
comment on column store.region.name is 'PreloadData/StoreRegion/RegionName';
call dimp.create_journal('region');

create table store.region_text (
    region_id   text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (region_id, locale)
);
comment on table store.region_text is 'The name and description of each region, by locale. XML: StoreHierarchy/PreloadData/StoreRegion/LocalizedRegionName. ARTS: LO_STR_RGN_I8';
comment on column store.region_text.region_id is 'PreloadData/StoreRegion/RegionID';
comment on column store.region_text.locale is 'PreloadData/StoreRegion/LocalizedRegionName/@Language and @Country; ARTS LO_STR_RGN_I8.LCL';
comment on column store.region_text.name is 'PreloadData/StoreRegion/LocalizedRegionName/@Name';
comment on column store.region_text.description is 'PreloadData/StoreRegion/LocalizedRegionName/@Description';
call dimp.create_journal('region_text');

create table store.district (
    district_id text collate "C",
    region_id   text collate "C",
    name        text,
    like dimp.origin including comments,
    primary key (district_id)
);
comment on table store.district is 'A district. XML: StoreHierarchy/PreloadData/StoreDistrict. ARTS: LO_STR_DSTRCT';
comment on column store.district.district_id is 'PreloadData/StoreDistrict/DistrictID';
comment on column store.district.region_id is 'PreloadData/StoreDistrict/RegionID';
comment on column store.district.name is 'PreloadData/StoreDistrict/DistrictName';
call dimp.create_journal('district');

create table store.district_text (
    district_id text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (district_id, locale)
);
comment on table store.district_text is 'The name and description of each district, by locale. XML: StoreHierarchy/PreloadData/StoreDistrict/LocalizedDistrictName. ARTS: LO_STR_DSTRCT_I8';
comment on column store.district_text.district_id is 'PreloadData/StoreDistrict/DistrictID';
comment on column store.district_text.locale is 'PreloadData/StoreDistrict/LocalizedDistrictName/@Language and @Country; ARTS LO_STR_DSTRCT_I8.LCL';
comment on column store.district_text.name is 'PreloadData/StoreDistrict/LocalizedDistrictName/@Name';
comment on column store.district_text.description is 'PreloadData/StoreDistrict/LocalizedDistrictName/@Description';
call dimp.create_journal('district_text');

create table store.retail_store (
    store_id           text collate "C",
    name               text,
    district_id        text collate "C",
    region_id          text collate "C",
    geo_code           text collate "C",
    geo_code_from_overlay boolean,
    address_id         integer,
    address_type       text,
    address_line_1     text,
    address_line_2     text,
    address_line_3     text,
    city               text,
    state              text,
    postal_code        text collate "C",
    territory          text,
    country            text,
    phone_country_code text collate "C",
    phone_area_code    text collate "C",
    phone_number       text,
    like dimp.origin including comments,
    primary key (store_id)
);
comment on table store.retail_store is 'A store. XML: StoreHierarchy/PreloadData/RetailStore. ARTS: PA_STR_RTL';
comment on column store.retail_store.store_id is 'PreloadData/RetailStore/RetailStoreID; ARTS PA_STR_RTL.ID_STR_RT';
comment on column store.retail_store.name is 'PreloadData/RetailStore/LocationName';
comment on column store.retail_store.district_id is 'PreloadData/RetailStore/DistrictID';
comment on column store.retail_store.region_id is 'PreloadData/RetailStore/RegionID';
comment on column store.retail_store.geo_code is 'PreloadData/RetailStore/GeoCode';
comment on column store.retail_store.geo_code_from_overlay is 'Whether geo_code is from the tax overlay, since the feed sent none';
comment on column store.retail_store.address_id is 'PreloadData/RetailStore/Address/AddressID; ARTS LO_ADS.ID_ADS';
comment on column store.retail_store.address_type is 'PreloadData/RetailStore/Address/AddressTypeCode; ARTS LO_ADS.TY_ADS';
comment on column store.retail_store.address_line_1 is 'PreloadData/RetailStore/Address/AddressLine1; ARTS LO_ADS.A1_CNCT';
comment on column store.retail_store.address_line_2 is 'PreloadData/RetailStore/Address/AddressLine2; ARTS LO_ADS.A2_CNCT';
comment on column store.retail_store.address_line_3 is 'PreloadData/RetailStore/Address/AddressLine3; ARTS LO_ADS.A3_CNCT';
comment on column store.retail_store.city is 'PreloadData/RetailStore/Address/City; ARTS LO_ADS.CI_CNCT';
comment on column store.retail_store.state is 'PreloadData/RetailStore/Address/State; ARTS LO_ADS.ST_CNCT';
comment on column store.retail_store.postal_code is 'PreloadData/RetailStore/Address/PostalCode; ARTS LO_ADS.PC_CNCT';
comment on column store.retail_store.territory is 'PreloadData/RetailStore/Address/Territory; ARTS LO_ADS.TE_CNCT';
comment on column store.retail_store.country is 'PreloadData/RetailStore/Address/Country; ARTS LO_ADS.CO_CNCT';
comment on column store.retail_store.phone_country_code is 'PreloadData/RetailStore/Address/TelephoneCountryCode; ARTS LO_ADS.CC_CNCT';
comment on column store.retail_store.phone_area_code is 'PreloadData/RetailStore/Address/TelephoneAreaCode; ARTS LO_ADS.TA_CNCT';
comment on column store.retail_store.phone_number is 'PreloadData/RetailStore/Address/TelephoneLocalNumber; ARTS LO_ADS.TL_CNCT';
call dimp.create_journal('retail_store');

create table store.retail_store_text (
    store_id    text collate "C",
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (store_id, locale)
);
comment on table store.retail_store_text is 'The name and description of each retail store, by locale. XML: StoreHierarchy/PreloadData/RetailStore/LocalizedLocationName. ARTS: PA_STR_RTL_I8';
comment on column store.retail_store_text.store_id is 'PreloadData/RetailStore/RetailStoreID; ARTS PA_STR_RTL.ID_STR_RT';
comment on column store.retail_store_text.locale is 'PreloadData/RetailStore/LocalizedLocationName/@Language and @Country; ARTS PA_STR_RTL_I8.LCL';
comment on column store.retail_store_text.name is 'PreloadData/RetailStore/LocalizedLocationName/@Name';
comment on column store.retail_store_text.description is 'PreloadData/RetailStore/LocalizedLocationName/@Description';
call dimp.create_journal('retail_store_text');

create table store.store_hierarchy (
    function_id integer,
    name        text,
    group_type  integer,
    like dimp.origin including comments,
    primary key (function_id)
);
comment on table store.store_hierarchy is 'A tree of stores. XML: StoreHierarchy/HierarchyList/Hierarchy. ARTS: CO_STRGP_FNC';
comment on column store.store_hierarchy.function_id is 'HierarchyList/Hierarchy/@FunctionID';
comment on column store.store_hierarchy.name is 'HierarchyList/Hierarchy/@Name';
comment on column store.store_hierarchy.group_type is 'HierarchyList/Hierarchy/../../@GroupType';
call dimp.create_journal('store_hierarchy');

create table store.store_hierarchy_text (
    function_id integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (function_id, locale)
);
comment on table store.store_hierarchy_text is 'The name and description of each store hierarchy, by locale. XML: StoreHierarchy/HierarchyList/Hierarchy/LocalizedName. ARTS: CO_STRGP_FNC_I8';
comment on column store.store_hierarchy_text.function_id is 'HierarchyList/Hierarchy/@FunctionID';
comment on column store.store_hierarchy_text.locale is 'HierarchyList/Hierarchy/LocalizedName/@Language and @Country; ARTS CO_STRGP_FNC_I8.LCL';
comment on column store.store_hierarchy_text.name is 'HierarchyList/Hierarchy/LocalizedName/@Name';
comment on column store.store_hierarchy_text.description is 'HierarchyList/Hierarchy/LocalizedName/@Description';
call dimp.create_journal('store_hierarchy_text');

create table store.store_level (
    function_id     integer,
    level_id        integer,
    parent_level_id integer,
    name            text,
    like dimp.origin including comments,
    primary key (function_id, level_id)
);
comment on table store.store_level is 'A level of such a tree. XML: StoreHierarchy/HierarchyList/Hierarchy/LevelList/Level. ARTS: CO_STRGP_LV';
comment on column store.store_level.function_id is 'HierarchyList/Hierarchy/LevelList/Level/../../@FunctionID';
comment on column store.store_level.level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ID';
comment on column store.store_level.parent_level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ParentID';
comment on column store.store_level.name is 'HierarchyList/Hierarchy/LevelList/Level/@Name';
call dimp.create_journal('store_level');

create table store.store_level_text (
    function_id integer,
    level_id    integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (function_id, level_id, locale)
);
comment on table store.store_level_text is 'The name and description of each store level, by locale. XML: StoreHierarchy/HierarchyList/Hierarchy/LevelList/Level/LocalizedName. ARTS: CO_STRGP_LV_I8';
comment on column store.store_level_text.function_id is 'HierarchyList/Hierarchy/LevelList/Level/../../@FunctionID';
comment on column store.store_level_text.level_id is 'HierarchyList/Hierarchy/LevelList/Level/@ID';
comment on column store.store_level_text.locale is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Language and @Country; ARTS CO_STRGP_LV_I8.LCL';
comment on column store.store_level_text.name is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Name';
comment on column store.store_level_text.description is 'HierarchyList/Hierarchy/LevelList/Level/LocalizedName/@Description';
call dimp.create_journal('store_level_text');

create table store.store_node (
    function_id    integer,
    node_id        integer,
    parent_node_id integer,
    level_id       integer,
    name           text,
    description    text,
    group_type     integer,
    like dimp.origin including comments,
    primary key (function_id, node_id)
);
comment on table store.store_node is 'A group of stores in such a tree. XML: StoreHierarchy/HierarchyList/Hierarchy/NodeList/Node. ARTS: CO_STRGP';
comment on column store.store_node.function_id is 'HierarchyList/Hierarchy/NodeList/Node/../../@FunctionID';
comment on column store.store_node.node_id is 'HierarchyList/Hierarchy/NodeList/Node/@ID';
comment on column store.store_node.parent_node_id is 'HierarchyList/Hierarchy/NodeList/Node/@ParentNodeID';
comment on column store.store_node.level_id is 'HierarchyList/Hierarchy/NodeList/Node/@LevelID';
comment on column store.store_node.name is 'HierarchyList/Hierarchy/NodeList/Node/@Name';
comment on column store.store_node.description is 'HierarchyList/Hierarchy/NodeList/Node/@Description';
comment on column store.store_node.group_type is 'HierarchyList/Hierarchy/NodeList/Node/@TypeID';
call dimp.create_journal('store_node');

create table store.store_node_text (
    function_id integer,
    node_id     integer,
    locale      text collate "C",
    name        text,
    description text,
    like dimp.origin including comments,
    primary key (function_id, node_id, locale)
);
comment on table store.store_node_text is 'The name and description of each store node, by locale. XML: StoreHierarchy/HierarchyList/Hierarchy/NodeList/Node/LocalizedNameDescription. ARTS: CO_STRGP_I8';
comment on column store.store_node_text.function_id is 'HierarchyList/Hierarchy/NodeList/Node/../../@FunctionID';
comment on column store.store_node_text.node_id is 'HierarchyList/Hierarchy/NodeList/Node/@ID';
comment on column store.store_node_text.locale is 'HierarchyList/Hierarchy/NodeList/Node/LocalizedNameDescription/@Language and @Country; ARTS CO_STRGP_I8.LCL';
comment on column store.store_node_text.name is 'HierarchyList/Hierarchy/NodeList/Node/LocalizedNameDescription/@Name';
comment on column store.store_node_text.description is 'HierarchyList/Hierarchy/NodeList/Node/LocalizedNameDescription/@Description';
call dimp.create_journal('store_node_text');

create table store.store_node_member (
    function_id integer,
    node_id     integer,
    store_id    text collate "C",
    like dimp.origin including comments,
    primary key (function_id, node_id, store_id)
);
comment on table store.store_node_member is 'A store in such a group. XML: StoreHierarchy/HierarchyList/Hierarchy/NodeList/Node. ARTS: ST_ASCTN_STRGP_STR';
comment on column store.store_node_member.function_id is 'HierarchyList/Hierarchy/NodeList/Node/../../@FunctionID';
comment on column store.store_node_member.node_id is 'HierarchyList/Hierarchy/NodeList/Node/@ID';
comment on column store.store_node_member.store_id is 'HierarchyList/Hierarchy/NodeList/Node/RetailStoreId; ARTS ST_ASCTN_STRGP_STR.ID_STR_RT';
call dimp.create_journal('store_node_member');
