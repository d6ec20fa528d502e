package launchtemplate_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/drover/drover/internal/workload"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// randomData returns JSON of typical contents, with 1 KB of user data.
func randomData() string {
	userData := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%01024d", rand.Int()))
	return fmt.Sprintf(`{"ImageId": "ami-%x", "InstanceType": "m6i.large", "UserData": %q, "SecurityGroupIds": ["sg-a", "sg-b"],
		"MetadataOptions": {"HttpTokens": "required", "HttpPutResponseHopLimit": 2},
		"BlockDeviceMappings": [{"DeviceName": "/dev/xvda", "Ebs": {"VolumeSize": 40, "VolumeType": "gp3", "Encrypted": true}}],
		"TagSpecifications": [{"ResourceType": "instance", "Tags": [{"Key": "team", "Value": "shop"}, {"Key": "tier", "Value": "web"}]}]}`,
		rand.Int(), userData)
}

func mustReadData(b *testing.B) *eksconfig.TemplateData {
	return parseData(b, strings.Trim(randomData(), "{}"))
}

// randomListing has the templates that [workload.Cluster] names.
func randomListing(templates, versions int) string {
	var rows []string
	for i := range templates * versions {
		rows = append(rows, fmt.Sprintf(`{"LaunchTemplateId": "lt-%017x", "LaunchTemplateName": "template-%[1]d", "VersionNumber": %d, "DefaultVersion": %t, "LaunchTemplateData": %s}`,
			i%templates, i/templates+1, i < templates, randomData()))
	}
	return `{"LaunchTemplateVersions": [` + strings.Join(rows, ",") + "]}"
}

func benchmarkResolve(b *testing.B, cluster eksconfig.Cluster, listing *launchtemplate.Listing) {
	for b.Loop() {
		if _, diags := launchtemplate.Resolve(b.Context(), eksconfig.Request{Config: cluster}, listing); diags.HasErrors() {
			b.Fatal(diags)
		}
	}
}

func withData(b *testing.B, cluster eksconfig.Cluster) eksconfig.Cluster {
	for i := range cluster.Groups() {
		name := eksconfig.Known("template-0")
		cluster.Groups()[i].LaunchTemplate = eksconfig.Known(eksconfig.LaunchTemplate{Name: name, Data: eksconfig.Known(mustReadData(b))})
	}
	return cluster
}

func BenchmarkResolve(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		benchmarkResolve(b, workload.Cluster(groups), parseListing(b, randomListing(3, 10)))
	})
}

func BenchmarkResolveData(b *testing.B) {
	workload.Run(b, func(b *testing.B, groups int) {
		benchmarkResolve(b, withData(b, workload.Cluster(groups)), parseListing(b, randomListing(3, 10)))
	})
}

func BenchmarkSearchVersions(b *testing.B) {
	for _, versions := range workload.Sizes() {
		b.Run(fmt.Sprint("versions=", versions), func(b *testing.B) {
			benchmarkResolve(b, withData(b, workload.Cluster(1)), parseListing(b, randomListing(1, versions)))
		})
	}
}

func BenchmarkReadListing(b *testing.B) {
	for _, versions := range workload.Sizes() {
		b.Run(fmt.Sprint("versions=", versions), func(b *testing.B) {
			text := randomListing(1, versions)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				parseListing(b, text)
			}
		})
	}
}

func BenchmarkCompare(b *testing.B) {
	from, to := mustReadData(b), mustReadData(b)
	for b.Loop() {
		launchtemplate.Compare(from, to)
	}
}
