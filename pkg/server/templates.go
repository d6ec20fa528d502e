package server

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// A region becomes part of a host name, so no other value is passed to a source.
var regionPattern = regexp.MustCompile(`^[a-z0-9-]{1,40}$`)

func getAccount(req eksconfig.Request) Account {
	credential := req.Config.CloudCredentialID
	if req.Live != nil {
		credential = credential.Or(req.Live.Current.CloudCredentialID)
	}
	return Account{Region: launchtemplate.Region(req), CloudCredentialID: credential.OrZero()}
}

// openClusterSource returns nil for a cluster that has no template, so that a form can be validated before
// its credential is selected.
func (s *server) openClusterSource(ctx context.Context, clusterJob job.Job) (launchtemplate.Source, error) {
	if s.Templates == nil {
		return nil, nil
	}
	req := clusterJob.Request()
	account := getAccount(req)
	needed := usesTemplates(&req.Config) || req.Live != nil && usesTemplates(&req.Live.Current)
	if !needed || !regionPattern.MatchString(account.Region) {
		return nil, nil
	}
	return s.openSource(ctx, account)
}

func usesTemplates(cluster *eksconfig.Cluster) bool {
	return slices.ContainsFunc(cluster.Groups(), func(g eksconfig.NodeGroup) bool { return g.ConfiguredTemplate().IsKnown() })
}

func (s *server) openSource(ctx context.Context, account Account) (launchtemplate.Source, error) {
	if s.Templates == nil {
		return nil, nil
	}
	source, err := s.Templates(ctx.Value(requestKey{}).(*http.Request).WithContext(ctx), account)
	if err != nil {
		return nil, s.wrapSourceError(ctx, err)
	}
	return source, nil
}

func (s *server) wrapSourceError(ctx context.Context, err error) error {
	status, code := http.StatusBadGateway, CodeTemplateSource
	if statusErr, ok := errors.AsType[huma.StatusError](err); ok {
		status = statusErr.GetStatus()
	} else if errors.Is(err, launchtemplate.ErrNotFound) {
		status, code = http.StatusNotFound, launchtemplate.CodeNotFound
	}
	return cmp.Or[error](s.checkTimeout(ctx), newStatusError(status, code, "%v", err))
}

func (s *server) checkTimeout(ctx context.Context) error {
	if !errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil
	}
	return newStatusError(http.StatusGatewayTimeout, CodeTimeout, "the request exceeded the timeout of %v", s.Timeout)
}

func (s *server) requireSource(ctx context.Context, account Account) (launchtemplate.Source, error) {
	if account.Region = cmp.Or(account.Region, eksconfig.DefaultRegion); !regionPattern.MatchString(account.Region) {
		return nil, newStatusError(http.StatusBadRequest, CodeBadRequest, "region %.60q is invalid: expected a region such as eu-west-1", account.Region)
	}
	source, err := s.openSource(ctx, account)
	if source == nil && err == nil {
		return nil, newStatusError(http.StatusNotImplemented, CodeTemplateSource, "the server is not configured with a launch template source")
	}
	return source, err
}

func isManaged(template launchtemplate.Template) bool {
	return strings.HasPrefix(template.Name, operatormodel.ManagedTemplatePrefix)
}

type templateList struct {
	Templates []launchtemplate.Template `json:"templates" nullable:"false" doc:"Sorted by name."`
}

func (s *server) listTemplates(ctx context.Context, in *Account) (*response[templateList], error) {
	source, err := s.requireSource(ctx, *in)
	if err != nil {
		return nil, err
	}
	all, err := source.Templates(ctx)
	if err != nil {
		return nil, s.wrapSourceError(ctx, err)
	}
	return &response[templateList]{templateList{slices.DeleteFunc(append([]launchtemplate.Template{}, all...), isManaged)}}, nil
}

type versionsQuery struct {
	Template string `path:"template" maxLength:"128" doc:"The template's id or name."`
	Account
}

type versionList struct {
	launchtemplate.Template
	Versions []version `json:"versions" nullable:"false" doc:"In ascending order of number."`
}

// version is the JSON of a [launchtemplate.Version], whose schema huma cannot derive because of its MarshalJSON.
type version struct {
	Number      int64          `json:"version"`
	Description string         `json:"description,omitzero"`
	CreatedAt   time.Time      `json:"created_at,omitzero"`
	CreatedBy   string         `json:"created_by,omitzero"`
	Data        map[string]any `json:"data,omitzero" doc:"The contents under the AWS CLI's keys, with user data as its size and hash."`
}

func (s *server) listVersions(ctx context.Context, in *versionsQuery) (*response[versionList], error) {
	source, err := s.requireSource(ctx, in.Account)
	if err != nil {
		return nil, err
	}
	history, err := source.Versions(ctx, launchtemplate.ParseRef(in.Template))
	if err != nil {
		return nil, s.wrapSourceError(ctx, err)
	}
	if isManaged(history.Template) {
		return nil, newStatusError(http.StatusNotFound, launchtemplate.CodeNotFound, "launch template %q is managed by Rancher: expected a template that /v1/templates lists", in.Template)
	}
	list := versionList{history.Template, make([]version, len(history.Versions))}
	for i, v := range history.Versions {
		list.Versions[i] = version{v.Number, v.Description, v.CreatedAt, v.CreatedBy, templatedata.Redact(v.Data)}
	}
	return &response[versionList]{list}, nil
}
