package dto

// Type is an import type.
type Type string

// The import types.
const (
	CurrencyType    Type = "Currency"
	CustomerType    Type = "Customer"
	EmployeeType    Type = "Employee"
	ItemType        Type = "Item"
	MerchandiseType Type = "Merchandise"
	PricingType     Type = "Pricing"
	ScanSheetType   Type = "ScanSheet"
	StoreType       Type = "Store"
	TaxType         Type = "Tax"
)

// Method is a feed method, spelled as in a file's FillType.
type Method string

// The feed methods.
const (
	KillAndFill      Method = "KillAndFill"
	FullIncremental  Method = "FullIncremental"
	DeltaIncremental Method = "DeltaIncremental"
)

// Header is what a file's root element says.
type Header struct {
	Method               Method
	CreatedAt, ExpiresAt Time
	Version              Text
	Priority, Batch      Int
	GroupType            Int // of the hierarchies in a Store file
}

// Change is what a record, or a child with its own change type, asks for.
type Change uint8

// The changes.
const (
	Upsert Change = iota
	Add
	Update
	Delete
)

// Record is one record of a feed.
type Record interface{ Asks() Change }

// Asks returns the change that a record asks for. Each struct that embeds a Change gets this method,
// and so is a Record.
func (c Change) Asks() Change { return c }

// Ask sets the change of a struct that embeds one.
func (c *Change) Ask(change Change) { *c = change }

// Mask is shown in place of a personal value.
const Mask = "•••"

// IsPersonal reports whether a type's files hold personal data. Their values must
// stay out of messages, and a reader of the console may not see them.
func (t Type) IsPersonal() bool { return t == CustomerType || t == EmployeeType }
