package xsd

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// valueType is as much of a simple type as it takes to say what is allowed.
type valueType struct {
	builtin string
	choices []string
	form    string            // what a pattern asks for
	facets  map[string]string // the other facets, by name
}

func (t *valueType) restrict(facets []*schemaNode, documentation string) {
	var choices []string
	for _, facet := range facets {
		switch facet.kind() {
		case "enumeration":
			choices = append(choices, facet.Value)
			t.choices = choices
		case "pattern":
			t.form = strings.Join(strings.Fields(documentation), " ")
			if t.form == "" {
				t.form = "of the form " + facet.Value
			}
		default:
			if t.facets == nil {
				t.facets = map[string]string{}
			}
			t.facets[facet.kind()] = facet.Value
		}
	}
}

// keepsSpace reports whether white space around a value is part of it.
func (t *valueType) keepsSpace() bool {
	return (t.builtin == "string" || t.builtin == "normalizedString") && t.facets["whiteSpace"] != "collapse"
}

var builtinForms = map[string]string{
	"boolean":  "true or false",
	"int":      "a whole number from -2147483648 to 2147483647",
	"long":     "a whole number of up to 18 digits",
	"integer":  "a whole number",
	"decimal":  "a number such as 1234.50",
	"date":     "a real date such as 2026-06-30",
	"dateTime": "a real date and time such as 2026-06-30T23:59:59",
}

var facetForms = [][2]string{
	{"length", "exactly %s characters"},
	{"minLength", "%s or more characters"},
	{"maxLength", "at most %s characters"},
	{"totalDigits", "at most %s digits"},
	{"fractionDigits", "at most %s decimals"},
	{"minInclusive", "a value of %s or more"},
	{"minExclusive", "a value above %s"},
	{"maxInclusive", "a value of %s or less"},
	{"maxExclusive", "a value below %s"},
}

// allowed says what a value must be.
func (t *valueType) allowed() string {
	if len(t.choices) > 0 {
		return alternatives(t.choices)
	}
	if t.form != "" {
		return t.form
	}
	form, known := builtinForms[t.builtin]
	if !known {
		form = "text"
		if !t.keepsSpace() && t.builtin != "token" {
			form = "a valid " + t.builtin
		}
	}
	var limits []string
	for _, facet := range facetForms {
		if value, set := t.facets[facet[0]]; set {
			limits = append(limits, fmt.Sprintf(facet[1], value))
		}
	}
	if len(limits) > 0 {
		form += " with " + strings.Join(limits, " and ")
	}
	return form
}

func alternatives(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return strings.Join(names, "")
}

// Quote makes a feed's text safe and short enough for a message.
func Quote(text string) string {
	const most = 60
	if utf8.RuneCountInString(text) > most {
		return fmt.Sprintf("%.*q...", most, text)
	}
	return strconv.Quote(text)
}

// Codes of libxml2's errors, from xmlerror.h. They are part of its ABI.
const (
	codeInternal         = 1818
	codeMissingAttribute = 1868
	codeChildren         = 1871
)

// libxml2 gives a streaming fault no node: the attribute at fault and the
// elements that would have fitted are only in its message.
var (
	faultyAttribute  = regexp.MustCompile(`^Element '[^']*', attribute '([^']*)'`)
	missingAttribute = regexp.MustCompile(`The attribute '([^']*)' is required`)
	expectedChildren = regexp.MustCompile(`Expected is (?:one of )?\( (.*) \)`)
)

func submatch(pattern *regexp.Regexp, message string) string {
	if m := pattern.FindStringSubmatch(message); m != nil {
		return m[1]
	}
	return ""
}

// explainStart words a fault that libxml2 raised on the start tag of e.
func (r *Reader) explainStart(e, parent *Element, code int, message string) Problem {
	p := Problem{Line: e.Line, Element: e}
	switch name := submatch(faultyAttribute, message); {
	case code == codeChildren && parent != nil:
		p.Message = fmt.Sprintf("%s is out of place in %s, or is there once too often", e.Name, parent.Name)
		if expected := submatch(expectedChildren, message); expected != "" {
			p.Message += "; what can come here is " + alternatives(strings.Split(expected, ", "))
		}
	case code == codeMissingAttribute:
		p.Message = fmt.Sprintf("%s has no %s attribute; it is required", e.Name, submatch(missingAttribute, message))
	default:
		attributes := e.declaration.content.attributes
		i := slices.IndexFunc(attributes, named(name))
		if i < 0 || name == "" {
			p.Message = r.unexplained(e, message)
			break
		}
		p.Attribute = name
		p.Message = r.badValue(name+" of "+e.Name, e.Attribute(name), attributes[i].content.value)
	}
	return p
}

