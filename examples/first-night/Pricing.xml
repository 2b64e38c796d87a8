<?xml version="1.0" encoding="UTF-8"?>
<PricingImport FillType="KillAndFill">
  <PriceChange ID="9001" StartDate="2026-03-01">
    <Item ID="3101"><Price>34.00</Price></Item>
    <StoreID>04241</StoreID>
  </PriceChange>
  <PricePromotion ID="9002" Type="PercentOff" StartDateTime="2026-07-01T00:00:00" EndDateTime="2026-07-07T23:59:59">
    <LocalizedNameDescription Name="Summer kitchen week" Language="en"/>
    <DiscountPercent>25</DiscountPercent>
    <Item ID="3101"><Price>25.50</Price></Item>
    <StoreID>04241</StoreID>
  </PricePromotion>
</PricingImport>
