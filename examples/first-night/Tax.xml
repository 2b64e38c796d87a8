<?xml version="1.0" encoding="UTF-8"?>
<TaxImport FillType="KillAndFill">
  <GEOCode>
    <GeoCodeID>IL60601</GeoCodeID>
    <TaxJurisdictionName>Chicago</TaxJurisdictionName>
  </GEOCode>
  <TaxAuthority>
    <TaxAuthorityID>1</TaxAuthorityID>
    <TaxAuthorityName>State sales tax</TaxAuthorityName>
    <RoundingCode>4</RoundingCode>
    <RoundingDigitsQuantity>2</RoundingDigitsQuantity>
    <AddressLine>1 Example Square</AddressLine>
    <City>Springfield</City>
    <State>IL</State>
    <PostalCode>62701</PostalCode>
    <CountryCode>US</CountryCode>
    <GeoCodeID>IL60601</GeoCodeID>
    <JurisdictionTypeCode>STATE</JurisdictionTypeCode>
  </TaxAuthority>
  <TaxableGroup>
    <TaxGroupID>100</TaxGroupID>
    <TaxGroupName>General</TaxGroupName>
    <TaxGroupDescription>General goods</TaxGroupDescription>
  </TaxableGroup>
  <TaxGroupRule>
    <TaxAuthorityID>1</TaxAuthorityID>
    <TaxGroupID>100</TaxGroupID>
    <TaxTypeID>1</TaxTypeID>
    <TaxTypeName>Sales</TaxTypeName>
    <TaxHolidayFlag>false</TaxHolidayFlag>
    <TaxRuleName>Standard</TaxRuleName>
    <TaxRuleDescription>Standard rate</TaxRuleDescription>
    <TaxRateRuleUsageCode>PercentageOrAmount</TaxRateRuleUsageCode>
    <InclusiveTaxFlag>false</InclusiveTaxFlag>
    <TaxRateRule><TaxPercentageRate>6.25</TaxPercentageRate></TaxRateRule>
  </TaxGroupRule>
</TaxImport>
