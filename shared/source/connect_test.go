package source

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/shared/listener"
)

func TestTheDatabaseIsThePathOfTheExpandedURI(t *testing.T) {
	t.Setenv("MONGODB_TEST_URI", "mongodb://db.example/shop?replicaSet=rs0")
	database, err := DatabaseOf(listener.Connection{URI: "${MONGODB_TEST_URI}"})
	require.NoError(t, err)
	require.Equal(t, "shop", database)

	_, err = DatabaseOf(listener.Connection{URI: "${MONGODB_TEST_UNSET}"})
	require.ErrorContains(t, err, "MONGODB_TEST_UNSET")

	t.Setenv("MONGODB_TEST_URI", "")
	_, err = DatabaseOf(listener.Connection{URI: "${MONGODB_TEST_URI}"})
	require.ErrorContains(t, err, "${MONGODB_TEST_URI} is empty")
}

func TestAMalformedURIIsExplainedWithoutItsPassword(t *testing.T) {
	for uri, fix := range map[string]string{
		"mongodb://cdc:Zq7@x@db.example/shop":       "percent-encode",
		"mongodb://cdc:Zq7%zz@db.example/shop":      "percent-encode",
		"mongodb://cdc:Zq7/x@db.example/shop":       "percent-encode",
		"mongodb://cdc:Zq7@db.example:port/shop":    "write the uri as",
		"postgres://cdc:Zq7@db.example/shop":        "write the uri as",
		"cdc:Zq7@db.example":                        "write the uri as",
		"mongodb://cdc:Zq7@db.example/?tls=perhaps": "write the uri as",
	} {
		_, err := DatabaseOf(listener.Connection{URI: uri})
		require.ErrorContains(t, err, fix, uri)
		require.NotContains(t, err.Error(), "Zq7")
	}
}

func TestTheURIWinsOverPropertiesButNotOverMajorityReads(t *testing.T) {
	driver := listener.Driver{User: "other", Password: "p@:/%", SelectionTimeout: time.Minute}

	o := settings{"mongodb://cdc:pw@db.example/?serverSelectionTimeoutMS=5&readConcernLevel=local", driver}.clientOptions()
	require.Equal(t, "cdc", o.Auth.Username)
	require.Equal(t, 5*time.Millisecond, *o.ServerSelectionTimeout)
	require.Equal(t, "majority", o.ReadConcern.Level)

	o = settings{"mongodb://db.example/shop", driver}.clientOptions()
	require.Equal(t, []string{"other", "p@:/%", "admin"}, []string{o.Auth.Username, o.Auth.Password, o.Auth.AuthSource})
	require.Equal(t, time.Minute, *o.ServerSelectionTimeout)
}

func TestAUserGivenAsAPropertyLogsInAtTheURIsAuthSource(t *testing.T) {
	s, _, err := resolve(listener.Connection{URI: "mongodb://db.example/shop?authSource=users"}, listener.Driver{User: "cdc", Password: "pw"})
	require.NoError(t, err)
	require.Equal(t, "users", s.clientOptions().Auth.AuthSource)
}
