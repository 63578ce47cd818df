// Package secret fills in ${NAME} references from the environment, and hides passwords from whatever is shown.
package secret

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// allowedPrefix keeps a listener file from reading the rest of a service's environment.
const allowedPrefix = "MONGO"

// ownCredentials are mongocdc's own variables, which a webhook header could otherwise carry off.
var ownCredentials = regexp.MustCompile(`(?i)^MONGOCDC_(NATS|HTTP)(_|$)`)

var reference = regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)\}`)

// Expand replaces each ${NAME} with that environment variable, as it is. Only names that begin with MONGO are read.
func Expand(text string) (string, error) {
	if err := CheckReferences(text); err != nil {
		return "", err
	}
	for _, match := range reference.FindAllStringSubmatch(text, -1) {
		if _, ok := os.LookupEnv(match[1]); !ok {
			return "", fmt.Errorf("the environment variable %s is not set; set it wherever mongocdc runs", match[1])
		}
	}
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		return os.Getenv(ref[len("${") : len(ref)-len("}")])
	}), nil
}

// CheckReferences reports a reference that Expand would refuse in any environment.
func CheckReferences(text string) error {
	matches := reference.FindAllStringSubmatch(text, -1)
	if len(matches) != strings.Count(text, "${") {
		return errors.New(`a "${" does not begin a plain reference; write it like ${MONGODB_URI}, with no default value`)
	}
	for _, match := range matches {
		if name := match[1]; !strings.HasPrefix(name, allowedPrefix) {
			return fmt.Errorf("${%s} is not read, as its name does not begin with %s; rename the variable, say to %[2]s_%[1]s", name, allowedPrefix)
		} else if ownCredentials.MatchString(name) {
			return fmt.Errorf("${%s} is not read, as it holds mongocdc's own settings; use a variable of another name", name)
		}
	}
	return nil
}

// HasReference reports whether part of text is left to the environment.
func HasReference(text string) bool { return reference.MatchString(text) }

// IsReference reports whether text is one ${NAME} and nothing else.
func IsReference(text string) bool { return text != "" && reference.FindString(text) == text }

// References returns each ${NAME} in text, as it is written.
func References(text string) []string { return reference.FindAllString(text, -1) }
