package nodepool_test

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/nodepool"
)

const spotPool = `"request_spot_instances": true, "spot_instance_types": ["m5.large", "m6i.large"], "spot_price": "0.1"`

// edits has an edit of every field. + stands for a new template version.
var edits = []struct{ before, edit, expected string }{
	{``, `"min_size": 1`, "update min_size"},
	{``, `"max_size": 9`, "update max_size"},
	{`"max_size": 9`, `"desired_size": 3`, "update desired_size"},
	{``, `"instance_type": "m5.large"`, "roll instance_type +"},
	{``, spotPool, "roll instance_type, roll request_spot_instances, roll spot_instance_types, roll spot_price +"},
	{spotPool, `"request_spot_instances": false`, "roll instance_type, roll request_spot_instances, roll spot_instance_types, roll spot_price +"},
	{spotPool, `"spot_price": "0.2"`, "roll spot_price +"},
	{spotPool, `"spot_price": ""`, "roll spot_price +"},
	{spotPool, `"spot_instance_types": ["m5.large", "m7i.large"]`, "roll spot_instance_types +"},
	{spotPool, `"spot_price": "0.100", "spot_instance_types": ["m6i.large", "m5.large"]`, ""},
	{`"version": "1.32"`, `"version": "1.33"`, "roll version, roll image +"},
	{`"version": "1.32"`, ``, ""},
	{``, `"arm": true, "instance_type": "m7g.large"`, "roll instance_type, roll arm, roll image +"},
	{``, `"gpu": true`, "roll gpu, roll image +"},
	{``, `"image_id": "ami-1", "root_device": "/dev/sda1"`, "roll image_id, roll root_device +"},
	{`"image_id": "ami-1"`, `"image_id": "ami-2", "root_device": ""`, "roll image_id +"},
	{`"image_id": "ami-1", "version": "1.30"`, `"image_id": ""`, "roll version, roll image_id, roll root_device, roll image +"},
	{`"image_id": "ami-1"`, `"image_id": ""`, "roll version, roll image_id, roll root_device, roll image +"},
	{`"image_id": "ami-1"`, `"gpu": true`, "update gpu"},
	{``, `"disk_size": 30`, "roll disk_size +"},
	{`"volume_iops": 4000`, `"volume_type": "gp2"`, "roll volume_type, roll volume_iops +"},
	{``, `"volume_iops": 4000`, "roll volume_iops +"},
	{``, `"volume_kms_key": "alias/k"`, "roll volume_kms_key +"},
	{`"volume_kms_key": "alias/k"`, `"volume_encrypted": false`, "roll volume_encrypted, roll volume_kms_key +"},
	{``, `"node_role": "arn:aws:iam::111122223333:role/other"`, "roll node_role +"},
	{``, `"subnets": ["subnet-a"]`, "roll subnets"},
	{``, `"subnets": ["subnet-b", "subnet-a"]`, ""},
	{``, `"security_groups": ["sg-1"]`, "roll security_groups +"},
	{``, `"security_groups": ["sg-cluster"]`, "update security_groups"},
	{``, `"ec2_ssh_key": "ops"`, "roll ec2_ssh_key +"},
	{``, `"imds_v1": true`, "roll imds_v1 +"},
	{``, userDataMember(script), "roll user_data +"},
	{userDataMember(script), userDataMember(""), "roll user_data +"},
	{userDataMember(script) + `, "labels": {"a": "b"}, "disk_size": 50`, ``, ""},
	{`"labels": {"a": "b"}`, `"labels": {}`, "roll labels +"},
	{``, `"taints": [{"key": "a", "effect": "NoSchedule"}]`, "roll taints +"},
	{``, `"tags": {"a": "b"}`, "update tags"},
	{``, `"resource_tags": {"a": "b"}`, "roll resource_tags +"},
	{``, `"max_surge": 1`, "update max_surge"},
	{`"max_surge": 1`, ``, ""},
	{``, `"drain_timeout": 900`, "update drain_timeout"},
	{``, `"drain_timeout": 0`, "roll drain_timeout +"},
	{`"drain_timeout": 0`, ``, ""},
	{`"drain_timeout": 0`, `"drain_timeout": 30`, "roll drain_timeout +"},
	{`"taints": [{"key": "a", "effect": "NoSchedule"}]`, `"instance_type": "T3.Medium", "volume_type": "GP3", "taints": [{"key": "a", "effect": "noschedule"}]`, ""},
	{``, `"max_batch_size": 5`, "update max_batch_size"},
	{``, `"recreate_on_change": true`, "update recreate_on_change"},
}

