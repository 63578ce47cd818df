package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOneFaultOfEachKind(t *testing.T) {
	run(t, settings{seed: 1, faults: len(kinds), interval: 400 * time.Millisecond})
}

func TestASeedFixesThePlan(t *testing.T) {
	s := settings{seed: 5, faults: 300, interval: time.Second}
	require.Equal(t, plan(s), plan(s))
	require.NotEqual(t, plan(s), plan(settings{seed: 6, faults: 300, interval: time.Second}))
}
