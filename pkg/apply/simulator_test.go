package apply_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/expand"
	"github.com/drover/drover/pkg/flatten"
	"github.com/drover/drover/pkg/rancher"
)

const (
	refreshInterval = 300 * time.Second
	appliedTimeout  = 10 * time.Second
	eksDuration     = 3 * time.Second
)

// simulator is one cluster with Rancher's real intervals, for use with synctest's clock. It advances
// when it is read. The tests in test/e2e/apply use the real operator instead.
type simulator struct {
	apply.Rancher // Any method that a test does not expect panics.
	t             *testing.T
	cluster       *rancher.Cluster
	// aws is what EKS has, in the form of upstreamSpec.
	aws *rancher.Spec

	isAdministrator bool
	// operatorDelay is the time between a write and the operator's reconcile.
	operatorDelay time.Duration
	// failure, if set, is the operator's error for every write.
	failure string
	// beforeUpdate may fail an update.
	beforeUpdate func() error

	// writeTime is zero while the operator is idle.
	writeTime time.Time
	writes    []rancher.Patch
}

func newSimulator(t *testing.T) *simulator {
	s := &simulator{t: t, aws: fixture.LiveSpec(t, ""), isAdministrator: true}
	s.cluster = &rancher.Cluster{
		ID: "c-1", Name: "shop", Annotations: map[string]string{}, AppliedSpec: rancher.AppliedSpec{EKSConfig: s.aws.DeepCopy()},
		Report: rancher.Report{EKSConfig: s.aws.DeepCopy(), EKSStatus: rancher.EKSStatus{ManagedLaunchTemplateID: "lt-managed"}},
	}
	s.setUpdated("True", "")
	time.Sleep(time.Minute)
	s.refresh()
	return s
}

func (s *simulator) setUpdated(status, message string) {
	if conditions := s.cluster.Conditions; conditions == nil || conditions[1].Status != status {
		s.cluster.Conditions = []rancher.Condition{
			{Type: "Provisioned", Status: "True"},
			{Type: "Updated", Status: status, Message: message, LastUpdateTime: time.Now().Format(time.RFC3339)},
		}
	}
}

func (s *simulator) refresh() {
	s.cluster.EKSStatus.UpstreamSpec = s.aws.DeepCopy()
	if s.cluster.IsSpecApplied() {
		s.cluster.EKSConfig, s.cluster.AppliedSpec.EKSConfig, s.writeTime = s.aws.DeepCopy(), s.aws.DeepCopy(), time.Time{}
	}
	s.cluster.Annotations[rancher.RefreshAnnotation] = strconv.FormatInt(time.Now().Unix(), 10)
}

func (s *simulator) advance() {
	switch elapsed := time.Since(s.writeTime); {
	case s.writeTime.IsZero():
	case elapsed < s.operatorDelay:
		if elapsed >= appliedTimeout {
			s.cluster.AppliedSpec.EKSConfig = s.cluster.EKSConfig
		}
	case s.failure != "":
		s.setUpdated("False", s.failure)
	case elapsed < s.operatorDelay+eksDuration:
		s.setUpdated("Unknown", "")
	default:
		s.reconcile()
		s.cluster.AppliedSpec.EKSConfig, s.writeTime = s.cluster.EKSConfig, time.Time{}
		s.setUpdated("True", "")
	}
	if time.Since(s.cluster.RefreshTime()) >= refreshInterval {
		s.refresh()
	}
}

// reconcile gives EKS every value that is not null, and exactly the listed groups.
func (s *simulator) reconcile() {
	requested, actual := flatten.Spec(s.cluster.EKSConfig), flatten.Spec(s.aws)
	for i, group := range requested.Groups() {
		if index := slices.IndexFunc(actual.Groups(), func(g eksconfig.NodeGroup) bool { return g.Name == group.Name }); index >= 0 {
			requested.Groups()[i] = specfield.FillUnset(group, actual.Groups()[index])
		} else {
			s.cluster.EKSStatus.ManagedLaunchTemplateVersions = map[string]string{group.Name.OrZero(): "2"}
		}
	}
	spec, diags := expand.Encode(new(specfield.FillUnset(requested, actual)))
	assert.NoError(s.t, diags.Err())
	s.aws = spec
}

func (s *simulator) addGroup(spec *rancher.Spec, name string) {
	group := *spec.NodeGroups[0].DeepCopy()
	group.NodegroupName = &name
	spec.NodeGroups = append(spec.NodeGroups, group)
}

func listGroupNames(groups []eksv1.NodeGroup) (names []string) {
	for _, group := range groups {
		names = append(names, *group.NodegroupName)
	}
	return names
}

func (s *simulator) Get(context.Context, string) (*rancher.Cluster, error) {
	s.advance()
	data, err := json.Marshal(s.cluster)
	assert.NoError(s.t, err)
	return rancher.Decode(data)
}

func (s *simulator) GetForUpdate(ctx context.Context, id string) (*rancher.Cluster, error) {
	return s.Get(ctx, id)
}

func (s *simulator) Update(ctx context.Context, patch rancher.Patch) (*rancher.Cluster, error) {
	assert.True(s.t, reflect.DeepEqual(patch.Base.EKSConfig, s.cluster.EKSConfig), "the patch is not based on a new read")
	if s.beforeUpdate != nil {
		if err := s.beforeUpdate(); err != nil {
			return nil, err
		}
	}
	s.writes = append(s.writes, patch)
	if patch.Spec != nil {
		s.cluster.EKSConfig, s.writeTime = patch.Spec.DeepCopy(), time.Now()
	}
	if patch.Description != nil {
		s.cluster.Description = *patch.Description
	}
	response := *s.cluster
	response.Annotations = maps.Clone(response.Annotations)
	return &response, context.Cause(ctx)
}

func (s *simulator) ForceRefresh(context.Context, string) error {
	if !s.isAdministrator {
		return fmt.Errorf("403: %w", rancher.ErrNoKubernetesAPI)
	}
	s.refresh()
	return nil
}
