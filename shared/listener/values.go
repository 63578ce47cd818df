package listener

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/xhit/go-str2duration/v2"
	"go.yaml.in/yaml/v4"

	"github.com/mongocdc/mongocdc/shared/suggest"
)

// syntax is how one kind of single value is spelled.
type syntax[T any] struct {
	parse  func(text string) (T, *fault)
	format func(T) *yaml.Node
	shape  jsonschema.Schema
}

// of ties the syntax to a variable.
func (s syntax[T]) of(target *T) value { return single[T]{s, target} }

type single[T any] struct {
	syntax[T]
	target *T
}

func (v single[T]) read(r reader, n *yaml.Node) {
	text := r.scalar(n)
	if text == "" {
		return
	}
	if parsed, f := v.parse(strings.TrimSpace(text)); f != nil {
		r.refuse(n, f)
	} else {
		*v.target = parsed
	}
}

func (v single[T]) write() *yaml.Node          { return v.format(*v.target) }
func (v single[T]) schema() *jsonschema.Schema { return &v.shape }

// checkedText is text that a function accepts.
func checkedText(check func(string) *fault) syntax[string] {
	return syntax[string]{
		parse:  func(text string) (string, *fault) { return text, check(text) },
		format: textNode,
		shape:  jsonschema.Schema{Type: "string"},
	}
}

var anyText = checkedText(func(string) *fault { return nil })

var (
	namePattern = regexp.MustCompile(`^[a-z0-9_][a-z0-9_-]*$`)
	notInName   = regexp.MustCompile(`[^a-z0-9_]+`)
)

// nameText is a name that is safe in a NATS subject, a stream's name and a folder on any file system.
var nameText = func() syntax[string] {
	s := checkedText(func(name string) *fault {
		if len(name) > MaxNameLength {
			return faultf("shorten it", "the name is longer than %d characters", MaxNameLength)
		}
		if namePattern.MatchString(name) {
			return nil
		}
		fix := "rename it"
		if better := strings.Trim(notInName.ReplaceAllString(strings.ToLower(name), "-"), "-"); better != "" && harmless.MatchString(name) {
			fix = "write " + better
		}
		return faultf(fix, "%s is not a name of lower-case letters, digits, _ and inner -", quote(name))
	})
	s.shape.Pattern, s.shape.MaxLength = namePattern.String(), new(MaxNameLength)
	return s
}()

// oneOf is a choice between words.
func oneOf[T ~string](words ...T) syntax[T] {
	s := syntax[T]{format: func(word T) *yaml.Node { return textNode(string(word)) }}
	known := make([]string, len(words))
	for i, word := range words {
		known[i] = string(word)
		s.shape.Enum = append(s.shape.Enum, string(word))
	}
	s.parse = func(text string) (T, *fault) {
		if i := slices.IndexFunc(known, func(word string) bool { return fold(word) == fold(text) }); i >= 0 {
			return words[i], nil
		}
		return "", faultf(suggest.Fix(text, known, "choose one of them"), "%s is not one of %s", quote(text), strings.Join(known, ", "))
	}
	return s
}

var boolean = syntax[bool]{
	parse: func(text string) (bool, *fault) {
		switch strings.ToLower(text) {
		case "true", "yes", "on":
			return true, nil
		case "false", "no", "off":
			return false, nil
		}
		return false, faultf("write one of the two", "%s is neither true nor false", quote(text))
	},
	format: func(on bool) *yaml.Node { return bareNode(strconv.FormatBool(on)) },
	shape:  jsonschema.Schema{Type: "boolean"},
}

// integer is a whole number between two bounds. Where zero is out of bounds, it stands for unset.
func integer[T int | int64](least, most T) syntax[T] {
	return syntax[T]{
		parse: func(text string) (T, *fault) {
			n, err := strconv.ParseInt(strings.TrimSuffix(strings.ReplaceAll(text, "_", ""), ".0"), 10, 64)
			if err != nil || n < int64(least) || n > int64(most) {
				return 0, faultf("write one, in digits only", "%s is not a whole number from %d to %d", quote(text), least, most)
			}
			return T(n), nil
		},
		format: func(n T) *yaml.Node {
			if n == 0 && least > 0 {
				return nil
			}
			return bareNode(strconv.FormatInt(int64(n), 10))
		},
		shape: jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))},
	}
}

