<ItemImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <PreloadData>
    <Color ChangeType="ADD" Code="RED" Names="Red" Description="Brick red"/>
    <Color Code="BLU"><LocalizedNameDescription Name="Bleu" Description="À propos de Bleu" Language="fr" Country="CA"/></Color>
    <Size ChangeType="ADD" Code="M" ProportionDesc="Regular" TypeDesc="Adult" ActualSizeCode="30010" TableName="Tops" TableCode="3" TableDesc="Shirts and tops"/>
    <Size Code="L"><LocalizedSizeData TableName="Hauts" TableDesc="Chemises" TypeDesc="Adulte" ProportionDesc="Long" Language="fr" Country="CA"/></Size>
    <Style ChangeType="ADD" Code="CLAS" Name="Classic" Description="Plain cut"/>
    <Style Code="SLIM"><LocalizedNameDescription Name="Ajusté" Description="À propos de Ajusté" Language="fr" Country="CA"/></Style>
    <UOM ChangeType="ADD" Code="UN" SortIndex="1" TypeCode="CT" System="Standard" Name="Each" Description="One unit" IsDefault="true" DefaultEntryCode="true" Enabled="false"/>
    <UOM Code="KG" SortIndex="2"><LocalizedNameDescription Name="Kilo" Description="À propos de Kilo" Language="fr" Country="CA"/></UOM>
    <Manufacturer ChangeType="ADD" ID="31" Name="Example Mills"/>
    <Manufacturer ID="32"><LocalizedName Name="Filature" Description="À propos de Filature" Language="fr" Country="CA"/></Manufacturer>
    <MerchandiseClassification ChangeType="ADD" Code="SUMMER" Description="Summer range"/>
    <MerchandiseClassification Code="WINTER"><LocalizedDescription Name="Hiver" Description="À propos de Hiver" Language="fr" Country="CA"/></MerchandiseClassification>
    <Supplier ChangeType="ADD" ID="S1" DUNSNumber="000000001" Name="Example Supply" IsManufacturer="true"/>
    <Supplier ID="S2"><LocalizedName Name="Grossiste" Description="À propos de Grossiste" Language="fr" Country="CA"/></Supplier>
    <Message ChangeType="ADD" ID="5"><MsgText Name="Care" Language="en" Country="US">Wash cold</MsgText></Message>
  </PreloadData>
  <Item ChangeType="ADD" ID="1001" Type="Stock" POSDepartmentID="29" ItemCost="8.40" KitSetCode="1" UOMCode="UN" PackItemWeightCount="0.125" Size="M" Color="RED" Style="CLAS" TaxGroup="100" Taxable="false" Discountable="false" DamageDiscountable="false" RegistryEligible="true" AuthorizedForSale="true" RestockingFee="true" WillCall="true" SerializedItem="true" UINType="Serial" UINCaptureTime="Sale" ExternalSystemCreateUIN="false" SizeRequired="true" ActivationRequired="true" ImageFileName="front.jpg" ImageEntry="front.jpg" ImageLocation="https://example.com/1001.jpg" Classification1="C1" Classification2="C2" Classification3="C3" Classification4="C4" Classification5="C5" Classification6="C6" Classification7="C7" Classification8="C8" Classification9="C9" Classification10="C10">
    <ShortName Language="en" Country="US">Shirt &amp; tie</ShortName>
    <LongDescription Language="en" Country="US">Cotton shirt, with a "tie" &lt;boxed&gt;</LongDescription>
    <LocalizedNameDescription Name="Chemise" Description="À propos de Chemise" Language="fr" Country="CA"/>
    <MerchandiseHierarchy StructureID="1" Level="SUBC">5:002900010001</MerchandiseHierarchy>
    <RetailStoreItem ChangeType="ADD" TaxGroup="100" VatCode="S" AgeRestrictionId="18" TemplateId="SHELF">
      <RetailStoreID>04241</RetailStoreID>
      <RegularPrice CurrencyCode="USD" CompareAtPrice="29.99" IncludesTax="true" Withdrawn="false">24.99</RegularPrice>
      <POSIdentity ChangeType="ADD" POSItemID="2000000000015" UPC="000000000017" SupplierID="S1" ManufacturerID="31" QuantityModifiable="Required" Returnable="true" PriceEntryRequired="true" PriceModifiable="true" AllowCouponMultiply="true" ElectronicCoupon="true" CouponRestricted="true" SpecialOrderEligible="true" EmployeeDiscountAllowed="false" MinimumSaleUnitCount="2" MaximumSaleUnitCount="12.5"/>
    </RetailStoreItem>
    <DisplayMessage><ItemMsgAscn ID="5" MessageType="Receipt" TransactionType="Sale"/></DisplayMessage>
    <UINLabel Name="Serial number"/>
    <UINLabel><LocalizedName Name="Numéro" Description="À propos de Numéro" Language="fr" Country="CA"/></UINLabel>
    <Classification ChangeType="ADD" ID="SUMMER"/>
    <RelatedItemAssociation ChangeType="ADD" RelatedItemID="1002" TypeCode="UPSELL" ReturnAllowed="false" RemoveAllowed="false"/>
  </Item>
  <Item ID="1002"><RetailStoreItem><RetailStoreID>CORP</RetailStoreID><RegularPrice>39.00</RegularPrice></RetailStoreItem></Item>
</ItemImport>
