<StoreHierarchy FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1" GroupType="1">
  <PreloadData>
    <StoreRegion><ChangeType>ADD</ChangeType><RegionID>1</RegionID><RegionName>South</RegionName><LocalizedRegionName Name="Sud" Description="À propos de Sud" Language="fr" Country="CA"/></StoreRegion>
    <StoreDistrict><ChangeType>ADD</ChangeType><DistrictID>11</DistrictID><RegionID>1</RegionID><DistrictName>Central</DistrictName><LocalizedDistrictName Name="Centre" Description="À propos de Centre" Language="fr" Country="CA"/></StoreDistrict>
    <RetailStore>
      <ChangeType>ADD</ChangeType><RetailStoreID>04241</RetailStoreID><LocationName>Downtown</LocationName><LocalizedLocationName Name="Ville" Description="À propos de Ville" Language="fr" Country="CA"/>
      <DistrictID>11</DistrictID><RegionID>1</RegionID><GeoCode>TX78701</GeoCode>
      <Address>
        <AddressID>9</AddressID><AddressTypeCode>Work</AddressTypeCode><AddressLine1>100 Example Road</AddressLine1><AddressLine2>Level 1</AddressLine2><AddressLine3>Front</AddressLine3>
        <City>Austin</City><State>TX</State><PostalCode>78701</PostalCode><Territory>Travis</Territory><Country>US</Country>
        <TelephoneCountryCode>1</TelephoneCountryCode><TelephoneAreaCode>512</TelephoneAreaCode><TelephoneLocalNumber>555-0101</TelephoneLocalNumber>
      </Address>
    </RetailStore>
  </PreloadData>
  <HierarchyList>
    <Hierarchy FunctionID="1" Name="Main">
      <LocalizedName Name="Principale" Description="À propos de Principale" Language="fr" Country="CA"/>
      <LevelList><Level ID="2" Name="Second" ParentID="1"><LocalizedName Name="Deuxième" Description="À propos de Deuxième" Language="fr" Country="CA"/></Level></LevelList>
      <NodeList><Node ID="11" ParentNodeID="1" LevelID="2" Name="Central" Description="Central stores" TypeID="2"><LocalizedNameDescription Name="Centre" Description="À propos de Centre" Language="fr" Country="CA"/><RetailStoreId>04241</RetailStoreId></Node></NodeList>
    </Hierarchy>
  </HierarchyList>
</StoreHierarchy>
