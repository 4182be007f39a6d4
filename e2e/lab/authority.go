package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"net"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
)

// authority is a cluster's throwaway certificate authority. Certificates let a test invent a user
// at any time, which the API server's token file, read once, does not.
type authority struct {
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
	pem         []byte
}

// keyPair is PEM-encoded.
type keyPair struct{ certificate, key []byte }

func newAuthority() (*authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generate authority's key: %w", err)
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "lab-authority"}, key)
	if err != nil {
		return nil, fmt.Errorf("sign authority's certificate: %w", err)
	}
	encoded, err := cert.EncodeCertificates(certificate)
	return &authority{certificate: certificate, key: key, pem: encoded}, err
}

// issue returns a pair that identifies a user to the API server, or a server on 127.0.0.1.
func (a *authority) issue(name string, groups ...string) (keyPair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return keyPair{}, fmt.Errorf("generate key for %s: %w", name, err)
	}
	signed, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:     pkix.Name{CommonName: name, Organization: groups},
		NotBefore:   a.certificate.NotBefore,
		NotAfter:    a.certificate.NotAfter,
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, a.certificate, key.Public(), a.key)
	if err != nil {
		return keyPair{}, fmt.Errorf("sign certificate for %s: %w", name, err)
	}
	var pair keyPair
	if pair.certificate, err = cert.EncodeCertificates(&x509.Certificate{Raw: signed}); err != nil {
		return keyPair{}, fmt.Errorf("encode certificate for %s: %w", name, err)
	}
	if pair.key, err = keyutil.MarshalPrivateKeyToPEM(key); err != nil {
		return keyPair{}, fmt.Errorf("encode key for %s: %w", name, err)
	}
	return pair, nil
}
