package nodeconfig_test

import (
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"slices"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/nodeconfig"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
)

var (
	cluster = nodeconfig.Cluster{Name: "shop", Endpoint: "https://shop.example.com", CA: "Y2E=", ServiceCIDR: "172.20.0.0/16"}
	// taints is in sorted order.
	taints = []nodeconfig.Taint{{Key: "example.com/gpu", Effect: "NoExecute"}, {Key: "team", Value: "a", Effect: "NoExecute"}, {Key: "team", Value: "a", Effect: "NoSchedule"}}
	node   = nodeconfig.Node{Cluster: cluster, Labels: map[string]string{"example.com/tier": "web"}, Taints: taints}
)

const script = "Content-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\necho s3cret\n--B--\n"

func TestAMITypes_MatchTheSDK(t *testing.T) {
	var expected []string
	for _, name := range ekstypes.AMITypes("").Values() {
		if strings.HasPrefix(string(name), "AL2023") || strings.HasPrefix(string(name), "BOTTLEROCKET") {
			expected = append(expected, string(name))
		}
	}
	assert.Equal(t, slices.Sorted(slices.Values(expected)), slices.Sorted(slices.Values(nodeconfig.ListAMITypeNames())))
	for _, name := range expected {
		amiType, _ := nodeconfig.ParseAMIType(strings.ToLower(name))
		assert.Equal(t, name, amiType.Name)
		assert.Equal(t, []bool{strings.Contains(name, "ARM"), strings.Contains(name, "NVIDIA")}, []bool{amiType.IsARM(), amiType.IsNVIDIA()}, name)
	}
	_, ok := nodeconfig.ParseAMIType("AL2_x86_64")
	assert.Equal(t, false, ok)
}

func TestGetSSMParameters(t *testing.T) {
	const al2023, bottlerocket = "/aws/service/eks/optimized-ami/1.33/amazon-linux-2023/", "/aws/service/bottlerocket/aws-k8s-1.33"
	for _, c := range []struct{ name, release, prefix, releaseName string }{
		{"AL2023_x86_64_STANDARD", "", al2023 + "x86_64/standard/recommended/", "release_version"},
		{"AL2023_x86_64_NEURON", "", al2023 + "x86_64/neuron/recommended/", "release_version"},
		{"AL2023_ARM_64_NVIDIA", "v20250620", al2023 + "arm64/nvidia/amazon-eks-node-al2023-arm64-nvidia-1.33-v20250620/", "release_version"},
		{"BOTTLEROCKET_x86_64", "", bottlerocket + "/x86_64/latest/", "image_version"},
		{"BOTTLEROCKET_ARM_64_NVIDIA_FIPS", "1.40.0", bottlerocket + "-nvidia-fips/arm64/1.40.0/", "image_version"},
	} {
		amiType, _ := nodeconfig.ParseAMIType(c.name)
		assert.Equal(t, nodeconfig.SSMParameters{ImageID: c.prefix + "image_id", Release: c.prefix + c.releaseName}, amiType.GetSSMParameters("1.33", c.release))
	}
}

func TestParseRelease(t *testing.T) {
	for name, expectedByRelease := range map[string]map[string]string{
		"AL2023_x86_64_STANDARD": {"v20250620": "v20250620", "20250620": "v20250620", "1.33.0-20250620": "v20250620", "1.40.0": "", "../v20250620": ""},
		"BOTTLEROCKET_x86_64":    {"1.40.0": "1.40.0", "v1.40.0": "1.40.0", "1.40.0-807acc8b": "1.40.0", "v20250620": "", "latest": ""},
	} {
		amiType, _ := nodeconfig.ParseAMIType(name)
		for release, expected := range expectedByRelease {
			actual, err := amiType.ParseRelease(release)
			assert.Equal(t, expected, actual, release)
			assert.Equal(t, expected == "", err != nil, release)
		}
	}
}

func encodeData(t *testing.T, data eksconfig.TemplateData) string {
	text, err := json.Marshal(templatedata.Normalize(&data))
	assert.NoError(t, err)
	return strings.ReplaceAll(string(text), `"`, "")
}

func TestBuildBlockDeviceMappings(t *testing.T) {
	assert.Equal(t, "{BlockDeviceMappings:[{DeviceName:/dev/xvda,Ebs:{DeleteOnTermination:true,Encrypted:true,VolumeType:gp3}}]}",
		encodeData(t, eksconfig.TemplateData{BlockDeviceMappings: nodeconfig.Volume{}.BuildBlockDeviceMappings(nodeconfig.AL2023)}))

	volume := nodeconfig.Volume{Size: 50, IOPS: 4000, Throughput: 250, KMSKey: "alias/k"}
	assert.Equal(t, "{BlockDeviceMappings:[{DeviceName:/dev/xvda,Ebs:{DeleteOnTermination:true,Encrypted:true,KmsKeyId:alias/k,VolumeType:gp3}},"+
		"{DeviceName:/dev/xvdb,Ebs:{DeleteOnTermination:true,Encrypted:true,Iops:4000,KmsKeyId:alias/k,Throughput:250,VolumeSize:50,VolumeType:gp3}}]}",
		encodeData(t, eksconfig.TemplateData{BlockDeviceMappings: volume.BuildBlockDeviceMappings(nodeconfig.Bottlerocket)}))
}

