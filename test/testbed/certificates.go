package testbed

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Certificates names the PEM files of a throwaway authority and of one certificate that it signed.
type Certificates struct {
	CAFile string
	// CertFile holds a certificate for 127.0.0.1 and its key. It serves a server or a client.
	CertFile string
}

// NewCertificates generates certificates that are valid for a day.
func NewCertificates(t T) Certificates {
	t.Helper()
	authority := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "testbed authority"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	}
	leaf := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "127.0.0.1", Organization: []string{"testbed"}},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	leafKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)

	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	sign := func(certificate *x509.Certificate, key *ecdsa.PrivateKey) string {
		certificate.NotBefore, certificate.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, certificate, authority, key.Public(), authorityKey)
		Check(t, err)
		return encode("CERTIFICATE", der)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(leafKey)
	Check(t, err)
	return Certificates{
		CAFile:   WriteFile(t, "ca.pem", sign(authority, authorityKey)),
		CertFile: WriteFile(t, "cert.pem", sign(leaf, leafKey)+encode("PRIVATE KEY", keyDER)),
	}
}
