<?xml version="1.0" encoding="UTF-8"?>
<MerchandiseHierarchy FillType="KillAndFill">
  <PreloadData>
    <POSDepartment>
      <ChangeType>ADD</ChangeType>
      <POSDepartmentID>12</POSDepartmentID>
      <LocalizedName Name="Kitchen" Language="en"/>
      <DepartmentDefaultTaxGroup>100</DepartmentDefaultTaxGroup>
    </POSDepartment>
    <MerchandiseGroup>
      <ChangeType>ADD</ChangeType>
      <ID>5:001200010001</ID>
      <Name>Cookware</Name>
    </MerchandiseGroup>
  </PreloadData>
</MerchandiseHierarchy>
