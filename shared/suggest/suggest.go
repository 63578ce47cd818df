// Package suggest finds the name that a mistyped one was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known name that is closest to word, whatever their letter case; the first wins a tie.
// It returns false when none is near enough to be a slip of the keys.
func Nearest(word string, known []string) (string, bool) {
	word = strings.ToLower(word)
	nearest, limit := -1, tolerance(word)
	for i, name := range known {
		if gap := len(name) - len(word); gap > limit || -gap > limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, strings.ToLower(name)); distance <= limit {
			nearest, limit = i, distance-1
		}
	}
	if nearest < 0 {
		return "", false
	}
	return known[nearest], true
}

// tolerance is how many edits still leave a word recognisable. Swapping two letters costs two.
func tolerance(word string) int {
	if len(word) < 4 {
		return len(word) / 2
	}
	return max(2, len(word)/3)
}

// Fix is what to tell someone who typed an unknown word: the nearest known name as a question, or else otherwise.
func Fix(word string, known []string, otherwise string) string {
	if nearest, ok := Nearest(word, known); ok {
		return "did you mean " + nearest + "?"
	}
	return otherwise
}
