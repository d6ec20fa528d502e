package awsrules

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	nodeConfigType         = "application/node.eks.aws"
	nodeConfigAPIVersion   = "node.eks.aws/v1alpha1"
	nodeadmDropInDirectory = "/etc/eks/nodeadm.d"
	gzipMagic              = "\x1f\x8b"
)

var (
	bareNodeConfigPattern = regexp.MustCompile(`(?m)^(apiVersion: *["']?node\.eks\.aws/|kind: *["']?NodeConfig)`)
	nodeLabelsFlagPattern = regexp.MustCompile(`--node-labels(?:=|\s+)(\S+)`)

	requiredClusterFields = []string{"name", "apiServerEndpoint", "certificateAuthority", "cidr"}
	// nodeConfigKeys is the keys of the mappings in which a misspelled key loses a setting.
	nodeConfigKeys = []struct{ path, keys []string }{
		{nil, []string{"apiVersion", "kind", "metadata", "spec"}},
		{[]string{"spec"}, []string{"cluster", "containerd", "featureGates", "instance", "kubelet"}},
		{[]string{"spec", "kubelet"}, []string{"config", "flags", "maxPodsExpression"}},
	}
)

// nodeConfigFields is the types of nodeadm's API, with each parent before its children.
var nodeConfigFields = []struct {
	path, expected string
	isValid        func(*yaml.Node) bool
}{
	{"spec", "a mapping", isMapping},
	{"spec.cluster", "a mapping", isMapping},
	{"spec.cluster.name", "a string", isString},
	{"spec.cluster.apiServerEndpoint", "a string", isString},
	{"spec.cluster.certificateAuthority", "a base64 string", isBase64},
	{"spec.cluster.cidr", "a string", isString},
	{"spec.containerd", "a mapping", isMapping},
	{"spec.containerd.config", "a string of TOML", isString},
	{"spec.containerd.baseRuntimeSpec", "a mapping", isMapping},
	{"spec.featureGates", "a mapping", isMapping},
	{"spec.instance", "a mapping", isMapping},
	{"spec.instance.localStorage", "a mapping", isMapping},
	{"spec.kubelet", "a mapping", isMapping},
	{"spec.kubelet.config", "a mapping", isMapping},
	{"spec.kubelet.flags", "a list of strings", isStringList},
}

func isNull(node *yaml.Node) bool { return node.ShortTag() == "!!null" }

func isMapping(node *yaml.Node) bool { return node.Kind == yaml.MappingNode }

// isString accepts any scalar, because YAML versions differ in which plain scalars are strings.
func isString(node *yaml.Node) bool { return findNode(node).Kind == yaml.ScalarNode }

func isStringList(node *yaml.Node) bool {
	return node.Kind == yaml.SequenceNode && !slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return !isString(item) })
}

func isBase64(node *yaml.Node) bool {
	_, err := base64.StdEncoding.DecodeString(node.Value)
	return isString(node) && err == nil
}

// checkNodeConfigs checks each NodeConfig, and then the result of merging them as nodeadm does.
func (u UserData) checkNodeConfigs(parts []mimePart) (vs Violations) {
	var configs []*yaml.Node
	for _, part := range parts {
		text := part.body
		if decoded, err := base64.StdEncoding.DecodeString(text); err == nil {
			text = string(decoded)
		} else if part.isEncoded {
			continue
		}
		if strings.HasPrefix(text, gzipMagic) {
			continue
		}
		config, partViolations := parseNodeConfig(text, part.number)
		vs.add(partViolations)
		if config != nil {
			configs = append(configs, config)
		}
	}
	vs.add(u.checkKubeletFlags(configs))
	if u.IsOnlyBootstrap && len(configs) > 0 && len(configs) == len(parts) {
		vs.add(u.checkClusterFields(configs))
	}
	return vs
}

