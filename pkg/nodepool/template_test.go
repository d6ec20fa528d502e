package nodepool_test

import (
	"io"
	"mime"
	"mime/multipart"
	"net/mail"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
)

const (
	data  = "Resources.LaunchTemplate.Properties.LaunchTemplateData."
	group = "Resources.Group."
)

func TestTemplate(t *testing.T) {
	const version = `{"Fn::If":["MakesVersion",{"Fn::GetAtt":["LaunchTemplate","LatestVersionNumber"]},{"Ref":"KeptTemplateVersion"}]}`
	for name, test := range map[string]struct {
		members              string
		template, parameters map[string]string
	}{
		"defaults": {``, map[string]string{
			data + "MetadataOptions":                                              `{"HttpEndpoint":"enabled","HttpPutResponseHopLimit":2,"HttpTokens":"required"}`,
			data + "SecurityGroupIds":                                             `["sg-cluster"]`,
			group + "Properties.CapacityRebalance":                                `null`,
			group + "Properties.LifecycleHookSpecificationList":                   `[{"DefaultResult":"CONTINUE","HeartbeatTimeout":{"Ref":"DrainTimeout"},"LifecycleHookName":"drover-drain","LifecycleTransition":"autoscaling:EC2_INSTANCE_TERMINATING"}]`,
			data + "KeyName":                                                      `null`,
			group + "Properties.LaunchTemplate.Version":                           version,
			group + "CreationPolicy.ResourceSignal":                               `{"Count":{"Ref":"SignalCount"},"Timeout":"PT15M"}`,
			group + "UpdatePolicy.AutoScalingRollingUpdate.MinInstancesInService": `{"Ref":"MinInstancesInService"}`,
			group + "UpdatePolicy.AutoScalingRollingUpdate.WaitOnResourceSignals": `true`,
			group + "UpdatePolicy.AutoScalingReplacingUpdate":                     `null`,
			group + "Metadata.Drover.KeptTemplateVersion":                         `{"Ref":"KeptTemplateVersion"}`,
			group + "Metadata.Drover.UserData1":                                   `null`,
			"Outputs.AutoScalingGroup.Value":                                      `{"Ref":"Group"}`,
		}, map[string]string{
			"DroverFormat": "2", "DrainTimeout": "300", "VolumeType": "gp3", "VolumeEncrypted": "true", "DiskSize": "20", "InstanceType": "t3.medium",
			"ImageId": "ami-1.33-amazon-linux-2023-x86_64-standard", "Subnets": "subnet-a,subnet-b", "DesiredCapacity": "2", "SignalCount": "2",
		}},
		"initially empty": {`"min_size": 0, "desired_size": 0`, nil, map[string]string{"DesiredCapacity": "0", "SignalCount": "0"}},
		"ARM with a GPU":  {`"arm": true, "gpu": true, "instance_type": "g5g.xlarge"`, nil, map[string]string{"ImageId": "ami-1.33-amazon-linux-2023-arm64-nvidia"}},
		"custom AMI":      {`"image_id": "ami-123"`, nil, map[string]string{"ImageId": "ami-123", "KubernetesVersion": ""}},
		"less restricted": {`"imds_v1": true, "security_groups": ["sg-b", "sg-cluster"], "ec2_ssh_key": "ops"`, map[string]string{
			data + "MetadataOptions.HttpTokens": `"optional"`,
			data + "SecurityGroupIds":           `["sg-b","sg-cluster"]`,
			data + "KeyName":                    `{"Ref":"KeyName"}`,
		}, nil},
		"recreate": {`"recreate_on_change": true`, map[string]string{
			group + "UpdatePolicy.AutoScalingReplacingUpdate": `{"WillReplace":true}`,
			group + "UpdatePolicy.AutoScalingRollingUpdate":   `null`,
		}, nil},
		"spot": {`"request_spot_instances": true, "spot_instance_types": ["m6i.large", "m5.large", "m6i.large"], "spot_price": "0.050"`, map[string]string{
			group + "Properties.LaunchTemplate":    `null`,
			group + "Properties.CapacityRebalance": `true`,
			group + "Properties.MixedInstancesPolicy.LaunchTemplate.LaunchTemplateSpecification.Version":        version,
			group + "Properties.MixedInstancesPolicy.LaunchTemplate.Overrides":                                  `[{"InstanceType":"m6i.large"},{"InstanceType":"m5.large"}]`,
			group + "Properties.MixedInstancesPolicy.InstancesDistribution.SpotMaxPrice":                        `{"Ref":"SpotPrice"}`,
			group + "Properties.MixedInstancesPolicy.InstancesDistribution.OnDemandPercentageAboveBaseCapacity": `0`,
		}, map[string]string{"SpotPrice": "0.05"}},
	} {
		t.Run(name, func(t *testing.T) {
			stack := mustPlan(t, newRequest(newPool(t, test.members), nil)).Stack
			for path, expected := range test.template {
				assert.Equal(t, path+" "+expected, path+" "+getTemplateJSON(t, stack, path))
			}
			for key, expected := range test.parameters {
				assert.Equal(t, key+" "+expected, key+" "+parameterValues(stack.Parameters)[key])
			}
			for _, word := range []string{"$Latest", "$Default", "Ingress", "Fn::Sub"} {
				assert.Equal(t, false, strings.Contains(string(stack.Template), word))
			}
		})
	}
}

