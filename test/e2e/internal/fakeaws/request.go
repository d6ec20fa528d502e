package fakeaws

import (
	"bytes"
	"cmp"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
)

type request struct {
	http       *http.Request
	body       []byte
	service    string
	regionName string
	account    *Account
	region     *region
	call       Call
	// isExternal marks the request of a direct method, such as [Account.CreateGroup].
	isExternal bool
}

type response struct {
	status int
	header http.Header
	body   []byte
}

type handler func(*request) (response, error)

func (r response) write(w http.ResponseWriter) {
	for _, name := range []string{"Content-Type", "X-Amzn-Errortype"} {
		if value := r.header.Get(name); value != "" {
			w.Header().Set(name, value)
		}
	}
	w.WriteHeader(cmp.Or(r.status, http.StatusOK))
	_, _ = w.Write(r.body) // The client may have disconnected.
}

// APIError is an error as AWS reports it.
type APIError struct {
	Code, Message string
	// Status is 400 unless it is set.
	Status int
}

func (r *APIError) Error() string { return r.Code + ": " + r.Message }

func newAPIError(code, format string, args ...any) error {
	return &APIError{Code: code, Message: fmt.Sprintf(format, args...)}
}

func formatError(service string, err error) response {
	apiError, ok := errors.AsType[*APIError](err)
	if !ok {
		apiError = &APIError{Code: "EmulatorFailure", Message: err.Error()}
	}
	out := response{status: cmp.Or(apiError.Status, http.StatusBadRequest), header: http.Header{}}
	detail := "<Error>" + formatElement("Code", apiError.Code) + formatElement("Message", apiError.Message) + "</Error>"
	switch service {
	case "eks", "ssm":
		out.header.Set("X-Amzn-Errortype", apiError.Code)
		out.body, _ = json.Marshal(map[string]string{"message": apiError.Message}) // Strings always encode.
	case "ec2":
		out.body = []byte("<Response><Errors>" + detail + "</Errors></Response>")
	default:
		out.body = []byte("<ErrorResponse>" + detail + "</ErrorResponse>")
	}
	return out
}

func formatElement(name string, value any) string {
	return "<" + name + ">" + html.EscapeString(fmt.Sprint(value)) + "</" + name + ">"
}

func (r *request) hasMoto() bool { return r.account.motoURL != "" }

// motoClient ignores the proxy variables, and moto's URL is the only one that it requests.
var motoClient = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// forwardToMoto sends the request to moto unchanged.
func forwardToMoto(r *request) (response, error) { return r.sendToMoto(r.body) }

func (r *request) sendFormToMoto(form url.Values) (response, error) {
	return r.sendToMoto([]byte(form.Encode()))
}

func (r *request) sendToMoto(body []byte) (response, error) {
	if !r.hasMoto() {
		return response{}, fmt.Errorf("%s %s requires an account with moto", r.service, r.call.Operation)
	}
	out, err := http.NewRequestWithContext(r.http.Context(), r.http.Method, r.account.motoURL+r.http.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return response{}, err
	}
	for _, name := range []string{"Authorization", "Content-Type", "X-Amz-Target"} {
		if value := r.http.Header.Get(name); value != "" {
			out.Header.Set(name, value)
		}
	}
	out.Header.Set("X-Moto-Account-Id", r.account.ID)
	in, err := motoClient.Do(out)
	if err != nil {
		return response{}, err
	}
	defer in.Body.Close()
	result, err := io.ReadAll(in.Body)
	if err != nil {
		return response{}, err
	}
	if in.StatusCode >= http.StatusBadRequest {
		return response{}, parseMotoError(in, result)
	}
	return response{status: in.StatusCode, header: in.Header, body: result}, nil
}

// parseMotoError reads an error in any of AWS's three forms.
func parseMotoError(in *http.Response, body []byte) error {
	var result struct {
		Query APIError `xml:"Error"`
		EC2   APIError `xml:"Errors>Error"`
	}
	_ = xml.Unmarshal(body, &result) // A body that is not XML becomes the message.
	return &APIError{
		Status:  in.StatusCode,
		Code:    cmp.Or(result.Query.Code, result.EC2.Code, in.Header.Get("X-Amzn-Errortype"), "EmulatorFailure"),
		Message: cmp.Or(result.Query.Message, result.EC2.Message, string(body)),
	}
}

// mirror sends a write to moto too, if the account has moto.
func (r *request) mirror() error {
	if !r.hasMoto() {
		return nil
	}
	_, err := forwardToMoto(r)
	return err
}
