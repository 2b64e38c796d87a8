package translators

import "github.com/dimp/dimp/internal/dto"

var employeeFeed = &Feed{
	Type: dto.EmployeeType, Root: "EmployeeImport", After: []dto.Type{dto.StoreType},
	kinds: []kind{record("Employee", "EmployeeID", employee)},
}

func employee(x node, v *dto.Employee) {
	x.change("ChangeType", &v.Change, dto.Add)
	x.id("EmployeeID", &v.ID)
	x.text("EmployeeFirstName", &v.FirstName)
	x.text("EmployeeLastName", &v.LastName)
	x.text("EmployeeMiddleName", &v.MiddleName)
	x.text("EmployeeFullName", &v.FullName)
	ssn, _ := x.take("EmployeeSSN")
	if ssn != "" {
		x.warn("EmployeeSSN is not stored; head office need not send it")
	}
	x.text("EmployeeRole", &v.Role)
	x.int("PartyID", &v.PartyID)
	x.text("Email", &v.Email)
	x.digitFlag("StatusCode", &v.Active)
	x.text("Locale", &v.Locale)
	if access, ok := x.child("EmployeeAccess", len(v.Password) > 0); ok {
		employeeAccess(access, v)
	}
	x.digitFlag("EmployeeType", &v.Temporary)
	x.int("NumberDaysValid", &v.DaysValid)
	x.date("TempEmployeeExpirationDate", &v.ExpiresOn)
	assignments(x, v)
}

func employeeAccess(x node, v *dto.Employee) {
	if !x.writing {
		grow(&v.Password)
	}
	x.required("EmployeeLoginID", &v.LoginID)
	x.required("AccessPassword", &v.Password[0].Value)
	x.int("WorkGroupID", &v.WorkGroupID)
	x.text("EmployeeAltID", &v.AlternateID)
	x.flag("NewPasswordRequired", &v.NewPasswordRequired)
	x.instant("PasswordCreationDate", &v.Password[0].CreatedAt)
	if history, ok := x.child("PasswordHistory", len(v.PasswordHistory) > 0); ok {
		list(history, "PasswordHistoryEntry", &v.PasswordHistory, func(x node, p *dto.Password) {
			x.instant("PasswordCreationDate", &p.CreatedAt)
			x.required("AccessPassword", &p.Value)
		})
	}
}

// assignments maps the stores and the hierarchy nodes that an employee works for. They are one list in
// XML and two in the record, so any assignment marks both lists as sent.
func assignments(x node, v *dto.Employee) {
	const name = "EmployeeStoreOrHierarchyAssn"
	describe := func(x node, stores *[]dto.Text, nodes *[]dto.EmployeeNode) {
		list(x, "EmployeeStoreID", stores, storeID)
		list(x, "EmployeeHierarchyAssn", nodes, employeeNode)
	}
	if x.writing {
		for i := range v.Stores {
			describe(x.add(name), new(v.Stores[i:i+1]), new([]dto.EmployeeNode))
		}
		for i := range v.Nodes {
			describe(x.add(name), new([]dto.Text), new(v.Nodes[i:i+1]))
		}
	}
	for assignment := range x.children(name) {
		markSent(x, &v.Stores)
		markSent(x, &v.Nodes)
		describe(assignment, &v.Stores, &v.Nodes)
	}
}

func employeeNode(x node, v *dto.EmployeeNode) {
	x.id("NodeID", &v.NodeID)
	x.required("NodeType", &v.Type)
	x.int("StoreGroupFunctionID", &v.FunctionID)
}
