<?xml version="1.0" encoding="UTF-8"?>
<ItemImport FillType="DeltaIncremental">
  <Item ChangeType="UPD" ID="3101" ItemCost="15.05"/>
  <Item ChangeType="DEL" ID="3105"/>
  <Item ChangeType="ADD" ID="3106" Type="Stock" POSDepartmentID="12" ItemCost="2.10" TaxGroup="100" AuthorizedForSale="true">
    <LocalizedNameDescription Name="Balloon whisk" Language="en"/>
    <MerchandiseHierarchy>5:001200010001</MerchandiseHierarchy>
    <RetailStoreItem>
      <RegularPrice>6.99</RegularPrice>
      <POSIdentity POSItemID="2000000031064" Returnable="true"/>
    </RetailStoreItem>
  </Item>
</ItemImport>