var clusterEdits = map[string]func(*nodepool.Cluster){
	"cluster_endpoint":       func(c *nodepool.Cluster) { c.Endpoint = "https://new.example.com" },
	"cluster_ca":             func(c *nodepool.Cluster) { c.CA = "bmV3" },
	"service_cidr":           func(c *nodepool.Cluster) { c.ServiceCIDR = "fd00::/108" },
	"cluster_security_group": func(c *nodepool.Cluster) { c.SecurityGroup = "sg-new" },
}

// formatChanges omits a roll's temporary maximum size, which TestNewPlan_RollLimits covers.
func formatChanges(p nodepool.Plan) string {
	changes := slices.DeleteFunc(listChanges(p), func(change string) bool { return p.ExceedsMaxSize && change == "update temporary_max_size" })
	return strings.Replace(strings.Join(changes, ", "), ", roll launch_template.version", " +", 1)
}

func TestNewPlan_ClassifiesEdits(t *testing.T) {
	for _, test := range edits {
		t.Run(fmt.Sprintf("%.40s to %.40s", test.before, test.edit), func(t *testing.T) {
			live := createLivePool(t, newPool(t, test.before))
			result := mustPlan(t, newRequest(newPool(t, test.edit), live))
			assert.Equal(t, test.expected, formatChanges(result))
			assert.Equal(t, test.expected == "", result.Stack == nil)
			if result.Stack != nil {
				after := applyPlan(t, newRequest(newPool(t, test.edit), live))
				assert.Equal(t, strings.HasSuffix(test.expected, "+"), after.TemplateVersion != live.TemplateVersion)
				assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(newPool(t, test.edit), after))))
			}
		})
	}
	for name, edit := range clusterEdits {
		req := newRequest(newPool(t), createLivePool(t, newPool(t)))
		edit(&req.Cluster)
		assert.Equal(t, "roll "+name+" +", formatChanges(mustPlan(t, req)))
	}
}

func TestEdits_CoverEveryField(t *testing.T) {
	for _, field := range specfield.All[nodepool.Pool]() {
		covered := field.Required || clusterEdits[field.Name] != nil
		for _, test := range edits {
			covered = covered || strings.Contains(test.edit, `"`+field.Name+`"`) && strings.Contains(test.expected, field.Name)
		}
		if !covered {
			t.Errorf("no test edits %s", field.Name)
		}
	}
}

func formatRollLimits(parameters []nodepool.Parameter) string {
	values := parameterValues(parameters)
	return values["MinInstancesInService"] + " in service, temporary maximum " + cmp.Or(values["RollMaxSize"], "0")
}

func TestNewPlan_RollLimits(t *testing.T) {
	const oneNode = `"min_size": 1, "max_size": 1`
	for name, test := range map[string]struct {
		before, edit          string
		size                  int32
		inService, maxForRoll int
	}{
		"one node":                 {oneNode, ``, 1, 1, 2},
		"one spot node":            {oneNode + ", " + spotPool, ``, 1, 1, 2},
		"at max_size, in batches":  {`"max_size": 6, "max_batch_size": 3`, ``, 6, 6, 9},
		"batch above the size":     {`"max_batch_size": 50`, ``, 2, 2, 4},
		"scaled by an autoscaler":  {`"max_size": 9`, ``, 7, 7, 0},
		"empty":                    {`"min_size": 0`, ``, 0, 0, 0},
		"max_surge is inherited":   {`"max_size": 9, "max_surge": 6`, ``, 7, 6, 0},
		"max_surge is set to 0":    {`"max_size": 9, "max_surge": 6`, `"max_surge": 0`, 7, 0, 0},
		"max_surge is reset":       {`"max_size": 9, "max_surge": 6`, `"max_surge": -1`, 7, 7, 0},
		"max_surge above max_size": {`"max_size": 5`, `"max_surge": 9`, 5, 4, 0},
	} {
		t.Run(name, func(t *testing.T) {
			live := createLivePool(t, newPool(t, test.before))
			live.Size = test.size
			result := mustPlan(t, newRequest(newPool(t, `"labels": {"a": "b"}`, test.edit), live))
			expected := fmt.Sprintf("%d in service, temporary maximum %d", test.inService, test.maxForRoll)
			assert.Equal(t, expected, formatRollLimits(result.Stack.Parameters))
			assert.Equal(t, expected, formatRollLimits(result.Before.Parameters), "limits of a rollback")
			assert.Equal(t, test.maxForRoll > 0, result.ExceedsMaxSize)
			assert.Equal(t, test.maxForRoll > 0, slices.Contains(listChanges(result), "update temporary_max_size"))
		})
	}
}