// parseNodeConfig returns a nil node if nodeadm cannot decode text, which fails the whole document.
func parseNodeConfig(text string, partNumber int) (config *yaml.Node, vs Violations) {
	var document yaml.Node
	// The parser's error may quote the user data.
	if yaml.Unmarshal([]byte(text), &document) != nil || len(document.Content) == 0 {
		return nil, errorf(codeUserData, "expected a NodeConfig in YAML or JSON in part %d of the user data, got a syntax error or no content", partNumber)
	}
	config = document.Content[0]
	if findNode(config, "apiVersion").Value != nodeConfigAPIVersion || findNode(config, "kind").Value != "NodeConfig" {
		return nil, errorf(codeUserData, "expected apiVersion: %s and kind: NodeConfig in part %d of the user data: nodeadm rejects the whole document otherwise", nodeConfigAPIVersion, partNumber)
	}
	for _, field := range nodeConfigFields {
		if node := findNode(config, strings.Split(field.path, ".")...); !isNull(node) && !field.isValid(node) {
			return nil, errorf(codeUserData, "expected %s as %s in part %d of the user data: nodeadm rejects the whole document otherwise", field.expected, field.path, partNumber)
		}
	}
	for _, mapping := range nodeConfigKeys {
		node := findNode(config, mapping.path...)
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			if key := node.Content[i]; !slices.Contains(mapping.keys, key.Value) {
				vs.add(warnf(codeUserData, "nodeadm may ignore the key on line %d of part %d of the user data: expected one of %v", key.Line, partNumber, mapping.keys))
			}
		}
	}
	return config, vs
}

// findNode returns the node at a path of mapping keys, or an empty node.
func findNode(node *yaml.Node, path ...string) *yaml.Node {
	if node.Alias != nil {
		node = node.Alias
	}
	if len(path) == 0 {
		return node
	}
	for i := len(node.Content) - 2; node.Kind == yaml.MappingNode && i >= 0; i -= 2 {
		if node.Content[i].Value == path[0] {
			return findNode(node.Content[i+1], path[1:]...)
		}
	}
	return &yaml.Node{}
}

func (u UserData) checkClusterFields(configs []*yaml.Node) Violations {
	missing := slices.DeleteFunc(slices.Clone(requiredClusterFields), func(field string) bool {
		return slices.ContainsFunc(configs, func(config *yaml.Node) bool { return findNode(config, "spec", "cluster", field).Value != "" })
	})
	if len(missing) == 0 {
		return nil
	}
	vs := errorf(codeUserData, "expected %s in spec.cluster of the NodeConfig, got none: EKS adds no bootstrap to a custom AMI", strings.Join(missing, ", "))
	// A script may supply the fields at boot.
	if strings.Contains(u.Text, nodeadmDropInDirectory) || nodeadmInitPattern.MatchString(u.Text) {
		return vs.AsWarnings()
	}
	return vs
}

// checkKubeletFlags checks the flags of all configs, which nodeadm concatenates.
func (u UserData) checkKubeletFlags(configs []*yaml.Node) (vs Violations) {
	taintFlagCount, hasForbiddenLabel := 0, false
	for _, config := range configs {
		// nodeadm joins the flags with spaces, so a value may also be the next item.
		var flags []string
		for _, flag := range findNode(config, "spec", "kubelet", "flags").Content {
			flags = append(flags, flag.Value)
		}
		commandLine := strings.Join(flags, " ")
		taintFlagCount += strings.Count(commandLine, "--register-with-taints")
		for _, match := range nodeLabelsFlagPattern.FindAllStringSubmatch(commandLine, -1) {
			for label := range strings.SplitSeq(strings.Trim(match[1], `"'`), ",") {
				key, _, _ := strings.Cut(label, "=")
				hasForbiddenLabel = hasForbiddenLabel || isForbiddenByKubelet(key)
			}
		}
	}
	if u.HasTaints && taintFlagCount > 0 {
		vs.add(errorf(codeConflict, "expected no --register-with-taints in the user data when taints is set, got %d: the kubelet keeps only the last flag, so list every taint in taints", taintFlagCount))
	} else if taintFlagCount > 1 {
		vs.add(errorf(codeUserData, "expected at most one --register-with-taints in the user data, got %d: the kubelet keeps only the last flag, so separate the taints with commas", taintFlagCount))
	}
	if hasForbiddenLabel {
		vs.add(errorf(codeReserved, "the kubelet does not start with a label in --node-labels of the user data: %s", expectedLabelPrefix))
	}
	return vs
}