func TestBuildMetadataOptions(t *testing.T) {
	assert.Equal(t, "{MetadataOptions:{HttpEndpoint:enabled,HttpPutResponseHopLimit:2,HttpTokens:required}}",
		encodeData(t, eksconfig.TemplateData{MetadataOptions: nodeconfig.BuildMetadataOptions(cluster, false)}))
	assert.Equal(t, "{MetadataOptions:{HttpEndpoint:enabled,HttpProtocolIpv6:enabled,HttpPutResponseHopLimit:2,HttpTokens:optional}}",
		encodeData(t, eksconfig.TemplateData{MetadataOptions: nodeconfig.BuildMetadataOptions(nodeconfig.Cluster{ServiceCIDR: "fd00::/108"}, true)}))
}

func TestNormalizeTaints_AcceptsAnySpelling(t *testing.T) {
	input := []nodeconfig.Taint{{Effect: "NO_SCHEDULE"}, {Effect: "noexecute"}, {Effect: "PREFER_NO_SCHEDULE"}, {Effect: "Never"}}
	assert.Equal(t, "[=:NoSchedule =:NoExecute =:PreferNoSchedule =:Never]", fmt.Sprint(nodeconfig.NormalizeTaints(input)))
	assert.Equal(t, "NO_SCHEDULE", input[0].Effect)
}

// Launch templates store this output, so a change to it would roll every group with taints.
func TestAddTaints_OutputIsStable(t *testing.T) {
	combined, err := nodeconfig.AddTaints("", []nodeconfig.Taint{taints[2], taints[0], taints[2]})
	assert.NoError(t, err)
	assert.Equal(t, `MIME-Version: 1.0
Content-Type: multipart/mixed; boundary="drover"

--drover
Content-Type: application/node.eks.aws
X-Drover-Part: taints

{"apiVersion":"node.eks.aws/v1alpha1","kind":"NodeConfig","spec":{"kubelet":{"flags":["--register-with-taints=example.com/gpu=:NoExecute,team=a:NoSchedule"]}}}
--drover--
`, combined)
}

// readBodies parses a document as nodeadm does.
func readBodies(t assert.T, document string) (bodies []string) {
	message, err := mail.ReadMessage(strings.NewReader(document))
	assert.NoError(t, err)
	_, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	for reader := multipart.NewReader(message.Body, params["boundary"]); ; {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a truncated document.
			return bodies
		}
		assert.NoError(t, err)
		body, err := io.ReadAll(part)
		assert.NoError(t, err)
		bodies = append(bodies, string(body))
	}
}

func drawDocument(t *rapid.T) string {
	boundary := rapid.SampledFrom([]string{"B", "//", "==MY BOUNDARY==", "drover", "a@b", strings.Repeat("b", 80)}).Draw(t, "boundary")
	lines := rapid.SampledFrom([]string{"", "é😀", "\xff", " --drover", "X-Drover-Part: taints", "${x} \t", "--register-with-taints=a=b:NoSchedule"})
	document := "MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=\"" + boundary + "\"\n\n" + rapid.SampledFrom([]string{"", "preamble\n"}).Draw(t, "preamble")
	for range rapid.IntRange(1, 3).Draw(t, "part count") {
		document += "--" + boundary + rapid.SampledFrom([]string{"", " "}).Draw(t, "padding") + "\nContent-Type: text/x-shellscript\n\n" + strings.Join(rapid.SliceOf(lines).Draw(t, "lines"), "\n") + "\n"
	}
	document += "--" + boundary + "--" + rapid.SampledFrom([]string{"", "\n", "\nepilogue"}).Draw(t, "epilogue")
	return strings.ReplaceAll(document, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
}

func TestProperty_GeneratedPartsPreserveUserData(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		document := drawDocument(t)
		combined, err := nodeconfig.AddTaints(document, rapid.Permutation(taints).Draw(t, "taints"))
		assert.NoError(t, err)
		assert.Equal(t, readBodies(t, document), readBodies(t, combined)[1:])
		userData, actualTaints := nodeconfig.SplitTaints(combined)
		assert.Equal(t, document, userData)
		assert.Equal(t, taints, actualTaints)

		rendered, err := node.RenderUserData(nodeconfig.AL2023, document)
		assert.NoError(t, err)
		assert.Equal(t, readBodies(t, document), readBodies(t, rendered)[1:])
		userData, actualTaints, err = nodeconfig.SplitUserData(nodeconfig.AL2023, rendered)
		assert.NoError(t, err)
		assert.Equal(t, document, userData)
		assert.Equal(t, taints, actualTaints)
	})
}

func TestSplitTaints_AcceptsTrimmedDocument(t *testing.T) {
	for _, document := range []string{"", script} {
		combined, err := nodeconfig.AddTaints(document, taints)
		assert.NoError(t, err)
		userData, actual := nodeconfig.SplitTaints(strings.TrimSpace(combined))
		assert.Equal(t, strings.TrimSpace(document), userData)
		assert.Equal(t, taints, actual)
	}
}

