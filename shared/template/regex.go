package template

import (
	"fmt"
	"regexp"
	"strings"
)

// maxSearched is the size in bytes of the longest text that a regular expression is run on.
const maxSearched = 64 << 10

var errTooLongToSearch = fmt.Errorf("the text is longer than %d bytes; cut it with substring", maxSearched)

// compileRegex takes JavaScript's flags. Of those, g is for the caller, and u is always on.
func compileRegex(pattern, flags string) (*regexp.Regexp, error) {
	if strings.Trim(flags, "gimsu") != "" {
		return nil, fmt.Errorf("the flags %q are not all among g, i, m, s and u", flags)
	}
	if modes := strings.NewReplacer("g", "", "u", "").Replace(flags); modes != "" {
		pattern = "(?" + modes + ")" + pattern
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil, fmt.Errorf("%w; use RE2 syntax, which has no look-around or back-references", err)
	}
	return re, nil
}

func bindRegexMatch(literals []string) (function, error) {
	re, err := compileRegex(literals[1], literals[3])
	return textFunction(func(dst []byte, args [][]byte) ([]byte, error) {
		if len(args[0]) > maxSearched {
			return nil, errTooLongToSearch
		}
		index, err := wholeNumber(args[2], 0)
		if index == 0 {
			return append(dst, re.Find(args[0])...), err
		}
		if matches := re.FindAll(args[0], min(index, maxSearched)+1); index > 0 && index < len(matches) {
			return append(dst, matches[index]...), nil
		}
		return dst, nil
	}).on(0), err
}

func bindRegexReplace(literals []string) (function, error) {
	re, err := compileRegex(literals[2], literals[3])
	limit := 1
	if strings.Contains(literals[3], "g") {
		limit = -1
	}
	// Only a replacement in the template can refer to groups: a $ in a document's text stays a $.
	replacement := []byte(goReplacement(literals[1]))
	return textFunction(func(dst []byte, args [][]byte) ([]byte, error) {
		text, copied := args[0], 0
		if len(text) > maxSearched {
			return nil, errTooLongToSearch
		}
		for _, match := range re.FindAllSubmatchIndex(text, limit) {
			dst, copied = append(dst, text[copied:match[0]]...), match[1]
			if len(replacement) > 0 {
				dst = re.Expand(dst, replacement, text, match)
			} else {
				dst = append(dst, args[1]...)
			}
			if len(dst) > maxWork {
				return nil, errTooMuchWork
			}
		}
		return append(dst, text[copied:]...), nil
	}).on(0), err
}

var groupReference = regexp.MustCompile(`\$([1-9]\d?|<\w+>|&|\$|)`)

// goReplacement rewrites JavaScript's $1, $<name>, $& and $$ for regexp.Expand.
func goReplacement(replacement string) string {
	return groupReference.ReplaceAllStringFunc(replacement, func(reference string) string {
		switch reference {
		case "$", "$$":
			return "$$"
		case "$&":
			return "${0}"
		default:
			return "${" + strings.Trim(reference, "$<>") + "}"
		}
	})
}
