package nodepool

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/drover/drover/pkg/eksconfig"
)

// Flatten returns the pool stored in a stack's parameters. A field that the stack's format lacks is
// unset. It does not validate.
func Flatten(parameters map[string]string) (Pool, eksconfig.Diagnostics) {
	diags := checkFormat(parameters)
	if diags.HasErrors() {
		return Pool{}, diags
	}
	var p Pool
	for _, f := range fields {
		if text, ok := parameters[f.parameter]; ok && f.decodeParameter(&p, text) != nil {
			diags.Errorf(CodeStackState, eksconfig.At(f.Name), "cannot decode stack parameter %s, which was changed outside drover: restore its previous value", f.parameter)
		}
	}
	// Format 1 stored an unset max_surge as 0.
	if parseFormat(parameters) == 1 && p.MaxSurge.OrZero() == 0 {
		p.MaxSurge.SetUnset()
	}
	var encoded strings.Builder
	for n := 1; parameters[userDataParameter+strconv.Itoa(n)] != ""; n++ {
		encoded.WriteString(parameters[userDataParameter+strconv.Itoa(n)])
	}
	document, decodeErr := base64.StdEncoding.DecodeString(encoded.String())
	userData, err := extractUserData(string(document))
	if decodeErr != nil || err != nil {
		diags.Errorf(CodeStackState, eksconfig.At("user_data"), "cannot decode the stack's %s parameters, which were changed outside drover: restore their previous values", userDataParameter)
	}
	p.UserData = eksconfig.Known(userData)
	return p, diags
}

// CheckOwner returns an error unless the stack with these parameters belongs to p and has a format
// that this release supports.
func CheckOwner(p Pool, parameters map[string]string) eksconfig.Diagnostics {
	diags := checkFormat(parameters)
	if !diags.HasErrors() && (parameters["ClusterName"] != p.Cluster.OrZero() || parameters["PoolName"] != p.Name.OrZero()) {
		diags.Errorf(CodeForeignStack, eksconfig.At("name"), "stack %s belongs to pool %q of cluster %q: use another pool name", p.stackName(), parameters["PoolName"], parameters["ClusterName"])
	}
	return diags
}

func checkFormat(parameters map[string]string) (diags eksconfig.Diagnostics) {
	switch format := parseFormat(parameters); {
	case format < 1:
		diags.Errorf(CodeForeignStack, eksconfig.At("name"), "a stack with this pool's stack name exists and was not created by drover: use another pool name")
	case format > Format:
		diags.Errorf(CodeNewerFormat, eksconfig.At("name"), "the pool's stack has format %d, expected at most %d: upgrade drover", format, Format)
	}
	return diags
}

// parseFormat returns 0 for a stack without the format parameter.
func parseFormat(parameters map[string]string) int {
	format, _ := strconv.Atoi(parameters[formatParameter])
	return format
}
