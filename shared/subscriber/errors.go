package subscriber

type temporaryError struct{ error }

func (e temporaryError) Unwrap() error { return e.error }

// Temporary marks a failure that is not the event's fault, such as a target that is down. The same event is tried
// again after a pause, and nothing is reported. Temporary(nil) is nil.
func Temporary(err error) error {
	if err == nil {
		return nil
	}
	return temporaryError{err}
}

type codedError struct {
	error
	code string
}

func (e codedError) Unwrap() error { return e.error }

// WithCode gives a failure the code that `mongocdc errors` shows and filters by. It returns nil for a nil error.
func WithCode(code string, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}
