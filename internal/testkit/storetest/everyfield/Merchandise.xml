<MerchandiseHierarchy FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <PreloadData>
    <POSDepartment>
      <ChangeType>ADD</ChangeType><POSDepartmentID>29</POSDepartmentID><ParentPOSDepartmentID>2</ParentPOSDepartmentID>
      <POSDepartmentName Text="Home" LanguageCode="en" CountryCode="US"/><LocalizedName Name="Maison" Description="À propos de Maison" Language="fr" Country="CA"/>
      <DepartmentDefaultTaxGroup>100</DepartmentDefaultTaxGroup>
      <RetailStorePOSDepartment><ChangeType>ADD</ChangeType><RetailStoreId>04241</RetailStoreId><DefaultEntryCode>true</DefaultEntryCode><EnabledFlag>true</EnabledFlag><ListSortIndex>3</ListSortIndex></RetailStorePOSDepartment>
    </POSDepartment>
    <MerchandiseGroup>
      <ChangeType>ADD</ChangeType><ID>5:002900010001</ID><Name>Shirts</Name><MerchantID>8</MerchantID><Description>All shirts</Description>
      <LocalizedNameDescription Name="Chemises" Description="À propos de Chemises" Language="fr" Country="CA"/>
    </MerchandiseGroup>
  </PreloadData>
  <HierarchyList>
    <Hierarchy FunctionID="1" Name="Main">
      <LocalizedName Name="Principale" Description="À propos de Principale" Language="fr" Country="CA"/>
      <LevelList><Level ID="2" Name="Second" ParentID="1"><LocalizedName Name="Deuxième" Description="À propos de Deuxième" Language="fr" Country="CA"/></Level></LevelList>
      <NodeList><Node ID="5:002900010001" ParentNodeID="3:0029" LevelID="2" Name="Shirts"/></NodeList>
    </Hierarchy>
  </HierarchyList>
</MerchandiseHierarchy>
