package ec2source_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	asgtypes "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"github.com/aws/smithy-go"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/launchtemplate/ec2source/inuse"
)

// fakeAWS is one region. It lists newest first, never expires client tokens, and returns one item per
// page from EKS and Auto Scaling.
type fakeAWS struct {
	mu            sync.Mutex
	templates     []*fakeTemplate
	nodeGroups    []ekstypes.Nodegroup
	scalingGroups []asgtypes.AutoScalingGroup
	refreshes     map[string][]asgtypes.InstanceRefresh
	tokens        map[string]ec2types.LaunchTemplateVersion
	calls         map[string]int
	lastCreate    *ec2.CreateLaunchTemplateVersionInput

	// injectError returns the error code for the nth call of an operation, or "".
	injectError func(operation string, n int) string
	// emptyOperation is the operation that succeeds with an empty response.
	emptyOperation string
	// lag is how long a new version is invisible to reads.
	lag time.Duration
	// store changes data as it is stored.
	store func(*ec2types.ResponseLaunchTemplateData)
	// undeletable maps the versions that fail to delete to their error codes.
	undeletable map[int64]ec2types.LaunchTemplateErrorCode
	warning     *ec2types.ValidationWarning
}

type fakeTemplate struct {
	id, name             string
	rows                 []ec2types.LaunchTemplateVersion
	last, defaultVersion int64
}

func newFake() (*fakeAWS, *ec2source.Client) {
	f := &fakeAWS{tokens: map[string]ec2types.LaunchTemplateVersion{}, calls: map[string]int{}}
	return f, &ec2source.Client{EC2: f}
}

func newFakePruner() (*fakeAWS, *ec2source.Pruner) {
	f, client := newFake()
	return f, client.Pruner(&inuse.Finder{EKS: f, AutoScaling: f})
}

// seed adds a template whose version n has the KeyName kn.
func (f *fakeAWS) seed(name string, versions int) *fakeTemplate {
	t := &fakeTemplate{id: fmt.Sprint("lt-", len(f.templates)+1), name: name, defaultVersion: 1}
	f.templates = append(f.templates, t)
	for n := range versions {
		f.add(t, newDataWithKey(fmt.Sprint("k", n+1)), nil)
		t.rows[n].CreateTime = new(time.Now().Add(-time.Hour))
	}
	return t
}

func newDataWithKey(key string) *eksconfig.TemplateData {
	return &eksconfig.TemplateData{ImageId: new("ami-1"), UserData: new("am9pbg=="), KeyName: &key}
}

func (f *fakeAWS) add(t *fakeTemplate, data *eksconfig.TemplateData, description *string) ec2types.LaunchTemplateVersion {
	var stored ec2types.ResponseLaunchTemplateData
	text, _ := json.Marshal(data)
	if err := json.Unmarshal(text, &stored); err != nil {
		panic(err)
	}
	if f.store != nil {
		f.store(&stored)
	}
	t.last++
	t.rows = append(t.rows, ec2types.LaunchTemplateVersion{
		LaunchTemplateId: &t.id, LaunchTemplateName: &t.name, VersionNumber: new(t.last),
		VersionDescription: description, CreateTime: new(time.Now()), LaunchTemplateData: &stored,
	})
	return t.rows[len(t.rows)-1]
}

func (t *fakeTemplate) listVersionNumbers() (numbers []int64) {
	for _, row := range t.rows {
		numbers = append(numbers, *row.VersionNumber)
	}
	return numbers
}

func (t *fakeTemplate) describeTemplate() *ec2types.LaunchTemplate {
	return &ec2types.LaunchTemplate{
		LaunchTemplateId: &t.id, LaunchTemplateName: &t.name,
		DefaultVersionNumber: new(t.defaultVersion), LatestVersionNumber: t.rows[len(t.rows)-1].VersionNumber,
	}
}

// serve counts a call, and returns its response or wraps its error code as the SDK does.
func serve[Response any](f *fakeAWS, service, operation string, respond func() (*Response, string)) (response *Response, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[operation]++
	if operation == f.emptyOperation {
		return new(Response), nil
	}
	var code string
	if f.injectError != nil {
		code = f.injectError(operation, f.calls[operation])
	}
	if code == "" {
		response, code = respond()
	}
	if code != "" {
		return nil, &smithy.OperationError{ServiceID: service, OperationName: operation, Err: &smithy.GenericAPIError{Code: code}}
	}
	return response, nil
}

func paginate[T any](items []T, token *string, size int) ([]T, *string) {
	start, _ := strconv.Atoi(aws.ToString(token))
	if start+size >= len(items) {
		return items[start:], nil
	}
	return items[start : start+size], new(strconv.Itoa(start + size))
}

