package fakeaws

import (
	"regexp"
	"strings"
)

var (
	amazonLinuxParameter = regexp.MustCompile(
		`^/aws/service/eks/optimized-ami/(1\.\d+)/amazon-linux-2023/(x86_64|arm64)/(standard|nvidia|neuron)/([^/]+)/(image_id|image_name|release_version)$`)
	bottlerocketParameter = regexp.MustCompile(
		`^/aws/service/bottlerocket/aws-k8s-(1\.\d+)((?:-nvidia)?(?:-fips)?)/(x86_64|arm64)/([^/]+)/(image_id|image_version)$`)
)

// routeSSM serves the public parameters of the EKS-optimized AMIs.
func routeSSM(r *request) handler {
	r.call.Operation = strings.TrimPrefix(r.http.Header.Get("X-Amz-Target"), "AmazonSSM.")
	switch r.call.Operation {
	case "GetParameter":
		return getSSMParameter
	case "GetParameters":
		return getSSMParameters
	}
	return forwardToMoto
}

func getSSMParameter(r *request) (response, error) {
	var in struct{ Name string }
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	parameter := r.findSSMParameter(in.Name)
	if parameter == nil {
		return response{}, newAPIError("ParameterNotFound", "Parameter %s not found.", in.Name)
	}
	return respondWithJSON(object{"Parameter": parameter})
}

func getSSMParameters(r *request) (response, error) {
	var in struct{ Names []string }
	if err := r.decode(&in); err != nil {
		return response{}, err
	}
	if len(in.Names) == 0 || len(in.Names) > 10 {
		return response{}, newAPIError("ValidationException", "expected 1 to 10 names, got %d", len(in.Names))
	}
	found, missing := []object{}, []string{}
	for _, name := range in.Names {
		if parameter := r.findSSMParameter(name); parameter != nil {
			found = append(found, parameter)
		} else {
			missing = append(missing, name)
		}
	}
	return respondWithJSON(object{"Parameters": found, "InvalidParameters": missing})
}

// findSSMParameter returns nil for a parameter that does not exist.
func (r *request) findSSMParameter(name string) object {
	var i image
	var pin, attribute, alias string
	if match := amazonLinuxParameter.FindStringSubmatch(name); match != nil {
		i, pin, attribute, alias = image{kubernetesVersion: match[1], architecture: match[2], variant: match[3]}, match[4], match[5], "recommended"
	} else if match := bottlerocketParameter.FindStringSubmatch(name); match != nil {
		i, pin, attribute, alias = image{isBottlerocket: true, kubernetesVersion: match[1], variant: match[2], architecture: match[3]}, match[4], match[5], "latest"
	}
	if minor := parseMinor(i.kubernetesVersion); minor < 0 || minor > newestMinor || i.variant == "neuron" && i.architecture == "arm64" {
		return nil
	}
	for i.release = r.account.newestRelease; i.release >= 0; i.release-- {
		if pin == alias || pin == i.formatPin() {
			values := map[string]string{"image_id": r.region.registerImage(r.regionName, i), "image_name": i.formatName(), "release_version": i.formatRelease(), "image_version": i.formatRelease()}
			return object{"Name": name, "Type": "String", "Value": values[attribute], "Version": i.release + 1}
		}
	}
	return nil
}
