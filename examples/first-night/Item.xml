<?xml version="1.0" encoding="UTF-8"?>
<ItemImport FillType="KillAndFill">
  <Item ID="3101" Type="Stock" POSDepartmentID="12" ItemCost="14.20" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Cast iron skillet" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice>32.00</RegularPrice>
      <POSIdentity POSItemID="2000000031019" Returnable="true"/>
    </RetailStoreItem>
  </Item>
  <Item ID="3102" Type="Stock" POSDepartmentID="12" ItemCost="19.75" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Stock pot, 8 qt" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice>44.50</RegularPrice>
      <POSIdentity POSItemID="2000000031026" Returnable="true"/>
    </RetailStoreItem>
  </Item>
  <Item ID="3103" Type="Stock" POSDepartmentID="12" ItemCost="11.10" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Chef's knife" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice>27.99</RegularPrice>
      <POSIdentity POSItemID="2000000031033" Returnable="true"/>
    </RetailStoreItem>
  </Item>
  <Item ID="3104" Type="Stock" POSDepartmentID="12" ItemCost="4.30" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Cutting board" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice>12.49</RegularPrice>
      <POSIdentity POSItemID="2000000031040" Returnable="true"/>
    </RetailStoreItem>
  </Item>
  <Item ID="3105" Type="Stock" POSDepartmentID="12" ItemCost="0.85" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Wooden spoon" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice>3.25</RegularPrice>
      <POSIdentity POSItemID="2000000031057" Returnable="true"/>
    </RetailStoreItem>
  </Item>
</ItemImport>