func (f *fakeAWS) find(id, name *string) *fakeTemplate {
	if (id == nil) == (name == nil) {
		panic("EC2 takes an id or a name, and never both")
	}
	for _, t := range f.templates {
		if t.id == aws.ToString(id) || t.name == aws.ToString(name) {
			return t
		}
	}
	return nil
}

func (f *fakeAWS) DescribeLaunchTemplates(_ context.Context, in *ec2.DescribeLaunchTemplatesInput, _ ...func(*ec2.Options)) (*ec2.DescribeLaunchTemplatesOutput, error) {
	return serve(f, "EC2", "DescribeLaunchTemplates", func() (*ec2.DescribeLaunchTemplatesOutput, string) {
		page, next := paginate(f.templates, in.NextToken, int(*in.MaxResults))
		out := &ec2.DescribeLaunchTemplatesOutput{NextToken: next}
		for _, t := range page {
			out.LaunchTemplates = append(out.LaunchTemplates, *t.describeTemplate())
		}
		return out, ""
	})
}

func (f *fakeAWS) DescribeLaunchTemplateVersions(_ context.Context, in *ec2.DescribeLaunchTemplateVersionsInput, _ ...func(*ec2.Options)) (*ec2.DescribeLaunchTemplateVersionsOutput, error) {
	return serve(f, "EC2", "DescribeLaunchTemplateVersions", func() (*ec2.DescribeLaunchTemplateVersionsOutput, string) {
		var visible, requested []ec2types.LaunchTemplateVersion
		t := cmp.Or(f.find(in.LaunchTemplateId, in.LaunchTemplateName), &fakeTemplate{})
		for _, row := range slices.Backward(t.rows) {
			if row.DefaultVersion = new(*row.VersionNumber == t.defaultVersion); time.Since(*row.CreateTime) >= f.lag {
				visible = append(visible, row)
			}
		}
		if visible == nil {
			return nil, "InvalidLaunchTemplateName.NotFoundException"
		}
		for _, version := range in.Versions {
			number, _ := strconv.ParseInt(version, 10, 64)
			number = cmp.Or(map[string]int64{"$Latest": *visible[0].VersionNumber, "$Default": t.defaultVersion}[version], number)
			i := slices.IndexFunc(visible, func(row ec2types.LaunchTemplateVersion) bool { return *row.VersionNumber == number })
			if i < 0 {
				return nil, "InvalidLaunchTemplateId.VersionNotFound"
			}
			requested = append(requested, visible[i])
		}
		if requested == nil {
			requested = visible
		}
		page, next := paginate(requested, in.NextToken, 200)
		return &ec2.DescribeLaunchTemplateVersionsOutput{LaunchTemplateVersions: page, NextToken: next}, ""
	})
}

func (f *fakeAWS) CreateLaunchTemplate(_ context.Context, in *ec2.CreateLaunchTemplateInput, _ ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateOutput, error) {
	return serve(f, "EC2", "CreateLaunchTemplate", func() (*ec2.CreateLaunchTemplateOutput, string) {
		if f.find(nil, in.LaunchTemplateName) != nil {
			return nil, "InvalidLaunchTemplateName.AlreadyExistsException"
		}
		t := f.seed(*in.LaunchTemplateName, 0)
		f.add(t, in.LaunchTemplateData, in.VersionDescription)
		return &ec2.CreateLaunchTemplateOutput{LaunchTemplate: t.describeTemplate(), Warning: f.warning}, ""
	})
}

func (f *fakeAWS) CreateLaunchTemplateVersion(_ context.Context, in *ec2.CreateLaunchTemplateVersionInput, _ ...func(*ec2.Options)) (*ec2.CreateLaunchTemplateVersionOutput, error) {
	return serve(f, "EC2", "CreateLaunchTemplateVersion", func() (*ec2.CreateLaunchTemplateVersionOutput, string) {
		if f.lastCreate = in; len(*in.ClientToken) > 64 {
			return nil, "InvalidParameterValue"
		}
		row, seen := f.tokens[*in.ClientToken]
		if !seen {
			row = f.add(f.find(in.LaunchTemplateId, in.LaunchTemplateName), in.LaunchTemplateData, in.VersionDescription)
			f.tokens[*in.ClientToken] = row
		}
		return &ec2.CreateLaunchTemplateVersionOutput{LaunchTemplateVersion: &row, Warning: f.warning}, ""
	})
}

func (f *fakeAWS) ModifyLaunchTemplate(_ context.Context, in *ec2.ModifyLaunchTemplateInput, _ ...func(*ec2.Options)) (*ec2.ModifyLaunchTemplateOutput, error) {
	return serve(f, "EC2", "ModifyLaunchTemplate", func() (*ec2.ModifyLaunchTemplateOutput, string) {
		t := f.find(in.LaunchTemplateId, in.LaunchTemplateName)
		t.defaultVersion, _ = strconv.ParseInt(*in.DefaultVersion, 10, 64)
		return &ec2.ModifyLaunchTemplateOutput{LaunchTemplate: t.describeTemplate()}, ""
	})
}

