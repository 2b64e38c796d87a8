<CustomerImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <CustomerGroup ChangeType="ADD" ID="3"><LocalizedNameDescription Name="Club" Description="À propos de Club" Language="fr" Country="CA"/></CustomerGroup>
  <PricingGroup ChangeType="ADD" ID="7"><Name Name="Trade" Description="Trade customers"/></PricingGroup>
  <PricingGroup ID="9"><LocalizedName Name="Écoles" Description="À propos de Écoles" Language="fr" Country="CA"/></PricingGroup>
  <Customer ChangeType="ADD" ID="C1" FirstName="Test" LastName="Customer" MiddleName="M" Salutation="Dr" Suffix="Jr" BirthDate="1970-01-31" Gender="Female" ContactByMail="true" ContactByPhone="true" ContactByEmail="true" ReceiptPreference="BOTH" EmployeeID="20001" Status="Active" EncryptedHouseAccountNumber="c2VhbGVk" PricingGroupID="7" PreferredLanguage="es" PreferredCountry="MX" EncryptTaxID="aGlkZGVu">
    <Address ChangeType="ADD" Type="Home" Address1="1 Example Road" Address2="Unit 2" Address3="Rear" City="Austin" State="TX" PostalCode="78701" Territory="Travis" Country="US"/>
    <Telephone ChangeType="ADD" Type="Mobile" Number="555-0100" Ext="12"/>
    <Email ChangeType="ADD" Type="Work" Address="test@example.com"/>
    <CustomerGroupID ChangeType="ADD" IdentityVerificationRequired="true">3</CustomerGroupID>
  </Customer>
  <BusinessCustomer ChangeType="ADD" ID="B1" FirstName="Test" LastName="Customer" MiddleName="M" Salutation="Dr" Suffix="Jr" BirthDate="1970-01-31" Gender="Female" ContactByMail="true" ContactByPhone="true" ContactByEmail="true" ReceiptPreference="BOTH" EmployeeID="20001" Status="Active" EncryptedHouseAccountNumber="c2VhbGVk" PricingGroupID="7" PreferredLanguage="es" PreferredCountry="MX" EncryptTaxID="aGlkZGVu" CompanyName="Example Ltd" TaxExemptionCertificate="EX-1" ExceptionReason="Resale">
    <Address ChangeType="ADD" Type="Home" Address1="1 Example Road" Address2="Unit 2" Address3="Rear" City="Austin" State="TX" PostalCode="78701" Territory="Travis" Country="US"/>
    <Telephone ChangeType="ADD" Type="Mobile" Number="555-0100" Ext="12"/>
    <Email ChangeType="ADD" Type="Work" Address="test@example.com"/>
    <CustomerGroupID ChangeType="ADD" IdentityVerificationRequired="true">3</CustomerGroupID>
  </BusinessCustomer>
</CustomerImport>
