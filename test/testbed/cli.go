package testbed

import (
	"context"
	"os/exec"
	"slices"
	"strings"
)

// Result is the outcome of a command.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

// Output returns both outputs.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Command describes a mongocdc command on this deployment. Pass it to [Start] if it keeps running, as `tail` does.
func (d *Deployment) Command(args ...string) Command {
	d.t.Helper()
	return Command{
		Name: "mongocdc " + strings.Join(args, " "),
		Path: Binary(d.t),
		Args: args,
		Env:  slices.Concat(d.NATS.env(), d.options.Env),
	}
}

// CLI runs a mongocdc command to its end, whether or not it succeeds.
func (d *Deployment) CLI(args ...string) Result {
	d.t.Helper()
	return d.CLIWithInput("", args...)
}

// CLIWithInput is CLI with text on standard input.
func (d *Deployment) CLIWithInput(input string, args ...string) Result {
	d.t.Helper()
	command := d.Command(args...)
	ctx, cancel := context.WithTimeout(d.t.Context(), Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, command.Path, command.Args...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = environment(command.Env), strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		d.t.Fatalf("%s did not finish: %v\n%s%s", command.Name, err, &stdout, &stderr)
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}
}

// MustCLI runs a mongocdc command that has to succeed.
func (d *Deployment) MustCLI(args ...string) Result {
	d.t.Helper()
	result := d.CLI(args...)
	if result.ExitCode != 0 {
		d.t.Fatalf("mongocdc %s exited with code %d:\n%s", strings.Join(args, " "), result.ExitCode, result.Output())
	}
	return result
}

// Refused runs a mongocdc command that has to fail.
func (d *Deployment) Refused(args ...string) Result {
	d.t.Helper()
	result := d.CLI(args...)
	if result.ExitCode == 0 {
		d.t.Fatalf("mongocdc %s succeeded:\n%s", strings.Join(args, " "), result.Output())
	}
	return result
}

// Apply applies a listener file that has to be accepted.
func (d *Deployment) Apply(file string, flags ...string) Result {
	d.t.Helper()
	return d.MustCLI(d.applyArgs(file, flags)...)
}

// TryApply applies a listener file that may be refused.
func (d *Deployment) TryApply(file string, flags ...string) Result {
	d.t.Helper()
	return d.CLI(d.applyArgs(file, flags)...)
}

func (d *Deployment) applyArgs(file string, flags []string) []string {
	return append([]string{"apply", "-f", WriteFile(d.t, "listeners.yaml", file)}, flags...)
}

// Listen applies [Database.ListenerFile], and subscribes to that listener.
func (d *Deployment) Listen(db *Database, listener string, lines ...string) *Subscriber {
	d.t.Helper()
	d.Apply(db.ListenerFile(listener, lines...))
	return d.NATS.Subscribe(listener)
}
