package translators

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dimp/dimp/xsd"
)

// A secret is a social security number or a password. Senders spell those fields in many
// ways, so one is known by the letters of its name, in any case, or by the form of its value.

var (
	notLetters = regexp.MustCompile(`[^a-z]+`)
	// harmlessWords removes what would pass for "ssn", as in ClassName and HierarchyAssn.
	harmlessWords = strings.NewReplacer("class", "-", "business", "-", "address", "-", "access", "-", "gross", "-", "assn", "-")
	ssnName       = regexp.MustCompile(`ssn|socialsec|socsec`)
	ssnValue      = regexp.MustCompile(`^\s*\d{3}[- ]?\d{2}[- ]?\d{4}\s*$`)
	passwordName  = regexp.MustCompile(`passw|pwd|passcode|passphrase|^(employee|access)?pin$`)
	// aboutPasswords matches the names of fields such as NewPasswordRequired, which hold none themselves.
	aboutPasswords = regexp.MustCompile(`(date|required|history|historyentry)$`)
)

func isSecretName(name string) bool {
	letters := notLetters.ReplaceAllString(strings.ToLower(name), "")
	if ssnName.MatchString(harmlessWords.Replace(letters)) {
		return true
	}
	return passwordName.MatchString(letters) && !aboutPasswords.MatchString(letters)
}

// secretFilter takes the secrets out of records that are copied. It leaves only a password
// that is where the Employee feed has it, since the copy is to be imported.
type secretFilter struct {
	feed   *Feed
	schema *xsd.Schema
	// secretNames remembers what isSecretName has said, since a file has few names and many records.
	secretNames map[string]bool
}

func (s secretFilter) isSecret(name, value string) bool {
	secret, seen := s.secretNames[name]
	if !seen {
		secret = isSecretName(name)
		s.secretNames[name] = secret
	}
	if secret {
		// A retailer's own schema may require such a name of an item, where it means something else.
		return s.feed.Type.IsPersonal() || !s.schema.Knows(name)
	}
	return s.feed.Type.IsPersonal() && ssnValue.MatchString(value) && !s.schema.Knows(name)
}

func (s secretFilter) dropAttributes(e *xsd.Element) {
	e.Attributes = slices.DeleteFunc(e.Attributes, func(a xsd.Attribute) bool { return s.isSecret(a.Name, a.Value) })
}

// dropChildren also drops a customer or an employee that has strayed into another type's
// record, since anybody may download that type's rejects.
func (s secretFilter) dropChildren(e *xsd.Element) {
	holdsPassword := s.feed == employeeFeed && (e.Name == "EmployeeAccess" || e.Name == "PasswordHistoryEntry")
	e.Children = slices.DeleteFunc(e.Children, func(child *xsd.Element) bool {
		if holdsPassword && child.Name == "AccessPassword" {
			return false
		}
		isStray := !s.feed.Type.IsPersonal() && isPersonRecord(child.Name) && !s.schema.Knows(child.Name)
		return isStray || s.isSecret(child.Name, child.Text)
	})
}

func isPersonRecord(name string) bool {
	return strings.EqualFold(name, "Employee") || strings.EqualFold(name, "Customer") || strings.EqualFold(name, "BusinessCustomer")
}
