package console_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/dimp/dimp/internal/testkit/storetest"
)

// Each personal value in these files has this in it.
const private = "zq7"

func TestAReaderSeesNoPersonalValue(t *testing.T) {
	t.Parallel()
	const employee = "<Employee><ChangeType>ADD</ChangeType><EmployeeID>zq7-id</EmployeeID><EmployeeSSN>zq7</EmployeeSSN>\n" +
		"<EmployeeAccess><EmployeeLoginID>zq7</EmployeeLoginID><AccessPassword>zq7-word</AccessPassword></EmployeeAccess>\n" +
		"<StatusCode>1</StatusCode><EmployeeType>0</EmployeeType></Employee>"
	staff := storetest.XML("EmployeeImport", delta, employee)
	faulty := strings.Replace(staff, "<EmployeeType>0", "<EmployeeType>zq7", 1)
	s := newSite(t)
	for i, c := range []struct{ name, content, shown string }{
		{"StoreEmployees.xml", staff, "EmployeeImport"},
		{"StoreEmployees.xml", " <?xml version='1.0'?>" + staff, "very first thing"},
		{"StoreEmployees.xml", "<!-- zq7 -- zq7 -->" + staff, "the XML is broken"},
		{"StoreEmployees.xml", "id,ssn\nzq7,zq7", "does not start with an XML element"},
		{"StoreStaff.xml", "<Staff><Person Number='zq7'/></Staff>", "Staff"},
		{"TaxCustomers.xml", storetest.XML("CustomerImport", delta, `<Customer ID="zq7"/>`), "CustomerImport"},
		{"Item.xml", storetest.XML("ItemImport", delta, "") + staff, "one root element"},
		{"Item.xml", storetest.XML("ItemImport", delta, `<Item ID="1" ItemCost="1,5" Ssn="zq7">`+employee+"</Item>"), "1,5"},
		{"people.xml", faulty, "EmployeeType>•••"},
		{"Employee.xml", strings.Replace(faulty, delta, fill, 1), `"key":"•••"`},
		{"Employee.xml", strings.Replace(staff, "zq7-word", "a<zq7", 1), "the XML is broken"},
		{"Employee.xml", strings.Replace(staff, "zq7-word", "a<zq7/>", 1), "inside its value"},
		{"Employee.xml", storetest.XML("EmployeeImport", delta, "<Employee><ChangeType>ADD</ChangeType><EmployeeID>zq7</EmployeeID>"+
			"<StatusCode>1</StatusCode><EmployeeType>0</EmployeeType><EmployeeStoreOrHierarchyAssn><EmployeeStoreID>8</EmployeeStoreID>"+
			"</EmployeeStoreOrHierarchyAssn></Employee>"), "such as •••"},
		{"Customer.xml", storetest.XML("CustomerImport", delta, `<Customer ID="zq7" BirthDate="zq7"/>`), "BirthDate"},
	} {
		upload := s.upload(fmt.Sprint(i, ".zip"), storetest.Files{c.name: c.content})
		seen := s.call("GET "+upload+"/plan", nil, http.StatusOK).body
		s.call("POST "+upload+"/import", nil, http.StatusOK)
		for _, path := range []string{"/api/v1/imports/%d", "/api/v1/imports/%d/errors", "/imports/%d"} {
			seen += s.ask(fmt.Sprintf("GET "+path, i+1), nil, "Authorization", "Bearer "+readToken).body
		}
		seen = strings.ReplaceAll(seen, `\u003e`, ">")
		if strings.Contains(seen, private) || !strings.Contains(seen, c.shown) {
			t.Errorf("case %d, %s, should show %q and nothing personal:\n%.2500s", i, c.name, c.shown, seen)
		}
	}
	if seen := s.call("GET /", nil, http.StatusOK).body + s.log.String(); strings.Contains(seen, private) {
		t.Error(seen)
	}
}
