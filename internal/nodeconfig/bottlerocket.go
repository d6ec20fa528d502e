package nodeconfig

import (
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// originalPrefix starts the first line, a comment with the user's TOML in base64. TOML documents
// cannot be concatenated, and merging them loses comments and formatting.
const originalPrefix = "# drover user_data: "

const taintsSetting = "node-taints"

type table = map[string]any

func (n Node) renderBottlerocket(userData string) (string, error) {
	document, kubernetes, err := parseBottlerocket(userData)
	if err != nil {
		return "", err
	}
	generated, err := n.buildKubernetesSettings()
	if err != nil {
		return "", err
	}
	for _, key := range slices.Sorted(maps.Keys(generated)) {
		if _, isSet := kubernetes[key]; !isSet {
			kubernetes[key] = generated[key]
		} else if key != "cluster-dns-ip" { // A node-local DNS cache needs another address.
			return "", fmt.Errorf("the user data sets settings.kubernetes.%s, which drover generates: remove it", key)
		}
	}
	var rendered strings.Builder
	rendered.WriteString(originalPrefix + base64.StdEncoding.EncodeToString([]byte(userData)) + "\n")
	encoder := toml.NewEncoder(&rendered)
	encoder.Indent = ""
	if encoder.Encode(document) != nil {
		return "", errors.New("the user data has a value that cannot be encoded as TOML")
	}
	return rendered.String(), nil
}

func (n Node) buildKubernetesSettings() (table, error) {
	serviceCIDR, err := netip.ParsePrefix(n.Cluster.ServiceCIDR)
	if err != nil {
		return nil, fmt.Errorf("expected a service CIDR block, got %q", n.Cluster.ServiceCIDR)
	}
	// EKS assigns the DNS service the address that ends in .10, or in :a.
	addressBytes := serviceCIDR.Masked().Addr().AsSlice()
	addressBytes[len(addressBytes)-1] = 10
	dnsAddress, _ := netip.AddrFromSlice(addressBytes)

	settings := table{"cluster-name": n.Cluster.Name, "api-server": n.Cluster.Endpoint, "cluster-certificate": n.Cluster.CA, "cluster-dns-ip": dnsAddress.String()}
	if len(n.Labels) > 0 {
		settings["node-labels"] = n.Labels
	}
	if len(n.Taints) > 0 {
		valuesByKey := map[string][]string{}
		for _, taint := range SortTaints(n.Taints) {
			valuesByKey[taint.Key] = append(valuesByKey[taint.Key], taint.formatValue())
		}
		settings[taintsSetting] = valuesByKey
	}
	return settings, nil
}

// CheckBottlerocketUserData returns an error unless userData is TOML that a bootstrap can be merged into.
func CheckBottlerocketUserData(userData string) error {
	_, _, err := parseBottlerocket(userData)
	return err
}

// parseBottlerocket returns a TOML document and its table settings.kubernetes, which it adds if missing.
func parseBottlerocket(text string) (document, kubernetes table, err error) {
	document = table{}
	if _, err := toml.Decode(text, &document); err != nil {
		// The parser's message can quote the user data.
		parseErr, _ := errors.AsType[toml.ParseError](err)
		return nil, nil, fmt.Errorf("expected TOML as Bottlerocket's user data, got a syntax error at line %d", parseErr.Position.Line)
	}
	kubernetes = document
	for _, key := range []string{"settings", "kubernetes"} {
		if kubernetes[key] == nil {
			kubernetes[key] = table{}
		}
		var isTable bool
		if kubernetes, isTable = kubernetes[key].(table); !isTable {
			return nil, nil, fmt.Errorf("expected a table for the key %s in the user data", key)
		}
	}
	return document, kubernetes, nil
}

func splitBottlerocket(rendered string) (userData string, taints []Taint, err error) {
	firstLine, _, _ := strings.Cut(rendered, "\n")
	encoded, hasPrefix := strings.CutPrefix(firstLine, originalPrefix)
	original, decodeErr := base64.StdEncoding.DecodeString(encoded)
	_, configured, originalErr := parseBottlerocket(string(original))
	_, merged, mergedErr := parseBottlerocket(rendered)
	if !hasPrefix || decodeErr != nil || originalErr != nil || mergedErr != nil {
		return "", nil, errMissingPart
	}
	if configured[taintsSetting] != nil {
		return string(original), nil, nil
	}
	valuesByKey, _ := merged[taintsSetting].(table)
	for key, values := range valuesByKey {
		list, _ := values.([]any)
		for _, value := range list {
			taints = append(taints, parseTaint(key, fmt.Sprint(value)))
		}
	}
	return string(original), SortTaints(taints), nil
}
