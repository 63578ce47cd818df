package source

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/mongo/driver/topology"

	"github.com/mongocdc/mongocdc/shared/fault"
)

func deploymentAt(uri string) *Deployment {
	return &Deployment{options: options.Client().ApplyURI(uri)}
}

func TestOnlyWhatWouldFailAgainIsARejection(t *testing.T) {
	const badValue, notPrimary = 2, 10107
	require.True(t, IsRejection(fmt.Errorf("wrapped: %w", mongo.CommandError{Code: badValue})))

	for _, err := range []error{
		nil, context.Canceled,
		mongo.CommandError{Labels: []string{"NetworkError"}},
		mongo.CommandError{Code: notPrimary},
		mongo.CommandError{Code: codeUnauthorized},
		mongo.CommandError{Code: codeHistoryLost},
		mongo.CommandError{Code: badValue, Labels: []string{"ResumableChangeStreamError"}},
	} {
		require.False(t, IsRejection(err), "%#v", err)
	}
}

func TestAnExplainedErrorHasAFixAndKeepsItsCause(t *testing.T) {
	anonymous, user := deploymentAt("mongodb://db.example/shop"), deploymentAt("mongodb://cdc:hunter2@db.example/shop")
	refusal := func(code int32) error { return mongo.CommandError{Code: code, Message: "quotes hunter2"} }
	for _, test := range []struct {
		deployment           *Deployment
		cause                error
		fix                  string
		lasting, unreachable bool
	}{
		{user, refusal(codeAuthenticationFailed), "authSource=admin", true, true},
		{anonymous, refusal(codeUnauthorized), "add them to the uri", true, false},
		{user, refusal(codeUnauthorized), "may not watch shop.orders; give it the role read", true, false},
		{user, refusal(codeView), "list ordinary collections", true, false},
		{user, topology.ServerSelectionError{Wrapped: errors.New("timeout")}, "cannot reach MongoDB at db.example", false, true},
	} {
		err := test.deployment.explain(test.cause, "watch shop.orders")
		require.ErrorContains(t, err, test.fix)
		require.NotContains(t, err.Error(), "hunter2")
		require.Equal(t, mongo.ErrorCodes(test.cause), mongo.ErrorCodes(err))
		require.Equal(t, test.lasting, fault.Is(err, fault.Lasting), err)
		require.Equal(t, test.unreachable, fault.Is(err, fault.Unreachable), err)
	}
	require.NoError(t, user.explain(nil, "watch"))
}

func TestAServerWithoutChangeStreamsIsUnfit(t *testing.T) {
	server := deploymentAt("mongodb://db.example")

	require.NoError(t, hello{SetName: "rs0", WireVersion: wireVersion60}.unfit(server))
	require.NoError(t, hello{Message: "isdbgrid", WireVersion: wireVersion60}.unfit(server))
	require.ErrorContains(t, hello{WireVersion: wireVersion60}.unfit(server), "--replSet")
	require.ErrorContains(t, hello{SetName: "rs0", WireVersion: wireVersion60 - 1}.unfit(server), "older than 6.0")

	uninitiated := hello{Unconfigured: true}.unfit(server)
	require.ErrorContains(t, uninitiated, "rs.initiate()")
	require.False(t, fault.Is(uninitiated, fault.Lasting), "its set-up may be running beside mongocdc's")
}
