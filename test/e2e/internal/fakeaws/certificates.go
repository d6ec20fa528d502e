package fakeaws

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"sync"
	"time"
)

// certificateIssuer issues a certificate for each host that the emulator serves. Its key exists only in memory.
type certificateIssuer struct {
	root   *x509.Certificate
	key    ed25519.PrivateKey
	pem    []byte
	issued sync.Map
}

func newCertificateIssuer() (*certificateIssuer, error) {
	public, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	root := newCertificateTemplate("drover tests")
	root.IsCA, root.BasicConstraintsValid, root.KeyUsage = true, true, x509.KeyUsageCertSign
	der, err := x509.CreateCertificate(rand.Reader, root, root, public, key)
	if err != nil {
		return nil, err
	}
	return &certificateIssuer{root: root, key: key, pem: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})}, nil
}

func (a *certificateIssuer) issueCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	if issued, ok := a.issued.Load(hello.ServerName); ok {
		return issued.(*tls.Certificate), nil
	}
	leaf := newCertificateTemplate(hello.ServerName)
	leaf.DNSNames = []string{hello.ServerName}
	der, err := x509.CreateCertificate(rand.Reader, leaf, a.root, a.key.Public(), a.key)
	if err != nil {
		return nil, err
	}
	issued := &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: a.key}
	a.issued.Store(hello.ServerName, issued)
	return issued, nil
}

func newCertificateTemplate(name string) *x509.Certificate {
	return &x509.Certificate{Subject: pkix.Name{CommonName: name}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour)}
}
