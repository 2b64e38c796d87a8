package value

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"
)

// Size is a count of bytes, such as 16MiB.
func Size[T int | int64](target *T, initial T) pflag.Value {
	*target = initial
	return size[T]{target}
}

type size[T int | int64] struct{ target *T }

func (size[T]) Type() string     { return "size" }
func (s size[T]) String() string { return humanize.IBytes(uint64(*s.target)) }

func (s size[T]) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 || strings.Contains(text, ",") { // 1,5 GB would be read as 15
		return errors.New("it must be a size such as 16MiB or 1.5GB")
	}
	*s.target = T(n)
	return nil
}

// Count is a whole number. Unlike pflag's own it is always decimal, so that
// 0100 is a hundred.
func Count(target *int, initial int) pflag.Value {
	*target = initial
	return count{
		get: func() int { return *target },
		set: func(n int) { *target = n },
	}
}

// CountIn is a Count that is kept in a map. The key is absent until it is set.
func CountIn(counts map[string]int, key string) pflag.Value {
	return count{
		get: func() int { return counts[key] },
		set: func(n int) { counts[key] = n },
	}
}

type count struct {
	get func() int
	set func(int)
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

// Ratio is a percentage or a factor.
func Ratio(target *float64, initial float64) pflag.Value {
	*target = initial
	return ratio{target}
}

type ratio struct{ target *float64 }

func (ratio) Type() string     { return "number" }
func (r ratio) String() string { return strconv.FormatFloat(*r.target, 'f', -1, 64) }

func (r ratio) Set(text string) error {
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(text, "%")), 64)
	if err != nil || n < 0 || math.IsNaN(n) {
		return errors.New("it must be a number such as 25 or 0.5")
	}
	*r.target = n
	return nil
}
