package table

import (
	"github.com/dimp/dimp/internal/dto"
)

func customerTables() {
	declare(dto.CustomerType, "customer_group", func(r *row, v *dto.CustomerGroup) { group(r, "customer_group_id", (*dto.Group)(v)) })
	declare(dto.CustomerType, "pricing_group", func(r *row, v *dto.PricingGroup) { group(r, "pricing_group_id", (*dto.Group)(v)) })
	declare(dto.CustomerType, "customer", customer)

	pricingGroups := Named("pricing_group").Entity
	pricingGroups.FilledAlone = true
	for _, t := range pricingGroups.Tables {
		t.alsoWrittenBy = dto.PricingType
	}
	markLongLists("customer_membership")
}

func employeeTables() {
	declare(dto.EmployeeType, "employee", employee)

	markLongLists("employee_store")
}

func group(r *row, key string, v *dto.Group) {
	r.int(key, &v.ID)
	r.keyed()
	captions(r, &v.Captions)
}

func customer(r *row, v *dto.Customer) {
	r.text("customer_id", &v.ID)
	r.keyed()
	r.text("first_name", &v.FirstName)
	r.text("last_name", &v.LastName)
	r.text("middle_name", &v.MiddleName)
	r.text("salutation", &v.Salutation)
	r.text("suffix", &v.Suffix)
	r.date("birth_date", &v.BirthDate)
	r.text("gender", &v.Gender)
	r.flag("contact_by_mail", &v.ContactByMail)
	r.flag("contact_by_phone", &v.ContactByPhone)
	r.flag("contact_by_email", &v.ContactByEmail)
	r.text("receipt_preference", &v.ReceiptPreference)
	r.text("employee_id", &v.EmployeeID)
	r.text("status", &v.Status)
	r.text("encrypted_house_account", &v.HouseAccount)
	r.int("pricing_group_id", &v.PricingGroupID)
	r.text("preferred_language", &v.Language)
	r.text("preferred_country", &v.Country)
	r.text("encrypted_tax_id", &v.TaxID)
	r.flag("is_business", &v.IsBusiness)
	r.text("company_name", &v.CompanyName)
	r.text("tax_exemption_certificate", &v.ExemptionCertificate)
	r.text("tax_exemption_reason", &v.ExemptionReason)

	listed(r, "customer_address", &v.Addresses, func(r *row, v *dto.CustomerAddress) {
		r.text("address_type", &v.Type)
		r.keyed()
		address(r, &v.Address)
	})
	listed(r, "customer_telephone", &v.Telephones, func(r *row, v *dto.Telephone) {
		r.text("telephone_type", &v.Type)
		r.keyed()
		r.text("number", &v.Number)
		r.text("extension", &v.Extension)
	})
	listed(r, "customer_email", &v.Emails, func(r *row, v *dto.Email) {
		r.text("email_type", &v.Type)
		r.keyed()
		r.text("email", &v.Address)
	})
	listed(r, "customer_membership", &v.Memberships, func(r *row, v *dto.Membership) {
		r.int("customer_group_id", &v.GroupID)
		r.keyed()
		r.flag("proof_required", &v.ProofRequired)
	})
}

func address(r *row, v *dto.Address) {
	r.text("address_line_1", &v.Line1)
	r.text("address_line_2", &v.Line2)
	r.text("address_line_3", &v.Line3)
	r.text("city", &v.City)
	r.text("state", &v.State)
	r.text("postal_code", &v.PostalCode)
	r.text("territory", &v.Territory)
	r.text("country", &v.Country)
}

func employee(r *row, v *dto.Employee) {
	r.text("employee_id", &v.ID)
	r.keyed()
	r.text("first_name", &v.FirstName)
	r.text("last_name", &v.LastName)
	r.text("middle_name", &v.MiddleName)
	r.text("full_name", &v.FullName)
	r.text("role", &v.Role)
	r.int("party_id", &v.PartyID)
	r.text("email", &v.Email)
	r.flag("active", &v.Active)
	r.text("locale", &v.Locale)
	r.text("login_id", &v.LoginID)
	r.int("work_group_id", &v.WorkGroupID)
	r.text("alternate_id", &v.AlternateID)
	r.flag("new_password_required", &v.NewPasswordRequired)
	r.flag("is_temporary", &v.Temporary)
	r.int("days_valid", &v.DaysValid)
	r.date("expires_on", &v.ExpiresOn)

	replaced(r, "employee_password", &v.Password, password)
	numbered(r, "employee_password_history", &v.PasswordHistory, password)
	replaced(r, "employee_store", &v.Stores, keyOnly("store_id"))
	replaced(r, "employee_node", &v.Nodes, func(r *row, v *dto.EmployeeNode) {
		r.int("function_id", &v.FunctionID)
		r.text("node_id", &v.NodeID)
		r.text("node_type", &v.Type)
		r.keyed()
	})
}

func password(r *row, v *dto.Password) {
	r.text("password", &v.Value)
	r.time("created_at", &v.CreatedAt)
}
