package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"github.com/mongocdc/mongocdc/shared/version"
)

type versionCommand struct{ jsonFlag }

func (c *versionCommand) Run() error {
	return c.report(map[string]string{"version": version.String()}, func() { say("mongocdc %s", version.String()) })
}

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return "  source <(mongocdc completion bash)\n  mongocdc completion fish | source"
}

// completionScripts each have the shell ask mongocdc itself, which completeIfAsked answers.
var completionScripts = map[string]string{
	"bash": "complete -o default -C mongocdc mongocdc",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -o default -C mongocdc mongocdc",
	"fish": "complete -c mongocdc -a '(COMP_LINE=(commandline -cp) mongocdc)'",
}

func (c *completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// completeIfAsked prints completions and exits when a shell has set COMP_LINE.
func completeIfAsked(parser *kong.Kong) { kongplete.Complete(parser) }
