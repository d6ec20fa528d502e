package cli

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/pkg/server"
)

const (
	// The token is never a flag's value, which other users can read in the process list.
	tokenVariable  = "DROVER_TOKEN"
	minTokenLength = 16
)

type serveFlags struct {
	server.Options
	listen, tokenFile, certFile, keyFile string
	quiet                                bool
}

func addServeFlags(cmd *cobra.Command) *serveFlags {
	f, flags := &serveFlags{}, cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8080", "the `ADDRESS` to listen on; port 0 selects a free port")
	flags.StringVar(&f.tokenFile, "token-file", "", "require the bearer token in this `FILE` instead of "+tokenVariable)
	flags.StringVar(&f.certFile, "tls-cert", "", "serve HTTPS with the certificate chain in this PEM `FILE`")
	flags.StringVar(&f.keyFile, "tls-key", "", "the PEM `FILE` of the certificate's private key")
	flags.StringSliceVar(&f.Hosts, "allow-host", nil, "also accept this Host `NAME` over loopback, for a reverse proxy")
	flags.StringSliceVar(&f.Origins, "allow-origin", nil, "let pages from this `ORIGIN` call the API (CORS)")
	flags.Int64Var(&f.MaxBodyBytes, "max-body", server.DefaultMaxBodyBytes, "maximum request body size in `BYTES`")
	flags.DurationVar(&f.Timeout, "timeout", server.DefaultTimeout, "timeout for reading a request and looking up its launch templates")
	flags.IntVar(&f.MaxConcurrentRequests, "max-concurrent", server.DefaultMaxConcurrentRequests, "process at most `N` requests at once; others wait, then get 503")
	flags.BoolVar(&f.quiet, "quiet", false, "disable the request log")
	return f
}

// validate reads the token, and returns the address if it is safe to listen on.
func (f *serveFlags) validate(cmd *cobra.Command) (*net.TCPAddr, error) {
	if f.MaxBodyBytes < 1 || f.MaxConcurrentRequests < 1 || f.Timeout <= 0 {
		return nil, fmt.Errorf("--max-body, --max-concurrent and --timeout must be positive, got %d, %d and %v", f.MaxBodyBytes, f.MaxConcurrentRequests, f.Timeout)
	}
	// An unset shell variable must not turn TLS off.
	if (cmd.Flags().Changed("tls-cert") || cmd.Flags().Changed("tls-key")) && (f.certFile == "" || f.keyFile == "") {
		return nil, errors.New("--tls-cert and --tls-key must be set together, each to a file path")
	}
	for _, host := range f.Hosts {
		if host == "" || strings.ContainsAny(host, ":/*") {
			return nil, fmt.Errorf("--allow-host %q is not a host name: expected a name without a port, such as drover.example.com", host)
		}
	}
	for i, origin := range f.Origins {
		f.Origins[i] = strings.TrimSuffix(origin, "/")
		if u, err := url.Parse(origin); err != nil || u.Host == "" || strings.Contains(origin, "*") || !strings.EqualFold(f.Origins[i], u.Scheme+"://"+u.Host) {
			return nil, fmt.Errorf("--allow-origin %q is not an origin: expected a scheme and host, such as https://rancher.example.com", origin)
		}
	}
	if err := f.readToken(cmd); err != nil {
		return nil, err
	}
	address, err := net.ResolveTCPAddr("tcp", f.listen)
	if err != nil {
		return nil, fmt.Errorf("--listen %q is invalid: expected a host and a port, such as 127.0.0.1:8080: %w", f.listen, err)
	}
	if !address.IP.IsLoopback() && f.Token == "" {
		return nil, fmt.Errorf("--listen %q is not a loopback address, so it requires a token: pass --token-file or set %s, or listen on 127.0.0.1", f.listen, tokenVariable)
	}
	return address, nil
}

func (f *serveFlags) readToken(cmd *cobra.Command) error {
	token, isSet := os.LookupEnv(tokenVariable)
	if cmd.Flags().Changed("token-file") {
		text, _, err := document.ReadFile(f.tokenFile, cmd.InOrStdin())
		if err != nil {
			return fmt.Errorf("reading --token-file: %w", err)
		}
		token, isSet = string(text), true
	}
	f.Token = strings.TrimSpace(token)
	if isSet && (len(f.Token) < minTokenLength || strings.ContainsFunc(f.Token, func(r rune) bool { return r < '!' || r > '~' })) {
		return fmt.Errorf("the token must be at least %d ASCII characters with no spaces: generate one with openssl rand -hex 32", minTokenLength)
	}
	return nil
}
