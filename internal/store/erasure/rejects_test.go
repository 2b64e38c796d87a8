package erasure_test

import (
	"archive/zip"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/dimp/dimp/internal/dto"
	"github.com/dimp/dimp/internal/store/erasure"
	"github.com/dimp/dimp/internal/testkit/storetest"
)

func TestOnlyThePersonLeavesTheRejects(t *testing.T) {
	const (
		head     = `<CustomerImport><!-- heading --><!-- 1 --><CustomerGroup ID="A&amp;B"/>`
		business = `<!-- 2 --><BusinessCustomer ID="A&amp;B" EmployeeID="7"><Email Type="Home"/></BusinessCustomer>`
		other    = `<!-- 3 --><Customer ID="7"/></CustomerImport>`
		staff    = `<EmployeeImport><!-- 1 --><Employee><EmployeeID> 7 </EmployeeID></Employee></EmployeeImport>`
	)
	for _, c := range []struct {
		person               erasure.Person
		customers, employees string
	}{
		{erasure.Person{Type: dto.CustomerType, ID: "A&B"}, head + other, staff},
		{
			erasure.Person{Type: dto.EmployeeType, ID: "7"},
			head + `<!-- 2 --><BusinessCustomer ID="A&amp;B"><Email Type="Home"/></BusinessCustomer>` + other,
			`<EmployeeImport></EmployeeImport>`,
		},
	} {
		path := filepath.Join(t.TempDir(), "rejects_1.zip")
		content := storetest.Zip(storetest.Files{"Customer.xml": head + business + other, "Employee.xml": staff})
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := erasure.RemoveFromRejects(path, c.person.Is); err != nil {
			t.Fatal(err)
		}
		rejects, err := zip.OpenReader(path)
		if err != nil {
			t.Fatal(err)
		}
		for name, want := range map[string]string{"Customer.xml": c.customers, "Employee.xml": c.employees} {
			got, err := fs.ReadFile(rejects, name)
			if err != nil || string(got) != want {
				t.Errorf("without %v, %s is %s, want %s (%v)", c.person, name, got, want, err)
			}
		}
		_ = rejects.Close() // it was only read
	}
}
