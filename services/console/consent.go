package console

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/listener"
)

// unconfirmed is the error for a file that would send the server's variables to a new address.
type unconfirmed []control.Exposure

func (u unconfirmed) Error() string {
	sends := make([]string, len(u))
	for i, e := range u {
		sends[i] = fmt.Sprintf("the value of %s to %s", e.Reference, e.To)
	}
	return "this would send " + strings.Join(sends, ", and ") + "; if that is meant, add sendVariables=true to the query"
}

// requireConsent comes before anything that connects as a file says, since trying a password gives it away.
// It returns all that needs consent, given or not.
func (c *console) requireConsent(ctx context.Context, file *listener.File, given func(control.Exposure) bool) ([]control.Exposure, error) {
	exposures, err := c.ctl.Exposures(ctx, file)
	if err == nil && slices.ContainsFunc(exposures, func(e control.Exposure) bool { return !given(e) }) {
		err = unconfirmed(exposures)
	}
	return exposures, err
}

// consentValue is a checkbox's value. It names the address, so a tick does not outlast an edit to that.
func consentValue(e control.Exposure) string { return e.Reference + " " + e.To }

func ticked(values []string) func(control.Exposure) bool {
	return func(e control.Exposure) bool { return slices.Contains(values, consentValue(e)) }
}
