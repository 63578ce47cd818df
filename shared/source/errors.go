package source

import (
	"errors"
	"fmt"
	"slices"

	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/auth"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/mongocdc/mongocdc/shared/fault"
)

// MongoDB's error codes.
const (
	codeUnauthorized         = 13
	codeAuthenticationFailed = 18
	codeView                 = 166
	codeHistoryLost          = 286
	codeObjectTooLarge       = 10334
	codeFragmentTooLarge     = 7182500
)

// passingCodes come from the state of the deployment, not from a command or a document.
var passingCodes = []int{
	6, 7, 89, 9001, // hosts and sockets
	91, 189, 10107, 11600, 11601, 11602, 13435, 13436, 133, 134, // shutdowns, elections and interruptions
	24, 46, 50, 202, 262, 146, 462, // time-outs, locks and load
	43, 136, 175, 237, 239, 246, 72, // cursors and snapshots that went away, and a cluster time not yet known
	63, 70, 150, 234, 249, 13388, // routing on a sharded cluster
	6528200,       // a stream from 6.0 that the driver resumed on an upgraded server
	211, 280, 391, // signing keys, a token that the driver could not resume from, expired credentials
}

func hasCode(err error, codes ...int) bool {
	return slices.ContainsFunc(mongo.ErrorCodes(err), func(code int) bool { return slices.Contains(codes, code) })
}

// IsHistoryLost reports whether a stream's position is no longer in the oplog.
func IsHistoryLost(err error) bool { return hasCode(err, codeHistoryLost) }

// IsTooLarge reports whether an event passed MongoDB's 16 MB limit.
func IsTooLarge(err error) bool { return hasCode(err, codeObjectTooLarge, codeFragmentTooLarge) }

// IsUnauthorized reports whether the user lacks a privilege.
func IsUnauthorized(err error) bool { return hasCode(err, codeUnauthorized) }

// IsRejection reports whether the server refused the command itself, or failed to evaluate it on some document,
// so that sending it again would fail again.
func IsRejection(err error) bool {
	command, ok := errors.AsType[mongo.CommandError](err)
	return ok && command.Code != 0 && !hasCode(err, passingCodes...) &&
		!hasCode(err, codeUnauthorized, codeAuthenticationFailed, codeHistoryLost) &&
		!command.HasErrorLabel("ResumableChangeStreamError") && !command.HasErrorLabel("RetryableError") &&
		!command.HasErrorLabel("SystemOverloadedError")
}

// Complaint is the server's own message in a rejection.
func Complaint(err error) string {
	command, _ := errors.AsType[mongo.CommandError](err)
	return command.Message
}

// explain gives an error from the driver its consequences and its fix. doing completes "may not …".
func (d *Deployment) explain(err error, doing string) error {
	_, unselected := errors.AsType[topology.ServerSelectionError](err)
	_, unauthenticated := errors.AsType[*auth.Error](err)
	switch {
	case err == nil:
		return nil
	case hasCode(err, codeAuthenticationFailed) || unauthenticated && !mongo.IsNetworkError(err) && !mongo.IsTimeout(err):
		return fault.Mark(fault.Lasting|fault.Unreachable, hide(err,
			"%s refused the user name or password; correct them in the uri, and add authSource=admin if the user was made in admin", d))
	case IsUnauthorized(err) && d.options.Auth == nil:
		return fault.Mark(fault.Lasting, hide(err, "%s wants a user name and password; add them to the uri", d))
	case IsUnauthorized(err):
		return fault.Mark(fault.Lasting, hide(err,
			"the MongoDB user may not %s; give it the role read on each database that the listener captures (privileges find and changeStream), or readAnyDatabase", doing))
	case unselected:
		return fault.Mark(fault.Unreachable, hide(err,
			"cannot reach %s%s; check that it is running, and the uri's host, port and TLS options", d, dialProblem(err)))
	case hasCode(err, codeView):
		return fault.Mark(fault.Lasting, hide(err, "cannot %s: views and time-series collections have no change stream; list ordinary collections", doing))
	default:
		return fmt.Errorf("%s: %w", doing, err)
	}
}

// dialProblem is the first server's own error, without the driver's description of the whole topology.
func dialProblem(err error) string {
	selection, _ := errors.AsType[topology.ServerSelectionError](err)
	for _, server := range selection.Desc.Servers {
		if connection, ok := errors.AsType[topology.ConnectionError](server.LastError); ok && connection.Wrapped != nil {
			return fmt.Sprintf(" (%v)", connection.Wrapped)
		} else if server.LastError != nil {
			return fmt.Sprintf(" (%v)", server.LastError)
		}
	}
	return ""
}

// hidden keeps a cause for errors.As, but not its text, which quotes whole commands.
type hidden struct {
	message string
	cause   error
}

func hide(cause error, format string, args ...any) error {
	return hidden{fmt.Sprintf(format, args...), cause}
}

func (h hidden) Error() string { return h.message }
func (h hidden) Unwrap() error { return h.cause }
