package translators

import "github.com/dimp/dimp/internal/dto"

var customerFeed = &Feed{
	Type: dto.CustomerType, Root: "CustomerImport",
	kinds: []kind{
		record("CustomerGroup", "@ID", customerGroup),
		record("PricingGroup", "@ID", pricingGroup),
		where(record("Customer", "@ID", customer), func(v *dto.Customer) bool { return !v.IsBusiness.Value }),
		record("BusinessCustomer", "@ID", businessCustomer),
	},
}

func customerGroup(x node, v *dto.CustomerGroup) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.int("@ID", &v.ID)
	x.localized("LocalizedNameDescription", &v.Captions)
}

func pricingGroup(x node, v *dto.PricingGroup) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.int("@ID", &v.ID)
	if !x.writing { // the older form
		x.localized("Name", &v.Captions)
	}
	x.localized("LocalizedName", &v.Captions)
}

func customer(x node, v *dto.Customer) {
	x.change("@ChangeType", &v.Change, dto.Add)
	x.id("@ID", &v.ID)
	x.text("@FirstName", &v.FirstName)
	x.text("@LastName", &v.LastName)
	x.text("@MiddleName", &v.MiddleName)
	x.text("@Salutation", &v.Salutation)
	x.text("@Suffix", &v.Suffix)
	x.date("@BirthDate", &v.BirthDate)
	x.text("@Gender", &v.Gender)
	x.flag("@ContactByMail", &v.ContactByMail)
	x.flag("@ContactByPhone", &v.ContactByPhone)
	x.flag("@ContactByEmail", &v.ContactByEmail)
	x.text("@ReceiptPreference", &v.ReceiptPreference)
	x.text("@EmployeeID", &v.EmployeeID)
	x.text("@Status", &v.Status)
	x.text("@EncryptedHouseAccountNumber", &v.HouseAccount)
	x.int("@PricingGroupID", &v.PricingGroupID)
	x.text("@PreferredLanguage", &v.Language)
	x.text("@PreferredCountry", &v.Country)
	x.text("@EncryptTaxID", &v.TaxID)
	contacts(x, "Address", 5, &v.Addresses, customerAddress, func(a *dto.CustomerAddress) contactKey {
		return contactKey{a.Change, a.Type}
	})
	contacts(x, "Telephone", 7, &v.Telephones, telephone, func(t *dto.Telephone) contactKey {
		return contactKey{t.Change, t.Type}
	})
	contacts(x, "Email", 4, &v.Emails, email, func(e *dto.Email) contactKey {
		return contactKey{e.Change, e.Type}
	})
	list(x, "CustomerGroupID", &v.Memberships, membership)
}

func businessCustomer(x node, v *dto.Customer) {
	customer(x, v)
	v.IsBusiness = dto.Of(true)
	x.required("@CompanyName", &v.CompanyName)
	x.text("@TaxExemptionCertificate", &v.ExemptionCertificate)
	x.text("@ExceptionReason", &v.ExemptionReason)
}

// contactKey tells apart a customer's addresses, telephones or emails.
type contactKey struct {
	change dto.Change
	kind   dto.Text
}

// contacts maps a list that may hold one entry of each Type. most is how many types there are.
func contacts[T any](x node, name string, most int, values *[]T, describe func(node, *T), key func(*T) contactKey) {
	list(x, name, values, describe)
	if len(*values) > most {
		x.fail("%s has %d of %s; at most %d are allowed, one of each Type", x.element.Name, len(*values), name, most)
	}
	warnOfDuplicates(x, name, *values, key)
}

func customerAddress(x node, v *dto.CustomerAddress) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.text("@Type", &v.Type)
	x.required("@Address1", &v.Line1)
	x.text("@Address2", &v.Line2)
	x.text("@Address3", &v.Line3)
	x.required("@City", &v.City)
	x.text("@State", &v.State)
	x.text("@PostalCode", &v.PostalCode)
	x.text("@Territory", &v.Territory)
	x.text("@Country", &v.Country)
}

func telephone(x node, v *dto.Telephone) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.text("@Type", &v.Type)
	x.required("@Number", &v.Number)
	x.text("@Ext", &v.Extension)
}

func email(x node, v *dto.Email) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.text("@Type", &v.Type)
	x.required("@Address", &v.Address)
}

func membership(x node, v *dto.Membership) {
	x.change("@ChangeType", &v.Change, dto.Upsert)
	x.int(".", &v.GroupID)
	x.flag("@IdentityVerificationRequired", &v.ProofRequired)
}
