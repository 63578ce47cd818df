package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
	"golang.org/x/term"

	"github.com/mongocdc/mongocdc/shared/control"
	"github.com/mongocdc/mongocdc/shared/failures"
)

type errorsCommands struct {
	List    errorsListCommand    `cmd:"" help:"List the events that subscribers could not handle."`
	Show    errorsShowCommand    `cmd:"" help:"Show one error, with its record."`
	Edit    errorsEditCommand    `cmd:"" help:"Change the record that a retry will carry."`
	Retry   errorsRetryCommand   `cmd:"" help:"Send events again, each to the subscriber that failed it."`
	Resolve errorsResolveCommand `cmd:"" help:"Close errors without sending anything."`
}

func (a listenerArg) failures(ctx context.Context, ctl *control.Control) (*failures.Store, error) {
	l, err := ctl.Listener(ctx, a.Listener)
	if err != nil {
		return nil, err
	}
	return failures.For(ctx, ctl.Store.Conn, l)
}

// errorFilter narrows a listing, or --all.
type errorFilter struct {
	Subscriber wanted `group:"Filters" placeholder:"NAME" help:"Of this subscriber."`
	NS         wanted `group:"Filters" name:"ns" placeholder:"DB.COLLECTION" help:"In this collection."`
	Code       wanted `group:"Filters" placeholder:"TEXT" help:"With this code."`
	TraceKey   wanted `group:"Filters" placeholder:"TEXT" help:"With this trace key."`
	Since      moment `group:"Filters" placeholder:"TIME" help:"Opened or changed since a time with its zone, or within a span such as 2h."`
}

func (f errorFilter) filter() failures.Filter {
	return failures.Filter{
		Subscriber: string(f.Subscriber), NS: string(f.NS), Code: string(f.Code), TraceKey: string(f.TraceKey), Since: time.Time(f.Since),
	}
}

// wanted is a filter's text. An unset shell variable must not turn `--all --code "$CODE"` into every error.
type wanted string

func (w *wanted) UnmarshalText(text []byte) error {
	if *w = wanted(text); *w == "" {
		return errors.New("the filter is empty; give it a value, or leave it out")
	}
	return nil
}

// moment is a time, or a span before now.
type moment time.Time

func (m *moment) UnmarshalText(text []byte) error {
	if span, err := str2duration.ParseDuration(string(text)); err == nil && span > 0 {
		*m = moment(time.Now().Add(-span))
	} else if (*time.Time)(m).UnmarshalText(text) != nil {
		return fmt.Errorf("%.40q is neither a span such as 90m or 7d, nor a time such as 2027-01-02T09:00:00Z", text)
	}
	return nil
}

type errorsListCommand struct {
	listenerArg
	errorFilter
	Resolved bool   `help:"List resolved errors in place of open ones."`
	Limit    int    `default:"50" placeholder:"N" help:"How many to list, at most 1000 (default 50)."`
	After    uint64 `placeholder:"N" help:"Go on from an earlier listing, which prints this number."`
	jsonFlag
}

func (errorsListCommand) Help() string {
	return `Errors are listed in the order of their last change. Filters match exactly.

  mongocdc errors list orders --trace-key eu_1042`
}

func (c *errorsListCommand) Run(ctx context.Context, ctl *control.Control) error {
	store, err := c.failures(ctx, ctl)
	if err != nil {
		return err
	}
	listing, err := store.List(ctx, failures.Query{Filter: c.filter(), Resolved: c.Resolved, After: c.After, Limit: c.Limit})
	if err != nil {
		return err
	}
	return c.report(listing, func() {
		if len(listing.Errors) == 0 {
			say("No errors found.")
			return
		}
		rows := [][]string{{"ID", "STATE", "AGE", "COLLECTION", "TRACE KEY", "CODE", "MESSAGE"}}
		for _, e := range listing.Errors {
			age := seconds(int64(time.Since(e.Opened).Seconds()))
			rows = append(rows, []string{e.ID, errorState(e), age, e.NS, excerpt(e.TraceKey, 40), excerpt(e.Code, 20), excerpt(e.Message, 80)})
		}
		table(rows...)
		if listing.More > 0 {
			say("%d more; add --after %d", listing.More, listing.Next)
		}
	})
}

func errorState(e failures.Error) string {
	if e.State == failures.Resolved {
		return "resolved by " + strings.ReplaceAll(string(e.ResolvedBy), "_", " ")
	}
	return string(e.State)
}

// excerpt is the start of a text, on one line.
func excerpt(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}

// errorArg is the error that a command acts on.
type errorArg struct {
	listenerArg
	ID string `arg:"" help:"The error's id, such as warehouse-4001."`
}

type errorsShowCommand struct {
	errorArg
	jsonFlag
}

func (errorsShowCommand) Help() string { return "  mongocdc errors show orders warehouse-4001" }

