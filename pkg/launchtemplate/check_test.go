package launchtemplate_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

func TestResolve_ChecksDataAgainstGroup(t *testing.T) {
	const (
		spot             = "request_spot_instances: true, spot_instance_types: [m5.large]"
		smallRoot        = "BlockDeviceMappings: [{DeviceName: /dev/xvda, Ebs: {VolumeSize: 8}}]"
		placeholderImage = "image_id: ami-0"
		toml             = "UserData: W3NldHRpbmdzXQ=="
	)
	for _, c := range []struct{ settings, group, expected string }{
		{validSettings, "", ""},
		{validSettings, spot, ""},
		{"KeyName: k", placeholderImage, ""},
		{validSettings + ", IamInstanceProfile: {}, HibernationOptions: {Configured: false}", "", ""},
		{validSettings + ", IamInstanceProfile: {Name: n}", "", "error template-forbidden data.IamInstanceProfile"},
		{validSettings + ", InstanceMarketOptions: {MarketType: spot}", "", "error template-forbidden data.InstanceMarketOptions"},
		{validSettings + ", HibernationOptions: {Configured: true}", "", "error template-forbidden data.HibernationOptions"},
		{validSettings + ", InstanceInitiatedShutdownBehavior: stop", "", "error template-forbidden data.InstanceInitiatedShutdownBehavior"},
		{validSettings + ", NetworkInterfaces: [{SubnetId: s}]", "", "error template-forbidden data.NetworkInterfaces"},
		{validSettings + ", SecurityGroupIds: [a], NetworkInterfaces: [{Groups: [b]}]", "", "error template-forbidden data.SecurityGroupIds"},
		{validSettings + ", InstanceType: m5.large", spot, "error conflict data.InstanceType"},
		{validSettings + ", InstanceType: m5.larg", "", "warning unrecognized data.InstanceType"},
		{validSettings + ", MetadataOptions: {HttpTokens: required}", "", "warning template-hop-limit data.MetadataOptions"},
		{"ImageId: ami-1", "", "warning no-bootstrap data.UserData"},
		{"KeyName: k", "", "warning template-no-image data.ImageId"},
		{"InstanceType: m7g.large", placeholderImage, "error architecture data.InstanceType"},
		{toml, placeholderImage, "error user-data data.UserData"},
		{"ImageId: ami-1, UserData: '#!/bin/sh'", "", "error user-data data.UserData"},
		{"ImageId: ami-1, UserData: " + base64.StdEncoding.EncodeToString(make([]byte, 16<<10+1)), "", "error out-of-range data.UserData"},
		{"", placeholderImage, "error required data"},
		{validSettings, placeholderImage, "warning no-effect web.image_id"},
		{validSettings, "image_id: ami-1", ""},
		{validSettings + ", InstanceRequirements: {VCpuCount: {Min: 2}}", "", "error template-forbidden data.InstanceRequirements"},
		{validSettings + ", SecurityGroupIds: [sg-1]", "", "warning template-security-groups data.SecurityGroupIds"},
		{validSettings + ", " + smallRoot, "", ""},
		{smallRoot, placeholderImage, "error out-of-range data.BlockDeviceMappings.Ebs.VolumeSize"},
		{"InstanceType: p4d.24xlarge", placeholderImage, "error architecture data.InstanceType"},
		{"ImageId: ami-1, UserData: " + base64.StdEncoding.EncodeToString([]byte("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig")), "", "error user-data data.UserData"},
	} {
		req := newRequest(t, 0, webGroup("name: absent, data: {"+c.settings+"}")+", "+c.group)
		_, diags := launchtemplate.Resolve(t.Context(), req, parseListing(t, accountListing))
		assert.Equal(t, c.expected, formatDiagnostics(diags))
	}
}

func TestResolve_ChecksDataAgainstLiveVersion(t *testing.T) {
	const forbidden, toml = validSettings + ", IamInstanceProfile: {Name: n}", "UserData: W3NldHRpbmdzXQ=="
	bootstrap := "ImageId: ami-1, UserData: " + base64.StdEncoding.EncodeToString([]byte("#!/bin/sh\n/etc/eks/bootstrap.sh shop"))
	for _, c := range []struct {
		running, other string
		desired        int
		expected       string
	}{
		{validSettings, validSettings + ", KeyName: k", 2, ""},
		{validSettings, "KeyName: k", 2, "error template-image-switch version"},
		{"KeyName: k", validSettings, 2, "error template-image-switch version"},
		{validSettings, forbidden, 2, "error template-forbidden version"},
		{forbidden, validSettings, 1, "warning template-forbidden version"},
		{forbidden, forbidden + ", KeyName: k", 2, "warning template-forbidden version"},
		{validSettings, validSettings + ", SecurityGroupIds: [sg-1]", 2, "warning template-security-groups version"},
		{validSettings + ", SecurityGroupIds: [sg-1]", validSettings + ", SecurityGroupIds: [sg-1], KeyName: k", 2, ""},
		{validSettings, validSettings + ", MetadataOptions: {HttpEndpoint: disabled}", 2, "error invalid version"},
		{toml, toml + ", KeyName: k", 2, ""},
		{bootstrap, "ImageId: ami-1", 2, "error no-bootstrap version"},
		{bootstrap, "ImageId: ami-2", 2, "warning no-bootstrap version"},
		{bootstrap, validSettings, 2, "warning no-bootstrap version"},
		{validSettings, validSettings + ", InstanceMarketOptions: {MarketType: capacity-block}", 2, ""},
	} {
		listing := parseListing(t, formatPage(formatRow("lt-1", "hardened", 1, c.running), formatRow("lt-1", "hardened", 2, c.other)))
		_, diags := launchtemplate.Resolve(t.Context(), newRequest(t, 1, webGroup(fmt.Sprint("version: ", c.desired))), listing)
		assert.Equal(t, c.expected, formatDiagnostics(diags))
	}
}

func TestResolve_ImportedGroupMayUseTOML(t *testing.T) {
	req := newRequest(t, 0, webGroup("name: absent, data: {UserData: W3NldHRpbmdzXQ==}"))
	req.Config.Imported = eksconfig.Known(true)
	_, diags := launchtemplate.Resolve(t.Context(), req, parseListing(t, accountListing))
	assert.Equal(t, "warning user-data data.UserData", formatDiagnostics(diags))
}
