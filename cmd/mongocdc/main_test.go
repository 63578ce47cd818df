package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
)

func TestEveryFlagHasAVariableAndEveryReportHasJSON(t *testing.T) {
	reportless := []string{"run", "console", "ready", "completion"}
	for _, service := range services {
		reportless = append(reportless, string(service.Name))
	}
	for _, command := range newParser(t.Context(), new(commands)).Model.Leaves(false) {
		flags := slices.Concat(command.AllFlags(false)...)
		for _, flag := range flags {
			if flag.Name != "help" {
				assert.Regexp(t, `^MONGOCDC_[A-Z_]+$`, strings.Join(flag.Envs, " "), "%s --%s", command.Path(), flag.Name)
			}
		}
		hasJSON := slices.ContainsFunc(flags, func(flag *kong.Flag) bool { return flag.Name == "json" })
		assert.Equal(t, !slices.Contains(reportless, command.Path()), hasJSON, "%s --json", command.Path())
	}
}
