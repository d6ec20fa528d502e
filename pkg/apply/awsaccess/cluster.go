package awsaccess

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/eks"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/rancher"
)

const maxConcurrentCalls = 8

// ReadCluster implements apply.AWS. It reads the same values as Rancher's refresh.
func (a *Access) ReadCluster(ctx context.Context, cluster *rancher.Cluster) (*apply.EKSCluster, error) {
	regional, described, err := a.describeSameCluster(ctx, cluster)
	if err != nil {
		return nil, err
	}
	state := &apply.EKSCluster{
		Spec: convertCluster(described, cluster.EKSConfig), ManagedTemplateID: cluster.EKSStatus.ManagedLaunchTemplateID,
		HealthIssues: map[string]string{}, GroupDetails: map[string]eksconfig.GroupDetails{}, IsBusy: described.Status != ekstypes.ClusterStatusActive,
	}
	_, err = regional.describeAddon(ctx, &eks.DescribeAddonInput{ClusterName: described.Name, AddonName: new("aws-ebs-csi-driver")})
	if state.Spec.EBSCSIDriver = new(err == nil); err != nil && !isNotFound(err) {
		return nil, err
	}
	groups, err := regional.describeGroups(ctx, described.Name)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		status := group.Status
		state.IsBusy = state.IsBusy || status == ekstypes.NodegroupStatusCreating || status == ekstypes.NodegroupStatusUpdating || status == ekstypes.NodegroupStatusDeleting
		if status == ekstypes.NodegroupStatusDeleting {
			continue
		}
		state.GroupDetails[*group.NodegroupName] = convertDetails(group)
		if issue := describeHealth(group); issue != "" {
			state.HealthIssues[*group.NodegroupName] = issue
		}
		// Rancher has no template id while it cannot reach the cluster.
		if template := group.LaunchTemplate; state.ManagedTemplateID == "" && template != nil && aws.ToString(template.Name) == operatormodel.ManagedTemplateName(*described.Name) {
			state.ManagedTemplateID = aws.ToString(template.Id)
		}
		state.Spec.NodeGroups = append(state.Spec.NodeGroups, convertGroup(group))
	}
	return state, regional.readManagedTemplate(ctx, state.ManagedTemplateID, state.Spec.NodeGroups)
}

func isNotFound(err error) bool {
	_, ok := errors.AsType[*ekstypes.ResourceNotFoundException](err)
	return ok
}

func (c *clients) describeGroups(ctx context.Context, clusterName *string) ([]*ekstypes.Nodegroup, error) {
	names, err := listPages(func(token *string) ([]string, *string, error) {
		page, err := c.listNodegroups(ctx, &eks.ListNodegroupsInput{ClusterName: clusterName, NextToken: token})
		if err != nil {
			return nil, nil, err
		}
		return page.Nodegroups, page.NextToken, nil
	})
	if err != nil {
		return nil, err
	}
	groups := make([]*ekstypes.Nodegroup, len(names))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxConcurrentCalls)
	for i, name := range names {
		calls.Go(func() error {
			output, err := c.describeNodegroup(ctx, &eks.DescribeNodegroupInput{ClusterName: clusterName, NodegroupName: &name})
			if err == nil {
				groups[i] = output.Nodegroup
			} else if !isNotFound(err) { // A group can finish deleting after it was listed.
				return err
			}
			return nil
		})
	}
	err = calls.Wait()
	return slices.DeleteFunc(groups, func(g *ekstypes.Nodegroup) bool { return g == nil }), err
}

func convertDetails(group *ekstypes.Nodegroup) eksconfig.GroupDetails {
	details := eksconfig.GroupDetails{
		AMIType: string(group.AmiType), Release: aws.ToString(group.ReleaseVersion), InstanceTypes: group.InstanceTypes,
		Status: string(group.Status), HealthIssue: describeHealth(group),
	}
	for _, taint := range group.Taints {
		details.Taints = append(details.Taints, eksconfig.Taint{Key: aws.ToString(taint.Key), Value: aws.ToString(taint.Value), Effect: string(taint.Effect)})
	}
	details.Taints = nodeconfig.SortTaints(details.Taints)
	return details
}

func describeHealth(group *ekstypes.Nodegroup) string {
	var messages []string
	if group.Health != nil {
		for _, issue := range group.Health.Issues {
			messages = append(messages, aws.ToString(issue.Message))
		}
	}
	if len(messages) == 0 && group.Status == ekstypes.NodegroupStatusCreateFailed {
		return "the group's status is " + string(group.Status)
	}
	return strings.Join(messages, "; ")
}

