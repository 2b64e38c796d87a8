<?xml version="1.0" encoding="UTF-8"?>
<StoreHierarchy FillType="KillAndFill">
  <PreloadData>
    <RetailStore>
      <ChangeType>ADD</ChangeType>
      <RetailStoreID>04241</RetailStoreID>
      <LocationName>Lakefront</LocationName>
      <GeoCode>IL60601</GeoCode>
    </RetailStore>
  </PreloadData>
</StoreHierarchy>
