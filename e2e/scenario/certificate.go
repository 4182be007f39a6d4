package scenario

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"time"
)

// GiveTraefikACertificate makes Traefik's reloads cheap. Without one it generates an RSA key on each,
// which on a starved machine delays a change by more than any drain. Its throttle stays on.
func (s *Scenario) GiveTraefikACertificate() {
	s.t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	s.must(err)
	template := &x509.Certificate{DNSNames: []string{"*.lab"}, NotAfter: time.Now().Add(24 * time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	s.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	s.must(err)
	s.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: default-certificate}
stringData: {tls.crt: %q, tls.key: %q}
---
apiVersion: traefik.io/v1alpha1
kind: TLSStore
metadata: {name: default}
spec: {defaultCertificate: {secretName: default-certificate}}
`, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}
