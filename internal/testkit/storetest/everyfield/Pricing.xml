<PricingImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <PricingGroup ChangeType="ADD" ID="21"><Name Name="Staff" Description="Staff prices"/></PricingGroup>
  <PricingGroup ID="22"><LocalizedName Name="Aînés" Description="À propos de Aînés" Language="fr" Country="CA"/></PricingGroup>
  <PriceChange ChangeType="ADD" ID="501" StartDate="2026-06-01" TemplateType="EVENT">
    <Description Language="en" Country="US">Summer prices</Description>
    <LocalizedDescription Name="Été" Description="À propos de Été" Language="fr" Country="CA"/>
    <Item ID="1001" StartDateTime="2026-06-02T09:00:00Z" TemplateType="ITEM"><Price CurrencyCode="USD">21.50</Price></Item><StoreID>04241</StoreID>
  </PriceChange>
  <PricePromotion ChangeType="ADD" ID="502" PromoCompID="3" PromoCompDetlID="4" StartDateTime="2026-06-01T00:00:00Z" EndDateTime="2026-06-30T23:59:59Z" Type="PercentOff" ItemPriceCategory="Both" Priority="2" PricingGroupID="7" TemplateType="EVENT">
    <Name Language="en" Country="US">June sale</Name>
    <Description Language="en" Country="US">All of June</Description>
    <LocalizedNameDescription Name="Juin" Description="À propos de Juin" Language="fr" Country="CA"/>
    <DiscountPercent>12.5</DiscountPercent>
    <Item ID="1001" StartDateTime="2026-06-02T09:00:00Z" TemplateType="ITEM"><Price CurrencyCode="USD">21.50</Price></Item><StoreID>04241</StoreID>
  </PricePromotion>
  <PricePromotion ID="503" StartDateTime="2026-06-01T00:00:00Z" Type="AmountOff"><DiscountAmount CurrencyCode="USD">2.00</DiscountAmount></PricePromotion>
  <PricePromotion ID="504" StartDateTime="2026-06-01T00:00:00Z" Type="NewPrice"><NewPrice CurrencyCode="USD">19.00</NewPrice></PricePromotion>
  <PricePromotion ChangeType="UPD" ID="502" PromoCompID="3" PromoCompDetlID="4"><CancelItems EffectiveDateTime="2026-06-20T00:00:00Z" StoreID="04241"><CancelItem ID="1001"/></CancelItems></PricePromotion>
  <DiscountRule>
    <PricingRule ChangeType="ADD" ID="601" PromoCompID="5" PromoCompDetlID="6" StartDateTime="2026-06-01T00:00:00Z" EndDateTime="2026-06-30T23:59:59Z" Type="BuyNofXgetYatZ%off" NbrTimesPerTrans="2" AccountingMethod="Markdown" AllowSourceToRepeat="false" DealDistribution="SourceTarget" Scope="Group" SourceItemPriceCategory="Regular" TargetItemPriceCategory="Regular" PricingGroupID="7">
      <Name Language="en" Country="US">Shirt and kettle</Name>
      <LocalizedName Name="Duo" Description="À propos de Duo" Language="fr" Country="CA"/>
      <SourceThreshold CurrencyCode="USD">10.00</SourceThreshold><SourceLimit CurrencyCode="USD">90.00</SourceLimit>
      <TargetThreshold CurrencyCode="USD">5.00</TargetThreshold><TargetLimit CurrencyCode="USD">50.00</TargetLimit>
      <StoreID>04241</StoreID>
    </PricingRule>
    <Sources Type="Class" Qualifier="All" Qty="2">
      <Source ID="SUMMER" Qty="3"><SourceAmount CurrencyCode="USD">15.00</SourceAmount></Source>
      <Thresholds>
        <Threshold ID="T1" Threshold="2"><DiscountPercent>12.5</DiscountPercent></Threshold>
        <Threshold ID="T2" Threshold="4"><DiscountAmount CurrencyCode="USD">2.00</DiscountAmount></Threshold>
        <Threshold ID="T3" Threshold="6"><NewPrice CurrencyCode="USD">19.00</NewPrice></Threshold>
      </Thresholds>
    </Sources>
    <Targets Type="Department" Qualifier="AnyCombo" Qty="2"><DiscountPercent>12.5</DiscountPercent><Target ID="29" Qty="2"/></Targets>
  </DiscountRule>
  <DiscountRule><PricingRule ID="602" StartDateTime="2026-06-01T00:00:00Z" Type="BuyNofXforZ$off"/><Targets><DiscountAmount CurrencyCode="USD">2.00</DiscountAmount></Targets></DiscountRule>
  <DiscountRule><PricingRule ID="603" StartDateTime="2026-06-01T00:00:00Z" Type="BuyNofXforZ$"/><Targets><NewPrice CurrencyCode="USD">19.00</NewPrice></Targets></DiscountRule>
  <DiscountRule><PricingRule ChangeType="UPD" ID="602"/><CancelItems EffectiveDateTime="2026-06-20T00:00:00Z" StoreID="04241"><CancelItem ID="1001"/></CancelItems></DiscountRule>
  <Clearance ChangeType="ADD" ID="701" StartDateTime="2026-06-01T00:00:00Z" ResetDateTime="2026-09-01T00:00:00Z" Priority="1" TemplateType="EVENT"><DiscountPercent>12.5</DiscountPercent><Item ID="1001" StartDateTime="2026-06-02T09:00:00Z" TemplateType="ITEM"><Price CurrencyCode="USD">21.50</Price></Item><StoreID>04241</StoreID></Clearance>
  <Clearance ID="702" StartDateTime="2026-06-01T00:00:00Z"><DiscountAmount CurrencyCode="USD">2.00</DiscountAmount></Clearance>
  <Clearance ID="703" StartDateTime="2026-06-01T00:00:00Z"><NewPrice CurrencyCode="USD">19.00</NewPrice></Clearance>
  <ClearanceReset ChangeType="ADD" ID="801" ResetDateTime="2026-08-01T00:00:00Z" TemplateType="EVENT"><Item ID="1001" StartDateTime="2026-06-02T09:00:00Z" TemplateType="ITEM"><Price CurrencyCode="USD">21.50</Price></Item><StoreID>04241</StoreID></ClearanceReset>
</PricingImport>
