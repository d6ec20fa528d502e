package server_test

import (
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/server"
)

func TestTemplates_ListTemplatesAndVersions(t *testing.T) {
	handler := server.New(withSource(readListing(t)))
	assert.Equal(t, "hardened 2 10", get(t, handler, "/v1/templates").formatList("/templates", "name", "default_version", "latest_version"), "templates")
	for _, ref := range []string{"hardened", hardenedID} {
		assert.Equal(t, "1; 2; 10", get(t, handler, "/v1/templates/"+ref+"/versions").formatList("/versions", "version"), ref)
	}
	for _, ref := range []string{"missing", "a%2Fb", "rancher-managed-lt-shop", "lt-0a1b2c3d4e5f60099"} {
		get(t, handler, "/v1/templates/"+ref+"/versions").expect(404, "template-not-found body")
	}
	get(t, handler, "/v1/templates?region=eu.west").expect(400, "bad-request body")
	get(t, server.New(server.Options{}), "/v1/templates").expect(501, "template-source body")
}

func TestTemplates_UserDataIsNeverReturned(t *testing.T) {
	const secret = "#!/bin/bash\n/etc/eks/bootstrap.sh shop # s3cret\n"
	encoded := base64.StdEncoding.EncodeToString([]byte(secret))
	withData := strings.Replace(templateByNameBody, `"name": "hardened"`, `"name": "hardened", "data": {"ImageId": "ami-0a1b2c3d4e5f60001", "UserData": "`+encoded+`"}`, 1)
	handler := server.New(withSource(readListing(t)))

	assert.Equal[any](t, 1.0, post(t, handler, "/v1/expand", withData).get("/spec/nodeGroups/0/launchTemplate/version"), "the version that has the data")
	responses := []testResponse{get(t, handler, "/v1/templates"), get(t, handler, "/v1/templates/hardened/versions").expect(200, "")}
	for _, path := range postPaths {
		for _, body := range []string{templateByNameBody, withData, encode(t, object{"config": buildLiveCluster(t, nil)})} {
			responses = append(responses, post(t, handler, path, body))
		}
	}
	for _, r := range responses {
		if text := r.Body.String(); strings.Contains(text, "s3cret") || strings.Contains(text, encoded[:20]) {
			t.Errorf("user data in %s", text)
		}
	}
}

type deniedError struct{}

func (deniedError) Error() string  { return "not your credential" }
func (deniedError) GetStatus() int { return http.StatusForbidden }

func TestTemplates_SourceIsOpenedPerRequest(t *testing.T) {
	var accounts []server.Account
	source := readListing(t)
	handler := server.New(server.Options{Templates: func(r *http.Request, account server.Account) (launchtemplate.Source, error) {
		accounts = append(accounts, account)
		if r.Header.Get("X-User") != "owner" {
			return nil, deniedError{}
		}
		return source, nil
	}})
	post(t, handler, "/v1/plan", validBody).expect(200, "")
	post(t, handler, "/v1/validate", strings.Replace(templateByNameBody, "eu-west-1", "eu/west", 1)).expect(200, "invalid config /region")
	assert.Equal(t, 0, len(accounts), "with no template or no region")

	post(t, handler, "/v1/plan", templateByNameBody).expect(403, "template-source body")
	get(t, handler, "/v1/templates?cloud_credential_id=other").expect(403, "template-source body")
	request := httptest.NewRequest(http.MethodPost, "/v1/plan", strings.NewReader(templateByNameBody))
	request.Header.Set("X-User", "owner")
	send(t, handler, request).expect(200, "")
	clusterAccount := server.Account{Region: "eu-west-1", CloudCredentialID: "cattle-global-data:cc-abcde"}
	assert.Equal(t, []server.Account{clusterAccount, {Region: "us-west-2", CloudCredentialID: "other"}, clusterAccount}, accounts, "accounts")
}

// failingSource is a source whose every call returns an error.
type failingSource func(context.Context) error

func (f failingSource) Templates(ctx context.Context) ([]launchtemplate.Template, error) {
	return nil, f(ctx)
}

func (f failingSource) Versions(ctx context.Context, _ launchtemplate.Ref, _ ...eksconfig.TemplateVersion) (launchtemplate.History, error) {
	return launchtemplate.History{}, f(ctx)
}

func TestTemplates_SourceError(t *testing.T) {
	handler := server.New(withSource(failingSource(func(context.Context) error { return errors.New("throttled") })))
	get(t, handler, "/v1/templates").expect(502, "template-source body")
	post(t, handler, "/v1/plan", templateByNameBody).expect(422, "template-call-failed config /node_groups/0/launch_template/name")
	post(t, handler, "/v1/form", encode(t, object{"config": buildLiveCluster(t, nil)})).expect(200, "template-call-failed config /eksConfig/nodeGroups/1/launchTemplate")
}

func TestTemplates_SourceTimeout(t *testing.T) {
	opts := withSource(failingSource(func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}))
	opts.Timeout = time.Millisecond
	handler := server.New(opts)
	get(t, handler, "/v1/templates").expect(504, "timeout body")
	for _, path := range []string{"/v1/validate", "/v1/plan", "/v1/expand", "/v1/form"} {
		post(t, handler, path, templateByNameBody).expect(504, "timeout body")
	}
}
