<?xml version="1.0" encoding="UTF-8"?>
<PricingImport FillType="DeltaIncremental">
  <PriceChange ID="9003" StartDate="2026-09-01">
    <Item ID="3101"><Price>36.00</Price></Item>
    <Item ID="3102"><Price>39.99</Price></Item>
  </PriceChange>
</PricingImport>
