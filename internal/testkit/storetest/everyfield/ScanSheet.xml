<ScanSheetImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <Component ChangeType="ADD" ID="1" Type="Category" CategoryID="shirts" Order="1">
    <LocalizedButton Name="Chemises" ImageFileName="front.jpg" ImageEntry="front.jpg" ImageLocation="https://example.com/shirts.jpg" Language="fr" Country="CA"/>
  </Component>
  <Component ID="5" Type="Item" ItemID="1001" ParentCategoryID="shirts" Order="1"/>
</ScanSheetImport>
