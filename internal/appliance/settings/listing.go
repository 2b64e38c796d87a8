package settings

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/dimp/dimp/internal/appliance/settings/value"
)

// A flag's annotations record its topic, and where its value came from.
const (
	topicAnnotation  = "topic"
	sourceAnnotation = "source"
)

func annotate(flag *pflag.Flag, name, text string) {
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[name] = []string{text}
}

func annotation(flag *pflag.Flag, name string) string {
	return strings.Join(flag.Annotations[name], "")
}

// declareTopic declares a group of settings that Show can name as one.
func (s *Settings) declareTopic(topic string, declare func(*pflag.FlagSet)) {
	flags := pflag.NewFlagSet(topic, pflag.ContinueOnError)
	flags.SortFlags = false
	declare(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		annotate(flag, topicAnnotation, topic)
		flag.Hidden = true
		s.flags.AddFlag(flag)
	})
}

// Show has help list some settings, and no others. Each name is a flag's or a
// topic's. Settings that are not listed are still accepted.
func (s *Settings) Show(names ...string) {
	s.flags.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = !slices.Contains(names, flag.Name) && !slices.Contains(names, annotation(flag, topicAnnotation))
	})
}

// Setting is one setting in force.
type Setting struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`

	Topic string `json:"-"`
	Usage string `json:"-"`
}

// List returns every setting, with secrets hidden.
func (s *Settings) List() []Setting {
	var list []Setting
	s.flags.VisitAll(func(flag *pflag.Flag) {
		_, usage := pflag.UnquoteUsage(flag)
		list = append(list, Setting{
			Name:   keyName(flag.Name),
			Value:  withoutSecrets(flag, flag.Value.String()),
			Source: sourceOf(flag),
			Topic:  annotation(flag, topicAnnotation),
			Usage:  usage,
		})
	})
	return list
}

func sourceOf(flag *pflag.Flag) string {
	if !flag.Changed {
		return "default"
	}
	if source := annotation(flag, sourceAnnotation); source != "" {
		return source
	}
	return "--" + flag.Name
}

// passwords finds those in URLs, and in PostgreSQL's own form, password=TEXT.
var passwords = regexp.MustCompile(`(?is)(://[^:/@]*:).*(@)|(password\s*=\s*)(?:'(?:\\.|[^'\\])*'|(?:\\.|[^\s&])*)`)

// withoutSecrets returns a flag's value in a form that may be shown.
func withoutSecrets(flag *pflag.Flag, text string) string {
	const hidden = "(hidden)"
	if text != "" && value.IsSecret(flag) {
		return hidden
	}
	return passwords.ReplaceAllString(text, "$1$3"+hidden+"$2")
}
