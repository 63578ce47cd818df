package fault_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/fault"
)

func TestMarksAddUpThroughWrappingAndLeaveTheErrorAsItWas(t *testing.T) {
	cause := errors.New("refused")
	err := fmt.Errorf("listener: %w", fault.Mark(fault.Final, fmt.Errorf("connect: %w", fault.Mark(fault.Lasting|fault.Unreachable, cause))))
	for kind, carried := range map[fault.Kind]bool{
		fault.Final: true, fault.Lasting: true, fault.Unreachable: true, fault.Stale: false, fault.Full: false, fault.Full | fault.Final: true,
	} {
		require.Equal(t, carried, fault.Is(err, kind), "kind %b", kind)
		require.False(t, fault.Is(cause, kind) || fault.Is(nil, kind))
	}
	require.ErrorIs(t, err, cause)
	require.EqualError(t, err, "listener: connect: refused")
}

func TestAMarkedErrorServesAsASentinel(t *testing.T) {
	sentinel := fault.Mark(fault.Stale, errors.New("edited"))
	require.ErrorIs(t, fault.Mark(fault.Final, fmt.Errorf("save: %w", sentinel)), sentinel)
	require.NotErrorIs(t, fault.Mark(fault.Stale, errors.New("edited")), sentinel)
}
