package source

import (
	"crypto/tls"
	"crypto/x509"

	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/mongocdc/mongocdc/shared/listener"
)

// applyTLS honours `mongodb.ssl.enabled` and `mongodb.ssl.invalid.hostname.allowed`.
func applyTLS(o *options.ClientOptions, driver listener.Driver) {
	if driver.TLS && o.TLSConfig == nil {
		o.SetTLSConfig(&tls.Config{})
	}
	config := o.TLSConfig
	if !driver.AnyHostname || config == nil || config.InsecureSkipVerify {
		return
	}
	// Go has one switch for the name and the chain, so the chain is checked here instead.
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		chain := x509.VerifyOptions{Roots: config.RootCAs, Intermediates: x509.NewCertPool()}
		for _, certificate := range state.PeerCertificates[1:] {
			chain.Intermediates.AddCert(certificate)
		}
		_, err := state.PeerCertificates[0].Verify(chain)
		return err
	}
}
