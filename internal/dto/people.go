package dto

// Group is a numbered group of customers.
type Group struct {
	Change
	ID       Int
	Captions []Caption
}

// The two kinds of customer group.
type (
	CustomerGroup Group
	PricingGroup  Group
)

// Customer is a person, or a business and its contact.
type Customer struct {
	Change
	ID, FirstName, LastName, MiddleName, Salutation, Suffix Text
	Gender, ReceiptPreference, EmployeeID, Status           Text
	HouseAccount, TaxID, Language, Country                  Text
	BirthDate                                               Time
	ContactByMail, ContactByPhone, ContactByEmail           Flag
	PricingGroupID                                          Int
	IsBusiness                                              Flag
	CompanyName, ExemptionCertificate, ExemptionReason      Text

	Addresses   []CustomerAddress
	Telephones  []Telephone
	Emails      []Email
	Memberships []Membership
}

// Address is a postal address.
type Address struct {
	Line1, Line2, Line3, City, State, PostalCode, Territory, Country Text
}

// CustomerAddress is a customer's address of one type.
type CustomerAddress struct {
	Change
	Type Text
	Address
}

// Telephone is a customer's number of one type.
type Telephone struct {
	Change
	Type, Number, Extension Text
}

// Email is a customer's email address of one type.
type Email struct {
	Change
	Type, Address Text
}

// Membership puts a customer in a CustomerGroup.
type Membership struct {
	Change
	GroupID       Int
	ProofRequired Flag
}

// Employee is a member of staff. It has no field for a social security number,
// so none can be stored.
type Employee struct {
	Change
	ID, FirstName, LastName, MiddleName, FullName Text
	Role, Email, Locale, LoginID, AlternateID     Text
	PartyID, WorkGroupID, DaysValid               Int
	Active, Temporary, NewPasswordRequired        Flag
	ExpiresOn                                     Time

	Password        []Password // at most one
	PasswordHistory []Password
	Stores          []Text
	Nodes           []EmployeeNode
}

// Password is a password value, as sent.
type Password struct {
	Value     Text
	CreatedAt Time
}

// EmployeeNode places an employee in the store hierarchy.
type EmployeeNode struct {
	FunctionID   Int
	NodeID, Type Text
}
