package operating

import (
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/mongocdc/mongocdc/test/testbed"
)

func TestEachWayOfLoggingInToNATS(t *testing.T) {
	t.Parallel()
	user, tls := newKey(t, nkeys.CreateUser), testbed.NewCertificates(t)
	operatorConfig, credentials := newOperator(t, user)
	for name, login := range map[string]struct {
		config string
		flags  []string
	}{
		"token": {`authorization {token: sesame}`, []string{"--nats-token", "sesame"}},
		"nkey": {
			fmt.Sprintf(`authorization {users: [{nkey: %q}]}`, user.public),
			[]string{"--nats-nkey", testbed.WriteFile(t, "user.nk", string(user.seed))},
		},
		"credentials": {operatorConfig, []string{"--nats-creds", testbed.WriteFile(t, "user.creds", credentials)}},
		"certificate": {
			fmt.Sprintf(`tls {cert_file: %q, key_file: %[1]q, ca_file: %q, verify: true}`, tls.CertFile, tls.CAFile),
			[]string{"--nats-ca", tls.CAFile, "--nats-cert", tls.CertFile, "--nats-key", tls.CertFile},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := testbed.RunServices(t, testbed.Options{})
			server := d.NATS.Servers[0]
			config := fmt.Sprintf("listen: %q\njetstream {store_dir: %q}\n%s", server.Address, t.TempDir(), login.config)
			server.Args, server.Ready = []string{"--config", testbed.WriteFile(t, "nats.conf", config)}, nil
			server.Restart()

			testbed.Retry(t, "a login", func() error {
				if result := d.CLI(append([]string{"status"}, login.flags...)...); result.ExitCode != 0 {
					return errors.New(result.Output())
				}
				return nil
			})
			refused := d.CLI("status")
			require.NotZero(t, refused.ExitCode)
			require.Contains(t, refused.Stderr, "--nats")
		})
	}
}

type key struct {
	nkeys.KeyPair
	public string
	seed   []byte
}

func newKey(t *testing.T, create func() (nkeys.KeyPair, error)) key {
	pair, err := create()
	require.NoError(t, err)
	public, err := pair.PublicKey()
	require.NoError(t, err)
	seed, err := pair.Seed()
	require.NoError(t, err)
	return key{pair, public, seed}
}

// newOperator returns a server's configuration with one JetStream account, and a credentials file for a user of it.
func newOperator(t *testing.T, user key) (config, credentials string) {
	operator, system, account := newKey(t, nkeys.CreateOperator), newKey(t, nkeys.CreateAccount), newKey(t, nkeys.CreateAccount)
	sign := func(claims jwt.Claims, signer key) string {
		token, err := claims.Encode(signer)
		require.NoError(t, err)
		return token
	}
	claims := jwt.NewAccountClaims(account.public)
	claims.Limits.DiskStorage, claims.Limits.MemoryStorage = jwt.NoLimit, jwt.NoLimit
	file, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(user.public), account), user.seed)
	require.NoError(t, err)
	return fmt.Sprintf("operator: %q\nsystem_account: %q\nresolver: MEMORY\nresolver_preload {%[2]s: %q, %s: %q}",
		sign(jwt.NewOperatorClaims(operator.public), operator), system.public, sign(jwt.NewAccountClaims(system.public), operator),
		account.public, sign(claims, operator)), string(file)
}
