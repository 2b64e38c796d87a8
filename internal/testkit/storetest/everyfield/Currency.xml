<CurrencyImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <Currency ChangeType="ADD" ISOCode="KWD" IssuingCountryCode="KW" Name="Dinar" IssuingCountryNationality="Kuwaiti" IsBaseCurrency="true" Scale="3" Priority="1"/>
  <ExchangeRate ChangeType="ADD" CurrencyCode="KWD" EffectiveDate="2026-01-01" ExpirationDate="2027-01-01" MinimumAmount="5.00" ToBuyAmount="0.306125" ToSellAmount="0.31" ServiceFeeAmount="1.50"/>
</CurrencyImport>
