<?xml version="1.0" encoding="UTF-8"?>
<POSLog xmlns="http://www.nrf-arts.org/IXRetail/namespace/">
  <!-- Tax is added to the prices. One line is voided, one weighed, one discounted. -->
  <Transaction>
    <RetailStoreID>4241</RetailStoreID><WorkstationID>1</WorkstationID><SequenceNumber>101</SequenceNumber>
    <BusinessDayDate>2026-03-02</BusinessDayDate><EndDateTime>2026-03-02T09:15:00</EndDateTime>
    <OperatorID>17</OperatorID><CurrencyCode>USD</CurrencyCode>
    <RetailTransaction>
      <LineItem EntryMethod="Scanned"><Sale><ItemID>3101</ItemID><RegularSalesUnitPrice>25.50</RegularSalesUnitPrice><ExtendedAmount>23.00</ExtendedAmount><Quantity>1</Quantity>
        <RetailPriceModifier><Amount Action="Subtract">2.50</Amount><PromotionID>9002</PromotionID></RetailPriceModifier></Sale></LineItem>
      <LineItem><Sale><ItemID>3102</ItemID><RegularSalesUnitPrice>44.50</RegularSalesUnitPrice><ExtendedAmount>44.50</ExtendedAmount><Quantity>1</Quantity></Sale></LineItem>
      <LineItem VoidFlag="true"><Sale><ItemID>3102</ItemID><RegularSalesUnitPrice>44.50</RegularSalesUnitPrice><ExtendedAmount>-44.50</ExtendedAmount><Quantity>-1</Quantity></Sale></LineItem>
      <LineItem EntryMethod="Keyed"><Sale><ItemID>4048</ItemID><RegularSalesUnitPrice>1.99</RegularSalesUnitPrice><ExtendedAmount>2.49</ExtendedAmount><Quantity UnitOfMeasureCode="LB">1.25</Quantity></Sale></LineItem>
      <LineItem><Tax><Amount>1.90</Amount><Percent>8.25</Percent></Tax></LineItem>
      <LineItem><Tender TenderType="Cash" TypeCode="Sale"><Amount>30.00</Amount></Tender></LineItem>
      <LineItem><Tender TenderType="Cash" TypeCode="Sale"><Amount>-2.61</Amount><TenderChange><Amount>2.61</Amount></TenderChange></Tender></LineItem>
      <Total TotalType="TransactionGrandAmount">27.39</Total>
      <Customer Gender="Female"><CustomerID>C100</CustomerID></Customer>
    </RetailTransaction>
  </Transaction>
  <!-- Tax is in the price. A deposit is paid too, by a card with a test number. -->
  <Transaction>
    <RetailStoreID>4241</RetailStoreID><WorkstationID>2</WorkstationID><SequenceNumber>58</SequenceNumber>
    <BusinessDayDate>2026-03-02</BusinessDayDate><EndDateTime>2026-03-02T10:02:11</EndDateTime><CurrencyCode>USD</CurrencyCode>
    <RetailTransaction>
      <LineItem><Sale><ItemID>3103</ItemID><ExtendedAmount>12.00</ExtendedAmount><Quantity>2</Quantity><Tax><Amount>2.00</Amount><Percent>20</Percent></Tax></Sale></LineItem>
      <LineItem><Deposit><Amount>50.00</Amount></Deposit></LineItem>
      <LineItem><Tender TenderType="CreditDebit"><Amount>62.00</Amount><CreditDebit TypeCode="Visa"><PrimaryAccountNumber>4111111111111111</PrimaryAccountNumber></CreditDebit></Tender></LineItem>
      <Total TotalType="TransactionGrandAmount">62.00</Total>
    </RetailTransaction>
  </Transaction>
  <Transaction>
    <RetailStoreID>4241</RetailStoreID><WorkstationID>1</WorkstationID><SequenceNumber>102</SequenceNumber>
    <BusinessDayDate>2026-03-02</BusinessDayDate><EndDateTime>2026-03-02T11:40:00</EndDateTime>
    <TenderControlTransaction><PaidOut><Amount>5.00</Amount><Reason>POST</Reason></PaidOut></TenderControlTransaction>
  </Transaction>
</POSLog>
