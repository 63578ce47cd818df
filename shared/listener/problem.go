package listener

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Problem is a mistake in a listener file, or a note on a valid one. It never quotes a secret.
type Problem struct {
	// Line counts from 1. It is zero when there is no file.
	Line     int    `json:"line,omitempty"`
	Listener string `json:"listener,omitempty"`
	// Key is the form field, such as "pageSize", "properties.snapshot.mode" or "connections.shop.uri".
	Key     string `json:"key,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// String gives the place, the cause and the fix on one line.
func (p Problem) String() string {
	var place string
	if p.Line > 0 {
		place = fmt.Sprintf("line %d: ", p.Line)
	}
	if p.Listener != "" {
		place += fmt.Sprintf("listener %q: ", p.Listener)
	}
	if p.Key != "" {
		place += p.Key + ": "
	}
	if p.Fix == "" {
		return place + p.Message
	}
	return place + p.Message + "; " + p.Fix
}

// Problems is the error of this package.
type Problems []Problem

// Error gives one line for each problem.
func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// add keeps one problem more than is reported, so that report can tell that there were more.
func (ps *Problems) add(p Problem) {
	if !ps.full() {
		*ps = append(*ps, p)
	}
}

func (ps Problems) full() bool { return len(ps) > maxProblems }

// report returns the problems in the order of the file, or nil if there are none.
func (ps Problems) report() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if ps.full() {
		ps[maxProblems].Listener, ps[maxProblems].Key = "", ""
		ps[maxProblems].Message, ps[maxProblems].Fix = "there are more mistakes", "mend those above, and try again"
	}
	return ps
}

// fault is a cause and its fix, from code that does not know where in the file it is.
type fault struct{ message, fix string }

func faultf(fix, format string, args ...any) *fault {
	return &fault{fmt.Sprintf(format, args...), fix}
}

// faultOf takes apart an error that gives its cause, a semicolon and its fix.
func faultOf(err error) *fault {
	message, fix, _ := strings.Cut(err.Error(), "; ")
	return &fault{message, fix}
}

var harmless = regexp.MustCompile(`^[^:=@\n]{0,100}$`)

// quote shows what was typed, unless it could be a misplaced "password=…" or a URI.
func quote(text string) string {
	if !harmless.MatchString(text) {
		return "this text"
	}
	return strconv.Quote(text)
}