// convertCluster takes from requested the values that Rancher does not read from AWS.
func convertCluster(cluster *ekstypes.Cluster, requested *rancher.Spec) *rancher.Spec {
	vpc := cluster.ResourcesVpcConfig
	spec := &rancher.Spec{
		DisplayName: requested.DisplayName, Region: requested.Region, AmazonCredentialSecret: requested.AmazonCredentialSecret,
		Imported: requested.Imported, Subnets: requested.Subnets, SecurityGroups: requested.SecurityGroups, ServiceRole: requested.ServiceRole,

		KubernetesVersion: cluster.Version, Tags: map[string]string{}, LoggingTypes: []string{}, NodeGroups: []eksv1.NodeGroup{},
		PublicAccess: &vpc.EndpointPublicAccess, PrivateAccess: &vpc.EndpointPrivateAccess, PublicAccessSources: append([]string{}, vpc.PublicAccessCidrs...),
		SecretsEncryption: new(len(cluster.EncryptionConfig) > 0), KmsKey: new(""),
	}
	maps.Copy(spec.Tags, cluster.Tags)
	if network := cluster.KubernetesNetworkConfig; network != nil && network.IpFamily != "" {
		spec.IPFamily = new(string(network.IpFamily))
	}
	if len(cluster.EncryptionConfig) > 0 {
		spec.KmsKey = cluster.EncryptionConfig[0].Provider.KeyArn
	}
	// The operator compares with the first entry only.
	if logging := cluster.Logging; logging != nil && len(logging.ClusterLogging) > 0 && aws.ToBool(logging.ClusterLogging[0].Enabled) {
		for _, logType := range logging.ClusterLogging[0].Types {
			spec.LoggingTypes = append(spec.LoggingTypes, string(logType))
		}
	}
	return spec
}

func convertGroup(group *ekstypes.Nodegroup) eksv1.NodeGroup {
	isSpot := group.CapacityType == ekstypes.CapacityTypesSpot
	result := eksv1.NodeGroup{
		NodegroupName: group.NodegroupName, Version: group.Version, DiskSize: group.DiskSize, NodeRole: group.NodeRole, Subnets: group.Subnets,
		MinSize: group.ScalingConfig.MinSize, DesiredSize: group.ScalingConfig.DesiredSize, MaxSize: group.ScalingConfig.MaxSize,
		Labels: aws.StringMap(group.Labels), Tags: aws.StringMap(group.Tags), RequestSpotInstances: &isSpot,
	}
	if isSpot {
		result.SpotInstanceTypes = group.InstanceTypes
	}
	switch group.AmiType {
	case ekstypes.AMITypesAl2023X8664Standard, ekstypes.AMITypesAl2023X8664Nvidia:
		result.Gpu = new(group.AmiType == ekstypes.AMITypesAl2023X8664Nvidia)
	case ekstypes.AMITypesAl2023Arm64Standard:
		result.Arm = new(true)
	}
	if template := group.LaunchTemplate; template != nil {
		result.LaunchTemplate = &eksv1.LaunchTemplate{ID: template.Id, Name: template.Name}
		if version, err := strconv.ParseInt(aws.ToString(template.Version), 10, 64); err == nil {
			result.LaunchTemplate.Version = &version
		}
		return result
	}
	if !isSpot && len(group.InstanceTypes) > 0 {
		result.InstanceType = group.InstanceTypes[0]
	}
	if group.RemoteAccess != nil {
		result.Ec2SshKey = group.RemoteAccess.Ec2SshKey
	}
	return result
}

// readManagedTemplate replaces each reference to the managed template with its version's contents.
func (c *clients) readManagedTemplate(ctx context.Context, templateID string, groups []eksv1.NodeGroup) error {
	var managed []*eksv1.NodeGroup
	var versions []eksconfig.TemplateVersion
	for i := range groups {
		if template := groups[i].LaunchTemplate; template != nil && aws.ToString(template.ID) == templateID {
			managed, versions = append(managed, &groups[i]), append(versions, eksconfig.VersionNumber(aws.ToInt64(template.Version)))
		}
	}
	if len(managed) == 0 {
		return nil
	}
	history, err := c.templates.Versions(ctx, launchtemplate.Ref{ID: templateID}, versions...)
	if err != nil {
		return err
	}
	for i, group := range managed {
		version := history.Find(versions[i])
		if version == nil || len(version.Data.BlockDeviceMappings) == 0 || version.Data.BlockDeviceMappings[0].Ebs == nil {
			return fmt.Errorf("version %s of the managed launch template %s, which group %q uses, is missing or has no volume", versions[i], templateID, *group.NodegroupName)
		}
		copyTemplateData(group, version.Data)
	}
	return nil
}

func copyTemplateData(group *eksv1.NodeGroup, data *eksconfig.TemplateData) {
	group.LaunchTemplate, group.ResourceTags = nil, map[string]string{}
	group.DiskSize, group.InstanceType = data.BlockDeviceMappings[0].Ebs.VolumeSize, string(data.InstanceType)
	group.Ec2SshKey, group.ImageID = data.KeyName, data.ImageId
	if text, err := base64.StdEncoding.DecodeString(aws.ToString(data.UserData)); err == nil && len(text) > 0 {
		group.UserData = new(string(text))
	}
	for _, specification := range data.TagSpecifications {
		for _, tag := range specification.Tags {
			if specification.ResourceType == ec2types.ResourceTypeInstance {
				group.ResourceTags[aws.ToString(tag.Key)] = aws.ToString(tag.Value)
			}
		}
	}
}
