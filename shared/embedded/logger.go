package embedded

import (
	"fmt"
	"log/slog"
)

// logger passes the server's log to slog, and hands a fatal error to Start instead of exiting.
type logger struct{ fatal chan error }

func (l *logger) Fatalf(format string, v ...any) {
	select {
	case l.fatal <- fmt.Errorf(format, v...):
	default:
	}
}

func (*logger) Errorf(format string, v ...any) {
	slog.Error(fmt.Sprintf(format, v...), "service", "nats")
}
func (*logger) Warnf(format string, v ...any) {
	slog.Warn(fmt.Sprintf(format, v...), "service", "nats")
}
func (*logger) Noticef(format string, v ...any) {
	slog.Debug(fmt.Sprintf(format, v...), "service", "nats")
}
func (*logger) Debugf(string, ...any) {}
func (*logger) Tracef(string, ...any) {}
