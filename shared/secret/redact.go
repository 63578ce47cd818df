package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret was.
const Mask = "*****"

var (
	scheme = regexp.MustCompile(`^\s*[A-Za-z][A-Za-z0-9+.-]*://`)
	// secretOption runs to the next option, so that a stray & in the value does not end it.
	secretOption = regexp.MustCompile(`(?is)[?&;][^?&;=]*(?:password|pwd|secret|token|authMechanismProperties)[^?&;=]*=(.*?)(?:&[a-z]+=|$)`)
	// A web service may name its credential anything, or put it in the path.
	anyOption = regexp.MustCompile(`[?&](?:[^&=]*=)?([^&]*)`)
	pathToken = regexp.MustCompile(`/([^/?#${}]*[A-Za-z0-9_=-]{20,}[^/?#${}]*)`)
)

// Redact hides a whole value, unless it is empty or just a reference.
func Redact(value string) string {
	if value == "" || IsReference(value) {
		return value
	}
	return Mask
}

// RedactURI hides a URI's password and secret options; of an HTTP URL, every query value and any long token in its path.
// It needs no well-formed URI: where an unescaped character leaves two readings, it hides what is secret in either.
func RedactURI(uri string) string {
	prefix := scheme.FindString(uri)
	kind, rest := strings.ToLower(strings.TrimSpace(prefix)), uri[len(prefix):]

	var secrets []span
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		if user, password, _ := strings.Cut(rest[:at], ":"); password != "" {
			secrets = append(secrets, span{len(user) + 1, at})
		} else if !strings.HasPrefix(kind, "mongodb") {
			secrets = append(secrets, span{0, len(user)}) // a user name without a password is a token
		}
	}
	secrets = append(secrets, find(secretOption, rest)...)
	if strings.HasPrefix(kind, "http") {
		secrets = slices.Concat(secrets, find(anyOption, rest), find(pathToken, rest))
	}
	return prefix + hide(rest, secrets)
}

type span struct{ from, to int }

// find returns where the pattern's group matches. Each search goes on from the end of the group, not of the match.
func find(pattern *regexp.Regexp, text string) []span {
	var spans []span
	for from := 0; ; {
		match := pattern.FindStringSubmatchIndex(text[from:])
		if match == nil {
			return spans
		}
		spans = append(spans, span{from + match[2], from + match[3]})
		from += match[3]
	}
}

// hide writes one Mask for each run of overlapping spans.
func hide(text string, secrets []span) string {
	slices.SortFunc(secrets, func(a, b span) int { return a.from - b.from })
	var out strings.Builder
	done := -1
	for _, s := range secrets {
		if value := text[s.from:s.to]; Redact(value) == value && value != Mask {
			continue
		}
		if s.from > done {
			out.WriteString(text[max(done, 0):s.from] + Mask)
		}
		done = max(done, s.to)
	}
	return out.String() + text[max(done, 0):]
}
