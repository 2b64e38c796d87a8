package translators

import (
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/xsd"
)

// copyOfFirst returns the excerpt of a file's first record.
func copyOfFirst(t *testing.T, feed *Feed, file string) string {
	t.Helper()
	schema, err := xsd.Load(xsd.Files(), feed.Root)
	if err != nil {
		t.Fatal(err)
	}
	var copied strings.Builder
	excerpt, err := feed.NewExcerpt(&copied, strings.NewReader(file), schema, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	if err := excerpt.Copy(1, func(int) string { return "rejected" }); err != nil {
		t.Fatal(err)
	}
	if err := excerpt.Close(); err != nil {
		t.Fatal(err)
	}
	return copied.String()
}

func TestACopyHasNoSecretButThePasswordInItsPlace(t *testing.T) {
	const secret, kept = "000-12-3456", "kept"
	for feed, file := range map[*Feed]string{
		employeeFeed: `<EmployeeImport SSN="secret"><Employee EmployeeSSN="secret" password="secret" Shelf="kept">
			<EmployeeSSN>secret</EmployeeSSN><EmployeeSsn>secret</EmployeeSsn><EMPLOYEE_SSN><Part>secret</Part></EMPLOYEE_SSN>
			<x:ssn xmlns:x="urn:x">secret</x:ssn><SocialSecurityNo Value="secret"/><NationalNumber>000-12-3456</NationalNumber>
			<AccessPassword>secret</AccessPassword><Extra><EmployeeSsn>secret</EmployeeSsn><Note>kept</Note></Extra>
			<EmployeeAccess AccessPassword="secret"><AccessPassword>kept</AccessPassword><Accesspassword>secret</Accesspassword>
				<EmployeeAltID>123456789</EmployeeAltID><newpasswordrequired>kept</newpasswordrequired>
				<PasswordHistory><PasswordHistoryEntry><AccessPassword>kept</AccessPassword>
				<PasswordCreationDate>kept</PasswordCreationDate></PasswordHistoryEntry></PasswordHistory></EmployeeAccess>
			<EmployeeStoreOrHierarchyAssn><EmployeeStoreID>kept</EmployeeStoreID></EmployeeStoreOrHierarchyAssn>
			</Employee></EmployeeImport>`,
		customerFeed: `<CustomerImport><Customer ID="123456789" Ssn="secret" BusinessName="kept" AddressNote="kept"/></CustomerImport>`,
		itemFeed: `<ItemImport><Item ID="1" ClassName="kept" Supplier="123456789" EmployeeSSN="secret">
			<Employee><EmployeeLastName>secret</EmployeeLastName></Employee></Item></ItemImport>`,
	} {
		copied := copyOfFirst(t, feed, file)
		hasSecret := strings.Contains(copied, "secret") || strings.Contains(copied, secret)
		if hasSecret || strings.Count(copied, kept) != strings.Count(file, kept) || !strings.Contains(copied, "123456789") {
			t.Errorf("%s:\n%s", feed.Type, copied)
		}
	}
}

func TestAMaskedKeyIsQuotedOnlyWhereItsLineTellsTheRecord(t *testing.T) {
	const file = `<CustomerImport>
		<Customer ID="1" Gender="x"/>
		<Customer ID="2"/><Customer ID="3" Suffix="x"/>
		</CustomerImport>`
	spots := []Spot{{2, dto.Mask}, {2, dto.Mask}, {3, dto.Mask}}
	quotes := map[int]string{}
	err := customerFeed.Quote(strings.NewReader(file), 1<<20, spots, func(spot Spot, xml string) { quotes[spot.Line] = xml })
	if err != nil || len(quotes) != 1 || quotes[2] != `<Customer ID="•••" Gender="•••"/>`+"\n" {
		t.Error(quotes, err)
	}
}