func TestNewPlan_RestoresMaxSizeAfterRoll(t *testing.T) {
	req := newRequest(newPool(t, `"disk_size": 30`), createLivePool(t, newPool(t)))
	req.Live = applyStack(t, mustPlan(t, req).Stack, req.Live)
	result := mustPlan(t, req)
	assert.Equal(t, `[{"path":"temporary_max_size","action":"update","from":3,"to":2}]`, encodeJSON(t, result.Changes))
	assert.Equal(t, "1 in service, temporary maximum 0", formatRollLimits(result.Stack.Parameters))
}

func TestNewPlan_SizeAfterAutoscaling(t *testing.T) {
	const sizes = `"min_size": 0, "desired_size": 2, "max_size": 9`
	for name, test := range map[string]struct{ before, edit, capacity, signals, warning string }{
		"unset":                {``, `"disk_size": 30`, "", "7", ""},
		"unchanged":            {``, `"disk_size": 30, "desired_size": 2`, "", "7", "warning no-effect desired_size"},
		"edited":               {``, `"desired_size": 3`, "3", "3", ""},
		"to zero":              {``, `"desired_size": 0`, "0", "0", ""},
		"lower bound":          {``, `"min_size": 8`, "8", "8", ""},
		"along with a bound":   {``, `"min_size": 3, "desired_size": 3`, "", "7", "warning no-effect desired_size"},
		"upper bound":          {``, `"max_size": 1`, "1", "1", ""},
		"a new group":          {`"recreate_on_change": true`, `"disk_size": 30`, "7", "7", ""},
		"switched to recreate": {``, `"recreate_on_change": true, "disk_size": 30`, "7", "7", ""},
	} {
		t.Run(name, func(t *testing.T) {
			live := createLivePool(t, newPool(t, sizes, test.before))
			live.Size = 7
			assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(newPool(t, sizes), live))))
			result, diags := nodepool.NewPlan(newRequest(newPool(t, test.edit), live))
			assert.Equal(t, test.warning, strings.Join(listDiagnostics(diags), ""))
			values := parameterValues(result.Stack.Parameters)
			assert.Equal(t, []string{test.capacity, test.signals}, []string{values["DesiredCapacity"], values["SignalCount"]})
		})
	}
}

func TestNewPlan_Checkpoint(t *testing.T) {
	const roll, inPlace = `"disk_size": 30`, `"tags": {"a": "b"}`
	before := func(live *nodepool.Live, size int32, edit string) string {
		live.Size = size
		checkpoint := mustPlan(t, newRequest(newPool(t, edit), live)).Before
		if checkpoint == nil {
			return "nothing"
		}
		values := parameterValues(checkpoint.Parameters)
		assert.Equal(t, live.Template, checkpoint.Template)
		assert.Equal(t, len(live.Parameters), len(values))
		return fmt.Sprintf("size %q, version %s, disk %s", values["DesiredCapacity"], values["KeptTemplateVersion"], values["DiskSize"])
	}
	rolling, recreating := createLivePool(t, newPool(t, `"max_size": 9`)), createLivePool(t, newPool(t, `"max_size": 9, "recreate_on_change": true`))
	assert.Equal(t, "nothing", before(rolling, 2, inPlace))
	assert.Equal(t, `size "", version 1, disk previous`, before(rolling, 2, roll))
	assert.Equal(t, `size "", version 1, disk previous`, before(rolling, 7, inPlace))
	assert.Equal(t, `size "2", version 1, disk previous`, before(recreating, 2, roll))
	assert.Equal(t, `size "7", version 1, disk previous`, before(recreating, 7, inPlace))
	updated := applyStack(t, mustPlan(t, newRequest(newPool(t, inPlace), rolling)).Stack, rolling)
	assert.Equal(t, "nothing", before(updated, 7, roll))
	assert.Equal(t, `size "", version 1, disk previous`, before(updated, 5, roll))
}