func (c *errorsShowCommand) Run(ctx context.Context, ctl *control.Control) error {
	store, err := c.failures(ctx, ctl)
	if err != nil {
		return err
	}
	e, err := store.Get(ctx, c.ID)
	if err != nil {
		return err
	}
	return c.report(e, func() {
		var rows [][]string
		add := func(name, text string) {
			for line := range strings.Lines(strings.ReplaceAll(text, "\t", "  ")) {
				rows, name = append(rows, []string{name, strings.TrimRight(line, "\r\n")}), ""
			}
		}
		add("id", e.ID)
		add("state", errorState(e))
		add("opened", e.Opened.Format(time.RFC3339))
		add("message", e.Message)
		add("code", e.Code)
		add("event", fmt.Sprintf("seq %d, op %s, in %s", e.Seq, e.Op, e.NS))
		add("key", string(e.Key))
		add("trace key", e.TraceKey)
		add("data URI", e.DataURI)
		if e.Attempts > 0 {
			add("retries", fmt.Sprint(e.Attempts))
		}
		add("no retry", e.NoRetry)
		if e.Edited {
			add("edited record", string(indented(e.Record)))
		} else {
			add("record", string(indented(e.Record)))
		}
		table(rows...)
	})
}

func indented(record json.RawMessage) []byte {
	var text bytes.Buffer
	_ = json.Indent(&text, record, "", "  ") // it fails only where there is no record
	return text.Bytes()
}

type errorsEditCommand struct {
	errorArg
	File string `short:"f" env:"MONGOCDC_RECORD_FILE" placeholder:"FILE" help:"The new record, as JSON; - is standard input."`
	jsonFlag
}

func (errorsEditCommand) Help() string {
	return `Without --file, the record is read from a pipe, or else opened in $EDITOR. Nothing is sent until you retry.

  mongocdc errors edit orders warehouse-4001`
}

func (c *errorsEditCommand) Run(ctx context.Context, ctl *control.Control) error {
	store, err := c.failures(ctx, ctl)
	if err != nil {
		return err
	}
	e, err := store.Get(ctx, c.ID)
	if err = cmp.Or(err, e.Editable()); err != nil {
		return err
	}
	save := func(path string) error {
		record, err := readFile(path, failures.MaxRecord)
		if err == nil {
			e, err = store.Edit(ctx, c.ID, record)
		}
		return err
	}
	if c.File == "" && term.IsTerminal(int(os.Stdin.Fd())) {
		err = inEditor(append(indented(e.Record), '\n'), save)
	} else {
		err = save(cmp.Or(c.File, "-"))
	}
	if err != nil {
		return err
	}
	return c.report(e, func() { say("The record is stored. To send it: mongocdc errors retry %s %s", c.Listener, c.ID) })
}

// inEditor lets the user edit a text in a file, which is kept if save fails.
func inEditor(text []byte, save func(path string) error) error {
	file, err := os.CreateTemp("", "mongocdc-record-*.json")
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = cmp.Or(err, file.Close()); err == nil {
		words := append(strings.Fields(cmp.Or(strings.TrimSpace(os.Getenv("EDITOR")), "vi")), file.Name())
		editor := exec.Command(words[0], words[1:]...)
		editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = editor.Run()
	}
	if err != nil {
		return errors.Join(fmt.Errorf("nothing was changed: %w; set EDITOR, or pass --file", err), os.Remove(file.Name()))
	}
	if err := save(file.Name()); err != nil {
		return fmt.Errorf("%w; your text is in %s", err, file.Name())
	}
	return os.Remove(file.Name())
}

// errorSelection is the errors that a command acts on.
type errorSelection struct {
	listenerArg
	IDs []string `arg:"" name:"id" optional:"" help:"The errors' ids."`
	All bool     `help:"Every open error that passes the filters."`
	errorFilter
	jsonFlag
}

// act reports what was done, and fails if any error was refused.
func (c *errorSelection) act(ctx context.Context, ctl *control.Control, done string,
	action func(*failures.Store, context.Context, failures.Selection) (failures.Outcome, error),
) error {
	if c.All == (len(c.IDs) > 0) || !c.All && c.errorFilter != (errorFilter{}) {
		return errors.New("give either the errors' ids, or --all, which filters may narrow")
	}
	store, err := c.failures(ctx, ctl)
	if err != nil {
		return err
	}
	outcome, err := action(store, ctx, failures.Selection{IDs: c.IDs, All: c.All, Filter: c.filter()})
	if err != nil {
		return fmt.Errorf("stopped with %d %s: %w", outcome.Done, done, err)
	}
	err = c.report(outcome, func() {
		for _, refused := range outcome.Refused {
			say("%s: %s", refused.ID, refused.Reason)
		}
		if outcome.Done > 0 || len(outcome.Refused) == 0 {
			say("%d %s.", outcome.Done, done)
		}
	})
	if err == nil && len(outcome.Refused) > 0 {
		err = fmt.Errorf("%d could not be %s", len(outcome.Refused), done)
	}
	return err
}

type errorsRetryCommand struct{ errorSelection }

func (errorsRetryCommand) Help() string {
	return `A retry is refused once a later event for the record has been published, so it never writes old data over new.

  mongocdc errors retry orders warehouse-4001
  mongocdc errors retry orders --all --code 503`
}

func (c *errorsRetryCommand) Run(ctx context.Context, ctl *control.Control) error {
	return c.act(ctx, ctl, "queued for a retry", (*failures.Store).Retry)
}

type errorsResolveCommand struct{ errorSelection }

func (errorsResolveCommand) Help() string {
	return `A resolved error cannot be retried. It is kept for 30 days.

  mongocdc errors resolve orders --all --subscriber warehouse`
}

func (c *errorsResolveCommand) Run(ctx context.Context, ctl *control.Control) error {
	return c.act(ctx, ctl, "resolved", (*failures.Store).Resolve)
}
