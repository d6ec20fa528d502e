// Package fakeaws emulates AWS on loopback.
//
// It implements EKS and EC2 launch templates, because moto lacks half of those operations and nearly
// all of their validation. Its behavior comes from AWS's documentation, and it imports nothing from
// drover. In an account with moto, each write that moto supports is mirrored there and must succeed,
// and moto serves all other services.
package fakeaws

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// Emulator is both an AWS endpoint and an HTTPS proxy. As a proxy it serves AWS's hosts itself,
// rejects all others, and never opens a connection. The access key selects the account.
type Emulator struct {
	// URL serves as AWS_ENDPOINT_URL and as HTTPS_PROXY.
	URL string

	plain    *httptest.Server
	secure   *httptest.Server
	tunnels  *tunnelListener
	issuer   *certificateIssuer
	accounts sync.Map
	lastID   atomic.Int64
}

// Start starts an emulator.
func Start() (*Emulator, error) {
	issuer, err := newCertificateIssuer()
	if err != nil {
		return nil, err
	}
	e := &Emulator{issuer: issuer, tunnels: &tunnelListener{conns: make(chan net.Conn), closed: make(chan struct{})}}
	e.plain = httptest.NewServer(http.HandlerFunc(e.serve))
	e.URL = e.plain.URL
	e.plain.Client().Transport.(*http.Transport).MaxIdleConnsPerHost = 256
	// The operator fetches the certificate of a cluster's OIDC issuer.
	e.secure = httptest.NewTLSServer(http.NotFoundHandler())

	// The operator creates new clients in every reconcile and never closes their connections.
	tunnelServer := &http.Server{Handler: http.HandlerFunc(e.serveAPI), IdleTimeout: 2 * time.Second, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
	config := &tls.Config{GetCertificate: issuer.issueCertificate, CurvePreferences: []tls.CurveID{tls.X25519}, SessionTicketsDisabled: true, MinVersion: tls.VersionTLS13}
	go func() { _ = tunnelServer.Serve(tls.NewListener(e.tunnels, config)) }() // It returns after Close.
	return e, nil
}

// Close stops the emulator.
func (e *Emulator) Close() {
	_ = e.tunnels.Close()
	e.plain.Close()
	e.secure.Close()
}

// CertificateAuthority returns the PEM for AWS_CA_BUNDLE.
func (e *Emulator) CertificateAuthority() []byte { return e.issuer.pem }

// CheckIsProxy returns an error unless this process sends requests for AWS through the emulator.
// net/http reads the proxy variables only once, so setting them later has no effect.
func (e *Emulator) CheckIsProxy() error {
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: &url.URL{Scheme: "https", Host: "eks.us-west-2.api.aws"}})
	if err != nil {
		return err
	}
	if proxy == nil || proxy.String() != e.URL {
		return fmt.Errorf("expected the emulator at %s as this process's HTTPS proxy, got %v", e.URL, proxy)
	}
	return nil
}

var awsHost = regexp.MustCompile(`\.(api\.aws|amazonaws\.com):443$`)

func (e *Emulator) serve(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodConnect && awsHost.MatchString(r.Host):
		e.tunnel(w)
	case r.Method == http.MethodConnect || r.URL.IsAbs():
		http.Error(w, "the emulator does not proxy requests to "+r.Host, http.StatusForbidden)
	default:
		e.serveAPI(w, r)
	}
}

func (e *Emulator) tunnel(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		_ = conn.Close()
		return
	}
	select {
	case e.tunnels.conns <- conn:
	case <-e.tunnels.closed:
		_ = conn.Close()
	}
}

func (e *Emulator) serveAPI(w http.ResponseWriter, r *http.Request) {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	scope := strings.SplitN(credential, "/", 5) // key, date, region, service
	account, ok := e.accounts.Load(scope[0])
	if !ok || len(scope) < 5 {
		http.Error(w, "no account has this access key: use Account.Env or Account.Config", http.StatusForbidden)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	out, err := account.(*Account).serve(&request{http: r, body: body, regionName: scope[2], service: scope[3]})
	if err != nil {
		out = formatError(scope[3], err)
	}
	out.write(w)
}

// tunnelListener passes CONNECT tunnels to a server as new connections.
type tunnelListener struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (l *tunnelListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l *tunnelListener) Close() error {
	l.once.Do(func() { close(l.closed) })
	return nil
}

func (l *tunnelListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
