package settings

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that zones work on a host that has no list of them

	"github.com/dustin/go-humanize"
)

// either is a choice between two words, of which the second is true.
type either struct {
	value   *bool
	no, yes string
}

func (e *either) Type() string { return e.no + "|" + e.yes }

func (e *either) String() string {
	if *e.value {
		return e.yes
	}
	return e.no
}

func (e *either) Set(text string) error {
	if *e.value = strings.EqualFold(text, e.yes); !*e.value && !strings.EqualFold(text, e.no) {
		return fmt.Errorf("it must be %s or %s", e.no, e.yes)
	}
	return nil
}

type zone struct{ value **time.Location }

func (zone) Type() string { return "zone" }

func (z zone) String() string {
	if *z.value == nil {
		return ""
	}
	return (*z.value).String()
}

func (z zone) Set(text string) (err error) {
	if text == "" { // which LoadLocation takes for UTC
		*z.value = nil
	} else if *z.value, err = time.LoadLocation(text); err != nil {
		return errors.New("it must be a zone such as America/Chicago or UTC")
	}
	return nil
}

// filePath is a file or folder. No shell expands ~ in a settings file, and a
// relative path there starts at base, so that it is the same from everywhere.
type filePath struct {
	value *string
	base  string
}

func (*filePath) Type() string     { return "path" }
func (p *filePath) String() string { return *p.value }

func (p *filePath) Set(text string) error {
	if text == "~" || strings.HasPrefix(text, "~/") {
		home, err := os.UserHomeDir()
		*p.value = filepath.Join(home, text[1:])
		return err
	}
	if *p.value = text; text != "" && !filepath.IsAbs(text) {
		*p.value = filepath.Join(p.base, text)
	}
	return nil
}

// size is a count of bytes, such as 16MiB.
type size[T int | int64] struct{ value *T }

func newSize[T int | int64](value *T, initial T) size[T] {
	*value = initial
	return size[T]{value}
}

func (size[T]) Type() string     { return "size" }
func (s size[T]) String() string { return humanize.IBytes(uint64(*s.value)) }

func (s size[T]) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") { // 1,5 GB would be read as 15
		return errors.New("it must be a size such as 16MiB or 1.5GB")
	}
	*s.value = T(n)
	return nil
}

// count is a whole number. Unlike pflag's own it is always decimal, so that
// 0100 is a hundred.
type count struct {
	get func() int
	set func(int)
}

func newCount(value *int, initial int) count {
	*value = initial
	return count{func() int { return *value }, func(n int) { *value = n }}
}

func (count) Type() string     { return "number" }
func (c count) String() string { return strconv.Itoa(c.get()) }

func (c count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return errors.New("it must be a whole number with no separators, or 0 for the default")
	}
	c.set(n)
	return nil
}

// ratio is a percentage or a factor.
type ratio struct{ value *float64 }

func (ratio) Type() string     { return "number" }
func (r ratio) String() string { return strconv.FormatFloat(*r.value, 'f', -1, 64) }

func (r ratio) Set(text string) (err error) {
	*r.value, err = strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err != nil || !(*r.value >= 0) {
		return errors.New("it must be a number such as 25 or 0.5")
	}
	return nil
}

// span is a length of time, such as 30s, 12h or 35d.
type span struct{ value *time.Duration }

const day = 24 * time.Hour

func newSpan(value *time.Duration, initial time.Duration) span {
	*value = initial
	return span{value}
}

func (span) Type() string { return "time" }

func (s span) String() string {
	if *s.value > 0 && *s.value%day == 0 {
		return fmt.Sprintf("%dd", *s.value/day)
	}
	return s.value.String()
}

var inDays = regexp.MustCompile(`^([0-9]{1,5})(?:d|days?)$`)

func (s span) Set(text string) (err error) {
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if days := inDays.FindStringSubmatch(text); days != nil {
		*s.value, err = time.ParseDuration(days[1] + "h")
		*s.value *= 24
	} else {
		*s.value, err = time.ParseDuration(text)
	}
	if err != nil || *s.value < 0 {
		return errors.New("it must be a number and its unit, such as 30s, 10m, 12h or 35d")
	}
	return nil
}
