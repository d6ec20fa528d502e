package client

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strconv"
	"strings"
	"unicode"
)

// The errors of a [Config]. They name no flag or attribute: a front end matches them with
// [errors.Is] and adds its own hint.
var (
	ErrInvalidURL           = errors.New("expected a Rancher URL such as https://rancher.example.com, with no credentials, query or fragment")
	ErrPlainHTTP            = errors.New("the Rancher URL uses http, which would send the token unencrypted: expected https")
	ErrInvalidToken         = errors.New("the Rancher token is missing or contains control characters: expected an API key such as token-abcde:secret")
	ErrInvalidCACerts       = errors.New("the CA certificates contain no PEM certificate: expected the contents of the file, not its path")
	ErrUntrustedCertificate = errors.New("the certificate of the Rancher server cannot be verified")
)

// Config says how to reach Rancher.
type Config struct {
	// URL may end in /v3.
	URL string
	// Token is an API key. If it is "", AccessKey and SecretKey are its two parts.
	Token, AccessKey, SecretKey string
	// CACerts contains PEM certificates to trust in addition to the system's.
	CACerts string
	// Insecure skips certificate verification, and allows http to hosts other than loopback.
	Insecure  bool
	UserAgent string
}

// ConfigFromEnv reads RANCHER_URL, RANCHER_TOKEN_KEY, RANCHER_ACCESS_KEY, RANCHER_SECRET_KEY,
// RANCHER_CA_CERTS and RANCHER_INSECURE. With an error, the other variables are still returned.
func ConfigFromEnv() (Config, error) {
	config := Config{
		URL: os.Getenv("RANCHER_URL"), Token: os.Getenv("RANCHER_TOKEN_KEY"),
		AccessKey: os.Getenv("RANCHER_ACCESS_KEY"), SecretKey: os.Getenv("RANCHER_SECRET_KEY"), CACerts: os.Getenv("RANCHER_CA_CERTS"),
	}
	if text := os.Getenv("RANCHER_INSECURE"); text != "" {
		var err error
		if config.Insecure, err = strconv.ParseBool(text); err != nil {
			return config, fmt.Errorf("RANCHER_INSECURE is %q: expected true or false", text)
		}
	}
	return config, nil
}

// trimFileText removes what an editor adds to a value that was read from a file.
func trimFileText(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\ufeff")) }

func (c *Config) parseURL() (string, error) {
	// The value is not quoted in the error, because it may contain credentials.
	parsed, err := url.Parse(trimFileText(c.URL))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" ||
		parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "" {
		return "", ErrInvalidURL
	}
	address, _ := netip.ParseAddr(parsed.Hostname())
	if parsed.Scheme == "http" && !c.Insecure && !address.IsLoopback() && parsed.Hostname() != "localhost" {
		return "", ErrPlainHTTP
	}
	return strings.TrimSuffix(strings.TrimRight(parsed.String(), "/"), "/v3"), nil
}

func (c *Config) parseToken() (string, error) {
	token := trimFileText(c.Token)
	if token == "" && c.AccessKey != "" && c.SecretKey != "" {
		token = trimFileText(c.AccessKey) + ":" + trimFileText(c.SecretKey)
	}
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return "", ErrInvalidToken
	}
	return token, nil
}

func (c *Config) buildTLSConfig() (*tls.Config, error) {
	config := &tls.Config{InsecureSkipVerify: c.Insecure}
	if c.CACerts == "" {
		return config, nil
	}
	var err error
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		return nil, fmt.Errorf("reading the system's certificates: %w", err)
	}
	if !config.RootCAs.AppendCertsFromPEM([]byte(trimFileText(c.CACerts))) {
		return nil, ErrInvalidCACerts
	}
	return config, nil
}