func TestSplitTaints_KeepsUnmarkedAndEditedParts(t *testing.T) {
	combined, err := nodeconfig.AddTaints(script, taints)
	assert.NoError(t, err)
	for _, document := range []string{
		"", "#!/bin/sh", script,
		strings.Replace(combined, "X-Drover-Part: taints\n", "", 1),
		strings.Replace(combined, "X-Drover-Part:", "X-Other: 1\nX-Drover-Part:", 1),
		strings.Replace(combined, `"flags":[`, `"flags":["--v=4",`, 1),
	} {
		userData, actual := nodeconfig.SplitTaints(document)
		assert.Equal(t, document, userData)
		assert.Equal(t, nil, actual)
	}
}

func TestInsertParts_RejectsBoundaryInBody(t *testing.T) {
	_, err := nodeconfig.InsertParts(script, nodeconfig.Part{ContentType: "text/plain", Body: "a\n--B\n"})
	assert.ErrorContains(t, err, "use another boundary")
}

func TestRenderUserData_BottlerocketOutputIsStable(t *testing.T) {
	rendered, err := node.RenderUserData(nodeconfig.Bottlerocket, "")
	assert.NoError(t, err)
	assert.Equal(t, "# drover user_data: \n"+`[settings]
[settings.kubernetes]
api-server = "https://shop.example.com"
cluster-certificate = "Y2E="
cluster-dns-ip = "172.20.0.10"
cluster-name = "shop"
[settings.kubernetes.node-labels]
"example.com/tier" = "web"
[settings.kubernetes.node-taints]
"example.com/gpu" = [":NoExecute"]
team = ["a:NoExecute", "a:NoSchedule"]
`, rendered)
}

func TestRenderUserData_BottlerocketMergesAndRoundTrips(t *testing.T) {
	const userData = "# comment\r\nsettings.motd = '''\n\"é\"\n[settings.kubernetes]\\'''\n[settings.kubernetes]\nmax-pods   = 58"
	withIPv6 := node
	withIPv6.Cluster.ServiceCIDR, withIPv6.Cluster.Name = "fd00:1::/108", "a\"\n[b]"
	rendered, err := withIPv6.RenderUserData(nodeconfig.Bottlerocket, userData)
	assert.NoError(t, err)

	var document struct {
		Settings struct {
			MOTD       string
			Kubernetes map[string]any
		}
	}
	assert.NoError(t, toml.Unmarshal([]byte(rendered), &document))
	kubernetes := document.Settings.Kubernetes
	assert.Equal(t, []any{"\"é\"\n[settings.kubernetes]\\", int64(58), "fd00:1::a", withIPv6.Cluster.Name},
		[]any{document.Settings.MOTD, kubernetes["max-pods"], kubernetes["cluster-dns-ip"], kubernetes["cluster-name"]})

	actualUserData, actualTaints, err := nodeconfig.SplitUserData(nodeconfig.Bottlerocket, rendered)
	assert.NoError(t, err)
	assert.Equal(t, userData, actualUserData)
	assert.Equal(t, taints, actualTaints)
}

func TestRenderUserData_BottlerocketKeepsConfiguredDNSAndTaints(t *testing.T) {
	const userData = "[settings.kubernetes]\ncluster-dns-ip = '172.20.0.53'\nnode-taints = {a = ['b:NoSchedule']}"
	rendered, err := nodeconfig.Node{Cluster: cluster}.RenderUserData(nodeconfig.Bottlerocket, userData)
	assert.NoError(t, err)
	assert.Contains(t, rendered, `cluster-dns-ip = "172.20.0.53"`, "b:NoSchedule")
	_, actualTaints, err := nodeconfig.SplitUserData(nodeconfig.Bottlerocket, rendered)
	assert.NoError(t, err)
	assert.Equal(t, nil, actualTaints)
}

func TestRenderUserData_ErrorsOmitUserData(t *testing.T) {
	for _, c := range []struct {
		family             nodeconfig.Family
		userData, expected string
	}{
		{nodeconfig.AL2023, "echo s3cret", "MIME multipart"},
		{nodeconfig.Bottlerocket, "a = 1\nb = s3cret", "line 2"},
		{nodeconfig.Bottlerocket, "settings = 's3cret'", "expected a table"},
		{nodeconfig.Bottlerocket, "settings.kubernetes.api-server = 's3cret'", "settings.kubernetes.api-server"},
		{nodeconfig.Bottlerocket, "settings.kubernetes.node-taints.s3cret = []", "settings.kubernetes.node-taints"},
	} {
		_, err := node.RenderUserData(c.family, c.userData)
		assert.ErrorContains(t, err, c.expected)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestSplitUserData_RejectsOtherUserData(t *testing.T) {
	for family, userData := range map[nodeconfig.Family]string{nodeconfig.AL2023: script, nodeconfig.Bottlerocket: "[settings]\n"} {
		_, _, err := nodeconfig.SplitUserData(family, userData)
		assert.ErrorContains(t, err, "lacks a part")
	}
}