func TestNewPlan_VersionSkewDoesNotBlockScaling(t *testing.T) {
	req := newRequest(newPool(t, `"max_size": 9`), createLivePool(t, newPool(t, `"version": "1.30"`)))
	req.Cluster.Version = "1.34"
	result, diags := nodepool.NewPlan(req)
	assert.Equal(t, []string{"warning version-skew version"}, listDiagnostics(diags))
	assert.Equal(t, "update max_size", formatChanges(result))
}

func TestNewPlan_StackWithOlderTemplate(t *testing.T) {
	live := withParameters(createLivePool(t, newPool(t, `"disk_size": 50`)), func(parameters map[string]string) {
		delete(parameters, "MaxBatchSize")
		delete(parameters, "VolumeKmsKey")
	})
	result := mustPlan(t, newRequest(newPool(t), live))
	assert.Equal(t, "update volume_kms_key, update max_batch_size", formatChanges(result))
	values := parameterValues(result.Stack.Parameters)
	assert.Equal(t, []string{"1", "", "previous", "1"}, []string{values["MaxBatchSize"], values["VolumeKmsKey"], values["DiskSize"], values["KeptTemplateVersion"]})
	assert.Equal(t, "", formatChanges(mustPlan(t, newRequest(newPool(t), applyStack(t, result.Stack, live)))))

	live = createLivePool(t, newPool(t))
	live.Template = strings.Replace(live.Template, `"HttpPutResponseHopLimit":2`, `"HttpPutResponseHopLimit":1`, 1)
	assert.Equal(t, "roll launch_template.data.MetadataOptions.HttpPutResponseHopLimit +", formatChanges(mustPlan(t, newRequest(newPool(t), live))))
}

func TestNewPlan_ChangedBootstrapIsRedacted(t *testing.T) {
	live := withParameters(createLivePool(t, newPool(t, userDataMember(script))), func(parameters map[string]string) {
		userData, _ := base64.StdEncoding.DecodeString(parameters["UserData1"] + parameters["UserData2"])
		parameters["UserData2"] = ""
		parameters["UserData1"] = base64.StdEncoding.EncodeToString(bytes.Replace(userData, []byte("sleep 5"), []byte("sleep 6"), 1))
	})
	result := mustPlan(t, newRequest(newPool(t), live))
	assert.Equal(t, "roll launch_template.data.UserData +", formatChanges(result))
	for _, secret := range []string{"hunter2", live.Parameters["UserData1"][:40]} {
		assert.Equal(t, false, strings.Contains(encodeJSON(t, result.Plan), secret))
	}
}

func TestNewPlan_RejectsForeignAndCorruptStacks(t *testing.T) {
	for expected, edit := range map[string]func(map[string]string){
		"error foreign-stack name":    func(p map[string]string) { clear(p) },
		"error foreign-stack name ":   func(p map[string]string) { p["PoolName"] = "other" },
		"error newer-format name":     func(p map[string]string) { p["DroverFormat"] = fmt.Sprint(nodepool.Format + 1) },
		"error stack-state labels":    func(p map[string]string) { p["Labels"] = "a=b" },
		"error stack-state user_data": func(p map[string]string) { p["UserData1"] = "aHVudGVyMg==" },
	} {
		result, diags := nodepool.NewPlan(newRequest(newPool(t, `"max_size": 9`), withParameters(createLivePool(t, newPool(t)), edit)))
		assert.Equal(t, []string{strings.TrimSpace(expected)}, listDiagnostics(diags))
		assert.Equal(t, true, result.Stack == nil)
	}
}
