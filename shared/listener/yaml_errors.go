package listener

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

const (
	fixQuote   = "put the whole value in single quotes"
	fixKeepOne = "keep one of them"
)

const curlyQuotes = "“”‘’„"

// isCurlyQuoted reports whether a value was meant to be in quotes, but has a word processor's.
func isCurlyQuoted(n *yaml.Node) bool {
	return isPlain(n) && strings.IndexAny(n.Value, curlyQuotes) == 0
}

var (
	smartQuotes      = fault{"a word processor's curly quotes are not quotes in YAML", `type them again as ' or "`}
	tooDeep          = fault{fmt.Sprintf("values are nested more than %d deep", maxDepth), "flatten them, and see that no alias is inside its own anchor"}
	noBreakSpace     = fault{"there is a no-break space here, as pasted from a web page", "type it again as a plain space"}
	notAComment      = fault{"a comment in this file begins with #", "write # instead, or remove it"}
	unquotedTemplate = fault{"YAML takes an unquoted {{ for the start of a mapping", fixQuote + ", as in '{{record.number}}'"}
)

var slashComment = regexp.MustCompile(`^\s*/[/*]`)

// syntaxCauses recognises, on a line that is not YAML, what its author probably meant. The first match wins.
var syntaxCauses = []struct {
	pattern *regexp.Regexp
	fault
}{
	{regexp.MustCompile(`^[ -]*\t`), fault{"YAML cannot be indented with tabs", "indent with spaces"}},
	{regexp.MustCompile(`^[ -]*\x{A0}|:\x{A0}`), noBreakSpace},
	{regexp.MustCompile("^```"), fault{"this is the fence of a Markdown code block", "remove it, and the one at the end"}},
	{slashComment, notAComment},
	{regexp.MustCompile(`^[ -]*[\w.]+(=|:[^\s/])`), fault{"a key is followed by a colon and a space", `write it as "key: value"`}},
	{regexp.MustCompile(`(^|[:,\[{-]) *[` + curlyQuotes + `]`), smartQuotes},
	{regexp.MustCompile(`[:-] +\{\{`), unquotedTemplate},
	{regexp.MustCompile(`(:|^ *-) +(\[([^'"]*, *)?)?\*`), fault{"YAML takes an unquoted * for an alias, and finds no anchor of that name above", fixQuote + ", as in '*'"}},
	{regexp.MustCompile(`[\[{][^'"]*\$\{`), fault{"inside brackets, YAML misreads the braces of an unquoted ${NAME}", fixQuote}},
	{regexp.MustCompile(`\{ *\$\w+ *:`), fault{"this query is not valid YAML", "put all of it in single quotes, or under a |, to have it read as mongosh reads it"}},
	{regexp.MustCompile(`: +"[^"]*\\[^"\\nt]`), fault{"in double quotes, a backslash begins an escape", "use single quotes"}},
	{regexp.MustCompile(`^[ -]*[\w.]+: +([@%` + "`" + `]|[^'"\[{ ].*:( |$))`), fault{`an unquoted value cannot begin with @, % or a backquote, or hold ": "`, fixQuote}},
}

// syntaxProblem explains an error from the YAML parser, without showing the line, which may hold a secret.
func syntaxProblem(err error, text string) Problem {
	problem := Problem{Line: 1, Message: "this is not valid YAML", Fix: "check the indentation, and that each key has a colon and a space, and each quote and bracket is closed"}
	var syntax *yaml.LoadError
	if !errors.As(err, &syntax) {
		return problem
	}
	lines := strings.Split(strings.TrimRight(text, "\r\n"), "\n")
	if syntax.Mark.Line == 0 {
		syntax.Mark.Line = 1 + strings.Count(text[:min(syntax.Mark.Index, len(text))], "\n")
	}
	problem.Line = min(syntax.Mark.Line, len(lines))
	// What was left open is to blame, rather than the place where the parser gave up.
	if context := syntax.ContextMark.Line; context > 0 && leftOpen.MatchString(syntax.ContextMsg) {
		problem.Line = min(context, len(lines))
	}
	if strings.Contains(syntax.Message, "max depth") {
		return Problem{Line: problem.Line, Message: tooDeep.message, Fix: tooDeep.fix}
	}
	suspects := []int{min(syntax.Mark.Line, len(lines)), problem.Line}
	// A line with no key in it is taken for the start of a long value, so the next line's colon gets the blame.
	if strings.Contains(syntax.Message, "mapping values") && problem.Line > 1 && !strings.Contains(lines[problem.Line-2], ": ") {
		suspects = append(suspects, problem.Line-1)
	}
	for _, cause := range syntaxCauses {
		for _, line := range suspects {
			if cause.pattern.MatchString(strings.TrimSuffix(lines[line-1], "\r")) {
				return Problem{Line: line, Message: cause.message, Fix: cause.fix}
			}
		}
	}
	if !strings.Contains(syntax.Message, "anchor") {
		problem.Message += ": " + syntax.Message
	}
	return problem
}

var leftOpen = regexp.MustCompile(`quoted scalar|simple key|flow (sequence|mapping)`)