// DeleteLaunchTemplateVersions protects nothing, not even the default version.
func (f *fakeAWS) DeleteLaunchTemplateVersions(_ context.Context, in *ec2.DeleteLaunchTemplateVersionsInput, _ ...func(*ec2.Options)) (*ec2.DeleteLaunchTemplateVersionsOutput, error) {
	return serve(f, "EC2", "DeleteLaunchTemplateVersions", func() (*ec2.DeleteLaunchTemplateVersionsOutput, string) {
		if len(in.Versions) == 0 || len(in.Versions) > 200 {
			return nil, "InvalidParameterValue"
		}
		t, out := f.find(in.LaunchTemplateId, in.LaunchTemplateName), &ec2.DeleteLaunchTemplateVersionsOutput{}
		for _, version := range in.Versions {
			number, _ := strconv.ParseInt(version, 10, 64)
			if code, fails := f.undeletable[number]; fails {
				out.UnsuccessfullyDeletedLaunchTemplateVersions = append(out.UnsuccessfullyDeletedLaunchTemplateVersions,
					ec2types.DeleteLaunchTemplateVersionsResponseErrorItem{VersionNumber: &number, ResponseError: &ec2types.ResponseError{Code: code}})
				continue
			}
			t.rows = slices.DeleteFunc(t.rows, func(row ec2types.LaunchTemplateVersion) bool { return *row.VersionNumber == number })
			out.SuccessfullyDeletedLaunchTemplateVersions = append(out.SuccessfullyDeletedLaunchTemplateVersions,
				ec2types.DeleteLaunchTemplateVersionsResponseSuccessItem{VersionNumber: &number})
		}
		return out, ""
	})
}

func (f *fakeAWS) ListClusters(_ context.Context, in *eks.ListClustersInput, _ ...func(*eks.Options)) (*eks.ListClustersOutput, error) {
	return serve(f, "EKS", "ListClusters", func() (*eks.ListClustersOutput, string) {
		page, next := paginate([]string{"empty", "shop"}, in.NextToken, 1)
		return &eks.ListClustersOutput{Clusters: page, NextToken: next}, ""
	})
}

func (f *fakeAWS) ListNodegroups(_ context.Context, in *eks.ListNodegroupsInput, _ ...func(*eks.Options)) (*eks.ListNodegroupsOutput, error) {
	return serve(f, "EKS", "ListNodegroups", func() (*eks.ListNodegroupsOutput, string) {
		var names []string
		for i := range f.nodeGroups {
			if *in.ClusterName == "shop" {
				names = append(names, strconv.Itoa(i))
			}
		}
		page, next := paginate(names, in.NextToken, 1)
		return &eks.ListNodegroupsOutput{Nodegroups: page, NextToken: next}, ""
	})
}

func (f *fakeAWS) DescribeNodegroup(_ context.Context, in *eks.DescribeNodegroupInput, _ ...func(*eks.Options)) (*eks.DescribeNodegroupOutput, error) {
	return serve(f, "EKS", "DescribeNodegroup", func() (*eks.DescribeNodegroupOutput, string) {
		i, _ := strconv.Atoi(*in.NodegroupName)
		return &eks.DescribeNodegroupOutput{Nodegroup: &f.nodeGroups[i]}, ""
	})
}

func (f *fakeAWS) DescribeAutoScalingGroups(_ context.Context, in *autoscaling.DescribeAutoScalingGroupsInput, _ ...func(*autoscaling.Options)) (*autoscaling.DescribeAutoScalingGroupsOutput, error) {
	return serve(f, "Auto Scaling", "DescribeAutoScalingGroups", func() (*autoscaling.DescribeAutoScalingGroupsOutput, string) {
		page, next := paginate(f.scalingGroups, in.NextToken, 1)
		return &autoscaling.DescribeAutoScalingGroupsOutput{AutoScalingGroups: page, NextToken: next}, ""
	})
}

func (f *fakeAWS) DescribeInstanceRefreshes(_ context.Context, in *autoscaling.DescribeInstanceRefreshesInput, _ ...func(*autoscaling.Options)) (*autoscaling.DescribeInstanceRefreshesOutput, error) {
	return serve(f, "Auto Scaling", "DescribeInstanceRefreshes", func() (*autoscaling.DescribeInstanceRefreshesOutput, string) {
		return &autoscaling.DescribeInstanceRefreshesOutput{InstanceRefreshes: f.refreshes[aws.ToString(in.AutoScalingGroupName)]}, ""
	})
}