var (
	bareNumber = regexp.MustCompile(`^\d+(\.\d{1,2})?$`)
	unitWord   = regexp.MustCompile(`(s)ec(?:ond)?s?|(m)in(?:ute)?s?|(h)(?:ou)?rs?|(d)ays?|(w)eeks?|\s`)
)

// needsUnit is the leastBare of a time that nobody would count in seconds.
const needsUnit time.Duration = math.MaxInt64

// duration is a length of time. A bare number is seconds, from leastBare up: below it, the unit is in doubt.
func duration(least, leastBare time.Duration) syntax[time.Duration] {
	return syntax[time.Duration]{
		parse: func(text string) (time.Duration, *fault) {
			spelled, bare := unitWord.ReplaceAllString(strings.ToLower(text), "$1$2$3$4$5"), bareNumber.MatchString(text)
			if bare {
				spelled += "s"
			}
			d, err := str2duration.ParseDuration(spelled)
			switch {
			case err != nil || d < 0:
				return 0, faultf("write it like 200ms, 30s, 5m, 12h or 7d", "%s is not a length of time", quote(text))
			case d < least:
				return 0, faultf("raise it", "%s is less than %s", text, least)
			case bare && d > 0 && leastBare == needsUnit:
				return 0, faultf(fmt.Sprintf("add one, as in %[1]sd or %[1]sh", text), "%s has no unit", text)
			case bare && d < leastBare && leastBare != needsUnit:
				return 0, faultf(fmt.Sprintf("if you mean seconds, write %ss", text), "a number without a unit must be at least %.0f seconds", leastBare.Seconds())
			}
			return d, nil
		},
		format: func(d time.Duration) *yaml.Node {
			if d == 0 && least > 0 {
				return nil
			}
			const day = 24 * time.Hour
			if d > 0 && d%day == 0 {
				return bareNode(fmt.Sprintf("%dd", d/day))
			}
			return bareNode(str2duration.String(d))
		},
		shape: jsonschema.Schema{Types: []string{"string", "number"}},
	}
}

// leastRetention catches a size whose unit was forgotten.
const leastRetention = 64 * humanize.KByte

var byteSize = syntax[uint64]{
	parse: func(text string) (uint64, *fault) {
		size, err := humanize.ParseBytes(text)
		if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
			return 0, faultf("write it like 500MB, 1.5GB or 10GiB, with no comma", "%s is not a size", quote(text))
		}
		if size < leastRetention {
			return 0, faultf("raise it, or add a unit as in 10GB", "%d bytes is less than %s", size, humanize.Bytes(leastRetention))
		}
		return size, nil
	},
	format: func(size uint64) *yaml.Node {
		if size == 0 {
			return nil
		}
		for _, short := range []string{humanize.Bytes(size), humanize.IBytes(size)} {
			if exact, err := humanize.ParseBytes(short); err == nil && exact == size {
				return bareNode(strings.NewReplacer(".0 ", "", " ", "").Replace(short))
			}
		}
		return bareNode(strconv.FormatUint(size, 10))
	},
	shape: jsonschema.Schema{Types: []string{"string", "integer"}},
}

// entries is a list of names, or a string of them with commas or line breaks between.
// Quotes round an item of a list make its commas part of the name.
type entries struct{ target *[]string }

func (v entries) read(r reader, n *yaml.Node) {
	var names []string
	seen := map[string]bool{}
	for _, item := range r.list(n, maxEntries) {
		text := r.scalar(item)
		whole := item != n && !isPlain(item)
		for name := range strings.FieldsFuncSeq(text, func(c rune) bool { return !whole && (c == ',' || c == '\n') }) {
			if name = strings.TrimSpace(name); name == "" || seen[name] {
				continue
			}
			if len(names) == maxEntries {
				r.refuse(n, tooMany(maxEntries))
				return
			}
			seen[name], names = true, append(names, name)
			if item != n {
				r.at(name, item)
			}
		}
	}
	*v.target = names
}

func (v entries) write() *yaml.Node {
	var content []*yaml.Node
	for _, name := range *v.target {
		if item := textNode(name); item != nil {
			if strings.ContainsAny(name, ",\n") {
				item.Style = yaml.DoubleQuotedStyle
			}
			content = append(content, item)
		}
	}
	return listNode(content)
}

func (entries) schema() *jsonschema.Schema {
	return &jsonschema.Schema{Types: []string{"array", "string"}, Items: &jsonschema.Schema{Type: "string"}, MaxItems: new(maxEntries)}
}
