package fakerancher

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/rancher/norman/httperror"
)

// Request is an entry in the server's request log.
type Request struct {
	Method, Path string
	Query        url.Values
	Body         []byte
	// UserID is "" without a valid token.
	UserID string
}

// IsWrite reports whether the method is POST, PUT, PATCH or DELETE.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// Fault replaces the response to a request.
type Fault struct {
	// Method, PathPrefix and WritesOnly select the requests for [Server.Inject]. Zero values match all.
	Method, PathPrefix string
	WritesOnly         bool
	// SkipCount is the number of matching requests that succeed first.
	SkipCount int
	// Times is the number of requests that fail. With 0, all do until the fault is stopped.
	Times int

	// Status is the response's status code.
	Status int
	// RetryAfter, if set, is the response's Retry-After header.
	RetryAfter string
	// DropResponse closes the connection instead of sending Status.
	DropResponse bool
	// AfterHandling lets the request take effect first, as when a proxy loses the response.
	AfterHandling bool
}

// Interceptor is called before a request is handled, with no lock held, so it may edit clusters or
// block. It returns the fault to apply, or nil. Calls can be concurrent.
type Interceptor func(Request) *Fault

// Intercept adds an interceptor. They run in the order in which they were added, until one returns a fault.
func (s *Server) Intercept(interceptor Interceptor) (stop func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.interceptors = append(s.interceptors, &interceptor)
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.interceptors = slices.DeleteFunc(s.interceptors, func(other *Interceptor) bool { return other == &interceptor })
	}
}

// BeforeWrite calls callback before each write is handled, for example to emulate a concurrent writer.
func (s *Server) BeforeWrite(callback func(Request)) (stop func()) {
	return s.Intercept(func(request Request) *Fault {
		if request.IsWrite() {
			callback(request)
		}
		return nil
	})
}

// Inject applies fault to the requests that it selects.
func (s *Server) Inject(fault Fault) (stop func()) {
	var matchCount atomic.Int64
	return s.Intercept(func(request Request) *Fault {
		if cmp.Or(fault.Method, request.Method) != request.Method || !strings.HasPrefix(request.Path, fault.PathPrefix) || (fault.WritesOnly && !request.IsWrite()) {
			return nil
		}
		if number := int(matchCount.Add(1)) - fault.SkipCount; number < 1 || (fault.Times > 0 && number > fault.Times) {
			return nil
		}
		return &fault
	})
}

// TakeRequests returns the requests since the last call, oldest first.
func (s *Server) TakeRequests() []Request {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	requests := s.requests
	s.requests = nil
	return requests
}

// maxLogLength limits the memory of a server whose log is never taken.
const maxLogLength = 100_000

// recordRequest logs request, and returns the fault to apply or nil.
func (s *Server) recordRequest(request Request) *Fault {
	s.mutex.Lock()
	s.requests = append(s.requests[max(0, len(s.requests)+1-maxLogLength):], request)
	interceptors := slices.Clone(s.interceptors)
	s.mutex.Unlock()
	for _, interceptor := range interceptors {
		if fault := (*interceptor)(request); fault != nil {
			return fault
		}
	}
	return nil
}

type userIDKey struct{}

func getUserID(r *http.Request) string { return r.Context().Value(userIDKey{}).(string) }

// newHandler returns the routes behind logging, fault injection and authentication.
func (s *Server) newHandler() http.Handler {
	mux := http.NewServeMux()
	s.addClusterRoutes(mux)
	s.addKubernetesRoutes(mux)
	s.addDiscoveryRoutes(mux)
	authenticate := func(w http.ResponseWriter, r *http.Request) {
		if getUserID(r) == "" && r.URL.Path != "/rancherversion" && r.URL.Path != "/ping" {
			writeJSON(w, http.StatusUnauthorized, unauthorizedBody)
			return
		}
		mux.ServeHTTP(w, r)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		token, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		request := Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Body: body}
		if isBearer {
			request.UserID = userIDsByToken[strings.TrimPrefix(token, "ext/")]
		}
		r = r.WithContext(context.WithValue(r.Context(), userIDKey{}, request.UserID))
		r.Body = io.NopCloser(bytes.NewReader(body))

		fault := s.recordRequest(request)
		if fault == nil {
			authenticate(w, r)
			return
		}
		if fault.AfterHandling {
			authenticate(httptest.NewRecorder(), r)
		}
		writeFault(w, fault)
	})
}

// unauthorizedBody comes from Rancher's authentication middleware, whose status is a string, unlike norman's.
var unauthorizedBody = jsonObject{"type": "error", "status": "401", "message": "Unauthorized 401: must authenticate"}

func writeFault(w http.ResponseWriter, fault *Fault) {
	if fault.RetryAfter != "" {
		w.Header().Set("Retry-After", fault.RetryAfter)
	}
	switch text := http.StatusText(fault.Status); {
	case fault.DropResponse:
		panic(http.ErrAbortHandler)
	case fault.Status == http.StatusUnauthorized:
		writeJSON(w, fault.Status, unauthorizedBody)
	case fault.Status == http.StatusTooManyRequests || fault.Status > http.StatusInternalServerError:
		http.Error(w, text, fault.Status) // These come from a proxy in front of Rancher.
	default:
		writeNormanError(w, httperror.NewAPIErrorLong(fault.Status, strings.ReplaceAll(text, " ", ""), text))
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has disconnected.
}
