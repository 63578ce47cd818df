package monitor

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/mongocdc/mongocdc/shared/loopback"
)

func (o Options) check() error {
	host, err := hostOf(o.Address)
	if err == nil && !loopback.Is(host) && o.Token == "" {
		return fmt.Errorf("--http %s would be open to other machines; set --http-token or MONGOCDC_HTTP_TOKEN, or listen on 127.0.0.1", o.Address)
	}
	return err
}

func hostOf(address string) (string, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("--http %q is not an address; write it as 127.0.0.1:8080", address)
	}
	return host, nil
}

// guard asks for the token. Without one it asks for a loopback Host, since any web page can make its own name
// resolve to this machine.
func (o Options) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case o.Token == "" && !loopback.Is((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "use 127.0.0.1 or localhost, or set --http-token", http.StatusForbidden)
		case o.Token != "" && subtle.ConstantTimeCompare([]byte(tokenOf(r)), []byte(o.Token)) != 1:
			w.Header().Set("WWW-Authenticate", `Basic realm="mongocdc"`)
			http.Error(w, "send the --http-token as a bearer token, or as the password", http.StatusUnauthorized)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func tokenOf(r *http.Request) string {
	if _, password, basic := r.BasicAuth(); basic {
		return password
	}
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}