func TestAutoscalerTags(t *testing.T) {
	stack := mustPlan(t, newRequest(newPool(t, `"labels": {"team": "a"}, "tags": {"cost": "${AWS::AccountId} é"}`,
		`"taints": [{"key": "gpu", "value": "a", "effect": "PreferNoSchedule"}, {"key": "gpu", "value": "b", "effect": "NoSchedule"}]`), nil)).Stack
	tags := strings.NewReplacer(`{"Key":`, "", `,"PropagateAtLaunch":false,"Value"`, "", `"},`, "\n", `"`, "").Replace(getTemplateJSON(t, stack, group+"Properties.Tags"))
	assert.Equal(t, `[Name:shop-web
cost:${AWS::AccountId} é
k8s.io/cluster-autoscaler/enabled:true
k8s.io/cluster-autoscaler/node-template/label/team:a
k8s.io/cluster-autoscaler/node-template/taint/gpu:b:NoSchedule
k8s.io/cluster-autoscaler/shop:owned
kubernetes.io/cluster/shop:owned}]`, tags)

}

// parseParts parses user data as nodeadm does.
func parseParts(t assert.T, document string) (types, bodies []string) {
	t.Helper()
	message, err := mail.ReadMessage(strings.NewReader(document))
	if err != nil {
		t.Fatalf("%v", err)
	}
	_, params, _ := mime.ParseMediaType(message.Header.Get("Content-Type"))
	reader := multipart.NewReader(message.Body, params["boundary"])
	for {
		part, err := reader.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a truncated document
			return types, bodies
		}
		if err != nil {
			t.Fatalf("%v", err)
		}
		body, err := io.ReadAll(part)
		if err != nil {
			t.Fatalf("%v", err)
		}
		kind, _, _ := strings.Cut(part.Header.Get("Content-Type"), ";")
		types, bodies = append(types, kind), append(bodies, string(body))
	}
}

func TestBootDocument(t *testing.T) {
	const userParts = "#!/bin/sh\necho ${HOME} {{resolve:ssm:x}} é\n--drover--\n# End of drover's bootstrap.\n"
	document := "MIME-Version: 1.0\nContent-Type: multipart/mixed;\n boundary=\"//\"\n\npreamble\n--// \nContent-Type: text/x-shellscript\n\n" + userParts + "\n--//--"
	for _, newline := range []string{"\n", "\r\n"} {
		p := newPool(t, userDataMember(strings.ReplaceAll(document, "\n", newline)), `"labels": {"b": "2", "a": "1"}, "taints": [{"key": "spot", "effect": "NO_SCHEDULE"}]`)
		result := mustPlan(t, newRequest(p, nil))
		types, bodies := parseParts(t, decodeUserData(t, result.Stack))
		assert.Equal(t, []string{"application/node.eks.aws", "text/x-shellscript", "text/x-shellscript"}, types)
		assert.Equal(t, `{"apiVersion":"node.eks.aws/v1alpha1","kind":"NodeConfig","spec":{"cluster":{"apiServerEndpoint":"https://shop.example.com",`+
			`"certificateAuthority":"Y2VydGlmaWNhdGU=","cidr":"10.100.0.0/16","name":"shop"},`+
			`"kubelet":{"flags":["--node-labels=a=1,b=2","--register-with-taints=spot=:NoSchedule"]}}}`, bodies[0])

		assert.Equal(t, true, strings.Contains(bodies[1], " --region eu-west-1 --stack "+result.Stack.Name+" --resource Group\n"))
		assert.Equal(t, strings.ReplaceAll(userParts, "\n", newline), bodies[2])
		assert.Equal(t, false, strings.Contains(encodeJSON(t, result), "resolve:"))
		assert.Equal(t, false, strings.Contains(encodeJSON(t, result.Plan), "HOME"))
	}
}
