package console

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASessionEndsWithItsTimeOrItsToken(t *testing.T) {
	c, renewed := &console{Options: Options{Token: "one"}}, &console{Options: Options{Token: "two"}}
	session := c.session(1000)
	require.True(t, c.isSession(session, time.Unix(999, 0)))
	require.False(t, c.isSession(session, time.Unix(1000, 0)))
	require.False(t, c.isSession(strings.Replace(session, "1000", "2000", 1), time.Unix(999, 0)))
	require.False(t, renewed.isSession(session, time.Unix(999, 0)))
	require.False(t, c.isSession("", time.Unix(999, 0)))
}
