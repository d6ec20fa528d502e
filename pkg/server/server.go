// Package server is the HTTP backend for a form that edits EKS clusters, with a page that shows how
// to use it.
//
// The handler keeps no state and never writes to AWS. Its links are relative, so it can be mounted
// under any prefix with [http.StripPrefix]. It describes itself at /openapi.json.
package server

import (
	"cmp"
	"log/slog"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/drover/drover/pkg/launchtemplate"
)

// The limits that apply where [Options] sets none.
const (
	DefaultMaxBodyBytes          = 4 << 20
	DefaultTimeout               = 30 * time.Second
	DefaultMaxConcurrentRequests = 4
)

// Options configures a handler. The zero value has no template source, no log and no CORS.
type Options struct {
	// Templates returns the source of launch templates for one request that needs them. It may be
	// nil, and may return nil for none. account is unverified input: check that the caller may use it.
	//
	// The text of an error, the source's own included, is shown to the caller. The status is 502
	// unless the error has a method GetStatus() int.
	Templates func(r *http.Request, account Account) (launchtemplate.Source, error)

	// Token, if set, is the bearer token that every path except the page's files and /healthz requires.
	// Without it, the program that mounts the handler must authenticate the caller.
	Token string
	// Hosts lists the names, without ports, that a request over loopback may have as its Host
	// besides localhost and the loopback addresses. A reverse proxy on the same machine needs one.
	Hosts []string
	// Origins lists the other origins whose pages may call the API, such as https://rancher.example.com.
	Origins []string

	// MaxBodyBytes limits the size of a request's body.
	MaxBodyBytes int64
	// Timeout limits the time spent reading a request and looking up its templates.
	Timeout time.Duration
	// MaxConcurrentRequests limits the POST requests that are processed at once. Others wait in a
	// bounded queue for up to Timeout, and then get 503 with Retry-After.
	MaxConcurrentRequests int
	// Logger receives one record for each request, without its body, query or headers.
	Logger *slog.Logger
}

// Account identifies the AWS account and region of a cluster's launch templates.
type Account struct {
	// Region is the default region if the request sets none.
	Region string `json:"region" query:"region"`
	// CloudCredentialID is "" if the request sets none.
	CloudCredentialID string `json:"cloud_credential_id" query:"cloud_credential_id"`
}

type server struct {
	Options
	limiter limiter
}

// New returns the handler, which is safe for concurrent use.
func New(opts Options) http.Handler {
	opts.MaxBodyBytes = cmp.Or(max(opts.MaxBodyBytes, 0), DefaultMaxBodyBytes)
	opts.Timeout = cmp.Or(max(opts.Timeout, 0), DefaultTimeout)
	s := &server{opts, newLimiter(cmp.Or(max(opts.MaxConcurrentRequests, 0), DefaultMaxConcurrentRequests))}

	mux := http.NewServeMux()
	api := humago.New(mux, huma.Config{
		OpenAPI: newOpenAPI(),
		// huma finds the format of its own errors by the suffix of application/problem+json.
		Formats:      map[string]huma.Format{jsonType: huma.DefaultJSONFormat, "json": huma.DefaultJSONFormat},
		Transformers: []huma.Transformer{convertHumaError},
	})
	s.addOperations(api)
	mux.Handle("GET /openapi.json", serveOpenAPI(api.OpenAPI(), opts.Token != ""))
	addPage(mux)
	return s.withLogging(withRootedPath(s.withAccessControl(s.limiter.withAdmission(mux))))
}

// withRootedPath restores the leading slash of a path whose stripped prefix ended in one.
func withRootedPath(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/") {
			next.ServeHTTP(w, r)
			return
		}
		// The page's links are relative, so its own address must end in a slash.
		if fullPath, _, _ := strings.Cut(r.RequestURI, "?"); r.URL.Path == "" && !strings.HasSuffix(fullPath, "/") {
			w.Header().Set("Location", "./"+path.Base(fullPath)+"/")
			w.WriteHeader(http.StatusTemporaryRedirect)
			return
		}
		r = r.Clone(r.Context())
		r.URL.Path, r.URL.RawPath = "/"+r.URL.Path, "/"+r.URL.EscapedPath()
		next.ServeHTTP(w, r)
	})
}
