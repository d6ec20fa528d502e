package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// requestKey is the key of the HTTP request in an operation's context, for [Options.Templates].
type requestKey struct{}

// withAccessControl rejects cross-site requests, and requests without the token.
func (s *server) withAccessControl(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")

		origin := r.Header.Get("Origin")
		isAllowedOrigin := origin != "" && containsFold(s.Origins, origin)
		if isAllowedOrigin {
			header.Set("Access-Control-Allow-Origin", origin)
			header.Set("Access-Control-Expose-Headers", warningsHeader)
			header.Add("Vary", "Origin")
		}
		switch {
		case !s.acceptsHost(r):
			newStatusError(http.StatusForbidden, CodeForbidden, "Host %.100q is not allowed: expected localhost, a loopback address or an allowed host", r.Host).write(w)
		case !isAllowedOrigin && isCrossSite(r):
			newStatusError(http.StatusForbidden, CodeForbidden, "cross-origin request with Origin %.100q is not allowed: expected the same origin or an allowed one", origin).write(w)
		case isAllowedOrigin && r.Method == http.MethodOptions:
			header.Set("Access-Control-Allow-Methods", "GET, POST")
			header.Set("Access-Control-Allow-Headers", "Authorization, Content-Type")
			header.Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
		case !s.hasToken(r) && !isPublic(r):
			header.Set("WWW-Authenticate", "Bearer")
			newStatusError(http.StatusUnauthorized, CodeUnauthorized, "the bearer token is missing or invalid: expected Authorization: Bearer TOKEN").write(w)
		default:
			ctx, cancel := context.WithTimeout(r.Context(), s.Timeout)
			defer cancel()
			next.ServeHTTP(w, r.WithContext(context.WithValue(ctx, requestKey{}, r)))
		}
	})
}

// acceptsHost prevents DNS rebinding, in which a site resolves its own name to a loopback address.
func (s *server) acceptsHost(r *http.Request) bool {
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); !ok || !local.IP.IsLoopback() {
		return true
	}
	name := (&url.URL{Host: r.Host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback() || containsFold(s.Hosts, name)
}

// isCrossSite is stricter than [http.CrossOriginProtection], which allows every GET: here
// a GET can call AWS.
func isCrossSite(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	switch {
	case site == "same-origin":
		return false
	case origin != "":
		parsed, err := url.Parse(origin)
		return err != nil || site != "" || !strings.EqualFold(parsed.Host, r.Host)
	}
	// A link to the page may be followed from anywhere.
	return site != "" && site != "none" && !isPublic(r)
}

func (s *server) hasToken(r *http.Request) bool {
	if s.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	// Comparing digests avoids leaking the token's length.
	actual, expected := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(s.Token))
	return subtle.ConstantTimeCompare(actual[:], expected[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// isPublic reports whether the path requires no token. A browser cannot send a token for
// the page, which prompts for one once it has loaded.
func isPublic(r *http.Request) bool {
	_, isPageFile := pageFiles()[r.URL.Path]
	return isPageFile || r.URL.Path == healthPath
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

func (s *server) withLogging(next http.Handler) http.Handler {
	if s.Logger == nil {
		return next
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, recorder := time.Now(), &statusRecorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(recorder, r)
		s.Logger.LogAttrs(r.Context(), slog.LevelInfo, "request",
			slog.String("method", r.Method), slog.String("path", r.URL.Path), slog.Int("status", recorder.status),
			slog.Duration("duration", time.Since(start)), slog.String("remote", r.RemoteAddr))
	})
}

type statusRecorder struct {
	http.ResponseWriter
	status int
}

func (r *statusRecorder) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

// Unwrap lets read deadlines reach the connection.
func (r *statusRecorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }
