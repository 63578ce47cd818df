package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"golang.org/x/term"
)

// jsonFlag is on every command that reports.
type jsonFlag struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// report prints a value as JSON, or else calls forPeople.
func (f jsonFlag) report(value any, forPeople func()) error {
	if !f.JSON {
		forPeople()
		return nil
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	if term.IsTerminal(int(os.Stdout.Fd())) {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}

// say prints a line. Names and documents are other people's text, so nothing in it can steer the terminal.
func say(format string, args ...any) { fmt.Println(printable(fmt.Sprintf(format, args...))) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

// table prints rows in aligned columns.
func table(rows ...[]string) {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = printable(row[i])
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // buffered until Flush
	}
	_ = w.Flush() // there is nowhere else to say so
}

// seconds is a span of time, to the precision that people care about.
func seconds(n int64) string {
	switch d := time.Duration(n) * time.Second; {
	case d >= 48*time.Hour:
		return fmt.Sprintf("%dd", d/(24*time.Hour))
	case d >= time.Hour:
		return strings.TrimSuffix(d.Round(time.Minute).String(), "0s")
	default:
		return d.String()
	}
}

// yesFlag is on every command that destroys something.
type yesFlag struct {
	Yes bool `short:"y" help:"Do not ask first."`
}

func (f yesFlag) confirm(ctx context.Context, question string) error {
	if f.Yes {
		return nil
	}
	fmt.Fprintf(os.Stderr, "%s [y/N] ", question)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no input is no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case line := <-answer:
		if line != "y" && line != "yes" {
			return errors.New("nothing was changed; answer y, or pass --yes")
		}
		return nil
	}
}

// readFile reads a file, or standard input for "-". It stops just past limit, which the file's parser then refuses.
func readFile(path string, limit int64) (_ []byte, err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return nil, err
		}
		defer func() { _ = file.Close() }() // only read
	}
	return io.ReadAll(io.LimitReader(file, limit+1))
}
