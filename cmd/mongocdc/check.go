package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/dustin/go-humanize/english"

	"github.com/mongocdc/mongocdc/shared/control"
)

type checkCommand struct {
	Listener string `arg:"" optional:"" help:"One listener; without it, all."`
	jsonFlag
}

func (checkCommand) Help() string {
	return `It connects to MongoDB itself, so it needs the variables that the connections refer to. It exits with 1 if it finds an error.

  mongocdc check
  mongocdc check orders --json`
}

func (c *checkCommand) Run(ctx context.Context, ctl *control.Control) error {
	findings, err := ctl.Check(ctx, c.Listener)
	if err != nil {
		return err
	}
	if err := c.report(findings, func() { printFindings(findings) }); err != nil {
		return err
	}
	failures := 0
	for _, f := range findings {
		if f.Severity == control.SeverityError {
			failures++
		}
	}
	if failures > 0 {
		return fmt.Errorf("check found %s", english.Plural(failures, "error", ""))
	}
	return nil
}

func printFindings(findings []control.Finding) {
	for i, f := range findings {
		if i == 0 || f.Listener != findings[i-1].Listener {
			say("%s", cmp.Or(f.Listener, "NATS"))
		}
		say("  %-7s  %-11s  %s", f.Severity, f.Topic, f.Message)
		if f.Fix != "" {
			say("  %-7s  %-11s  fix: %s", "", "", f.Fix)
		}
	}
}