// explainEnd words a fault that libxml2 raised on the content of e.
func (r *Reader) explainEnd(e *Element, code int, message string) Problem {
	p := Problem{Line: e.Line, Element: e}
	c := e.declaration.content
	switch {
	case code == codeChildren:
		var missing []string
		for _, d := range c.children {
			if d.required && !slices.ContainsFunc(e.Children, func(child *Element) bool { return child.Name == d.name }) {
				missing = append(missing, d.name)
			}
		}
		if len(missing) > 0 {
			p.Message = fmt.Sprintf("%s has no %s; it is required", e.Name, strings.Join(missing, " and no "))
		} else {
			expected := strings.Split(submatch(expectedChildren, message), ", ")
			p.Message = fmt.Sprintf("%s ends before a required part; what can come next is %s", e.Name, alternatives(expected))
		}
	case c.value != nil:
		p.Message = r.badValue(e.Name, e.Text, c.value)
	default:
		p.Message = r.unexplained(e, message)
	}
	return p
}

func (r *Reader) badValue(field, value string, t *valueType) string {
	shown := Quote(value)
	length := utf8.RuneCountInString(value)
	switch most, err := strconv.Atoi(t.facets["maxLength"]); {
	case value == "":
		shown = "empty"
	case err == nil && length > most:
		shown = fmt.Sprintf("too long, at %d characters", length)
	case r.options.Private:
		shown = "not valid"
	}
	return fmt.Sprintf("%s is %s; it must be %s", field, shown, t.allowed())
}

// unexplained covers constraints that only a retailer's own schemas use.
func (r *Reader) unexplained(e *Element, message string) string {
	if r.options.Private {
		return e.Name + " breaks a rule of the schema"
	}
	return fmt.Sprintf("%s breaks a rule of the schema: %q", e.Name, strings.TrimSpace(message))
}

// explainUnknown words a name that is not among the known ones of parent.
func (r *Reader) explainUnknown(kind, name string, parent *Element, known []*declaration) Problem {
	for _, d := range known {
		if strings.EqualFold(d.name, name) {
			return Problem{Message: fmt.Sprintf("%s %s in %s must be spelled %s", kind, name, parent.Name, d.name)}
		}
	}
	if kind == "element" && parent.declaration.content.value != nil && len(known) == 0 {
		if r.options.Private { // the name is a part of the value
			return Problem{Message: parent.Name + " holds an element inside its value; write < in text as &lt;"}
		}
		return Problem{Message: fmt.Sprintf("%s holds an element %s inside its value; write < in text as &lt;", parent.Name, Quote(name))}
	}
	return Problem{Warning: true, Message: fmt.Sprintf("unknown %s %s in %s was skipped", kind, Quote(name), parent.Name)}
}

// explainSyntax words one of the parser's errors, by its code in xmlerror.h.
func (r *Reader) explainSyntax(code int, message string) string {
	const (
		documentEmpty, extraContent, invalidChar        = 4, 5, 9
		missingSemicolon, undeclaredEntity              = 23, 26
		unsupportedEncoding, reservedName, nameRequired = 32, 64, 68
		invalidEncoding, conversionFailed               = 81, 6003
	)
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	switch {
	case code == documentEmpty:
		return "the file does not start with an XML element; remove what is above it, or export it again as XML"
	case code == extraContent:
		return "there is more after the root element has closed; a file holds one root element"
	case code == invalidEncoding || code == conversionFailed || code == invalidChar && strings.Contains(message, "UTF-8"):
		return "a byte does not fit the file's encoding; save the file as UTF-8, or name its encoding in the first line"
	case code == invalidChar:
		return "there is a control character, or a byte that does not fit the file's encoding; remove it"
	case code == missingSemicolon || code == undeclaredEntity || code == nameRequired && strings.Contains(message, "EntityRef"):
		return "an & does not start an entity that XML knows; write & in text as &amp;"
	case code == unsupportedEncoding:
		return "the encoding that the first line names is not known; save the file as UTF-8"
	case code == reservedName:
		return "the <?xml line must be the very first thing in the file; remove what is before it"
	}
	// libxml2 quotes the text at fault. Until a feed's root has been read, that may be of any type.
	isUnidentifiedFeed := r.root == nil && len(r.options.Records) > 0
	if r.options.Private || isUnidentifiedFeed {
		return "the XML is broken here; look for a tag or a quote that is not closed, and write < in text as &lt;"
	}
	return fmt.Sprintf("the XML is broken here (%s); mend it or export the file again", strings.Trim(strconv.Quote(message), `"`))
}
