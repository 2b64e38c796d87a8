<EmployeeImport FillType="KillAndFill" CreationDate="2026-05-01T01:00:00Z" ExpirationDate="2027-05-01T01:00:00Z" Version="1.0" Priority="0" Batch="1">
  <Employee>
    <ChangeType>ADD</ChangeType><EmployeeID>20001</EmployeeID>
    <EmployeeFirstName>Test</EmployeeFirstName><EmployeeLastName>Cashier</EmployeeLastName><EmployeeMiddleName>M</EmployeeMiddleName>
    <EmployeeFullName>Test Cashier</EmployeeFullName><EmployeeSSN></EmployeeSSN><EmployeeRole>Cashier</EmployeeRole><PartyID>44</PartyID>
    <Email>cashier@example.com</Email><StatusCode>1</StatusCode><Locale>fr_CA</Locale>
    <EmployeeAccess>
      <EmployeeLoginID>cashier1</EmployeeLoginID><AccessPassword>hash-now</AccessPassword><WorkGroupID>2</WorkGroupID>
      <EmployeeAltID>badge1</EmployeeAltID><NewPasswordRequired>true</NewPasswordRequired><PasswordCreationDate>2026-04-01T08:00:00Z</PasswordCreationDate>
      <PasswordHistory><PasswordHistoryEntry><PasswordCreationDate>2026-01-01T08:00:00Z</PasswordCreationDate><AccessPassword>hash-before</AccessPassword></PasswordHistoryEntry></PasswordHistory>
    </EmployeeAccess>
    <EmployeeType>1</EmployeeType><NumberDaysValid>30</NumberDaysValid><TempEmployeeExpirationDate>2026-07-01</TempEmployeeExpirationDate>
    <EmployeeStoreOrHierarchyAssn>
      <EmployeeStoreID>04241</EmployeeStoreID>
      <EmployeeHierarchyAssn><NodeID>11</NodeID><NodeType>District</NodeType><StoreGroupFunctionID>1</StoreGroupFunctionID></EmployeeHierarchyAssn>
    </EmployeeStoreOrHierarchyAssn>
  </Employee>
</EmployeeImport>
