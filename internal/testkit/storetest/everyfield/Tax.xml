<TaxImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <GEOCode><GeoCodeID>TX78701</GeoCodeID><TaxJurisdictionName>Austin</TaxJurisdictionName></GEOCode>
  <GEOTaxJurisdiction><GeoCodeID>TX78701</GeoCodeID><PostalCode>78701</PostalCode></GEOTaxJurisdiction>
  <TaxAuthority>
    <TaxAuthorityID>1</TaxAuthorityID><TaxAuthorityName>Sales tax</TaxAuthorityName><RoundingCode>4</RoundingCode><RoundingDigitsQuantity>2</RoundingDigitsQuantity>
    <AddressLine>1 Example Square</AddressLine><City>Austin</City><State>TX</State><PostalCode>78701</PostalCode><CountryCode>US</CountryCode>
    <GeoCodeID>TX78701</GeoCodeID><JurisdictionTypeCode>STATE</JurisdictionTypeCode>
  </TaxAuthority>
  <TaxAuthority>
    <TaxAuthorityID>5</TaxAuthorityID><TaxAuthorityName>Sales tax</TaxAuthorityName><RoundingCode>4</RoundingCode><RoundingDigitsQuantity>2</RoundingDigitsQuantity>
    <AddressLine>1 Example Square</AddressLine><City>Austin</City><State>TX</State><PostalCode>78701</PostalCode><CountryCode>US</CountryCode>
    <GeoCodeID>TX78701</GeoCodeID><TLogTaxCode>CITY</TLogTaxCode>
  </TaxAuthority>
  <TaxableGroup>
    <TaxGroupID>100</TaxGroupID><TaxGroupName>General</TaxGroupName><TaxGroupDescription>General goods</TaxGroupDescription><ReceiptPrintCode>1</ReceiptPrintCode>
    <LocalizedTaxGroupNameDescription Name="Général" Description="À propos de Général" Language="fr" Country="CA"/>
  </TaxableGroup>
  <TaxGroupRule>
    <TaxAuthorityID>1</TaxAuthorityID><TaxGroupID>100</TaxGroupID><TaxTypeID>1</TaxTypeID><TaxTypeName>Sales</TaxTypeName><TaxHolidayFlag>false</TaxHolidayFlag>
    <TaxRuleName>Standard</TaxRuleName><TaxRuleDescription>Standard rate</TaxRuleDescription><CompoundRateSequenceNumber>1</CompoundRateSequenceNumber>
    <TaxOnGrossAmountFlag>true</TaxOnGrossAmountFlag><CalculationMethodCode>Transaction</CalculationMethodCode>
    <TaxRateRuleUsageCode>UseThresholdAmount</TaxRateRuleUsageCode><InclusiveTaxFlag>false</InclusiveTaxFlag>
    <TaxRateRule>
      <RateTypeCode>Amount</RateTypeCode><TaxAmount>0.25</TaxAmount><TaxAboveThresholdAmountFlag>TaxEntireAmount</TaxAboveThresholdAmountFlag><ThresholdAmount>5.00</ThresholdAmount>
      <TaxRateEffectiveTimestamp>2026-01-01T00:00:00Z</TaxRateEffectiveTimestamp><TaxRateExpirationTimestamp>2026-12-31T23:59:59Z</TaxRateExpirationTimestamp>
      <MinimumTaxableAmount>0.10</MinimumTaxableAmount><MaximumTaxableAmount>999.99</MaximumTaxableAmount>
    </TaxRateRule>
    <TaxRateRule><TaxPercentageRate>8.12345</TaxPercentageRate></TaxRateRule>
  </TaxGroupRule>
</TaxImport>
