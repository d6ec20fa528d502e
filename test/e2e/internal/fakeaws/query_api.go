package fakeaws

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
)

// emulatedOperations are served with and without moto.
var emulatedOperations = map[string]handler{
	"CreateLaunchTemplate":           withIdempotency(createTemplate),
	"CreateLaunchTemplateVersion":    withIdempotency(withTemplate(createTemplateVersion)),
	"ModifyLaunchTemplate":           withTemplate(modifyTemplate),
	"DeleteLaunchTemplate":           withTemplate(deleteTemplate),
	"DeleteLaunchTemplateVersions":   withTemplate(deleteTemplateVersions),
	"DescribeLaunchTemplateVersions": withTemplate(describeTemplateVersions),
	"DescribeLaunchTemplates":        describeTemplates,
	"DescribeImages":                 describeImages,
	"DescribeAutoScalingGroups":      describeScalingGroups,
	"CreateOrUpdateTags":             editScalingGroupTags,
	"DescribeTags":                   describeScalingGroupTags,
	"DeleteTags":                     editScalingGroupTags,
}

// routeQuery selects the handler for a service other than EKS.
func routeQuery(r *request) handler {
	r.call.Form, _ = url.ParseQuery(string(r.body)) // A JSON service has no form, and goes to moto.
	r.call.Operation = r.getParameter("Action")
	if handle := emulatedOperations[r.call.Operation]; handle != nil {
		return handle
	}
	if r.hasMoto() && r.service != "sts" {
		return forwardToMoto
	}
	return serveOperatorQuery
}

// stackSubnets are the subnets of the VPC that the operator's stack creates.
var stackSubnets = []string{"subnet-0000000000000000a", "subnet-0000000000000000b"}

// serveOperatorQuery replaces moto for calls about identity, roles and stacks. Every role exists,
// every stack completes immediately, and there is no instance refresh.
func serveOperatorQuery(r *request) (response, error) {
	iam := "arn:" + getPartition(r.regionName) + ":iam::" + r.account.ID
	var result string
	switch r.call.Operation {
	case "GetCallerIdentity":
		result = formatElement("Account", r.account.ID) + formatElement("Arn", iam+":user/drover") + formatElement("UserId", "AIDA"+r.account.ID)
	case "GetRole":
		if name := r.getParameter("RoleName"); !roleNamePattern.MatchString(name) {
			return response{}, newAPIError("ValidationError", "The specified value for roleName is invalid: %q", name)
		}
		result = "<Role>" + formatElement("Arn", iam+":role/"+r.getParameter("RoleName")) + "</Role>"
	case "CreateOpenIDConnectProvider":
		result = formatElement("OpenIDConnectProviderArn", iam+":oidc-provider/"+r.getParameter("Url")[len("https://"):])
		r.account.issuers = append(r.account.issuers, r.getParameter("Url"))
	case "ListOpenIDConnectProviders":
		for _, issuer := range r.account.issuers {
			result += "<member>" + formatElement("Arn", iam+":oidc-provider/"+issuer[len("https://"):]) + "</member>"
		}
		result = "<OpenIDConnectProviderList>" + result + "</OpenIDConnectProviderList>"
	case "CreateStack", "DeleteStack", "DescribeInstanceRefreshes":
	case "DescribeStacks":
		role := iam + ":role/" + r.getParameter("StackName")
		for key, value := range map[string]string{
			"VpcId": "vpc-0123456789abcdef0", "SubnetIds": strings.Join(stackSubnets, ","),
			"RoleArn": role, "NodeInstanceRole": role, "EBSCSIDriverRole": role,
		} {
			result += "<member>" + formatElement("OutputKey", key) + formatElement("OutputValue", value) + "</member>"
		}
		result = "<Stacks><member>" + formatElement("StackStatus", "CREATE_COMPLETE") + "<Outputs>" + result + "</Outputs></member></Stacks>"
	default:
		return forwardToMoto(r)
	}
	return r.respondWithQueryXML(result)
}

func (r *request) respondWithQueryXML(result string) (response, error) {
	return response{body: fmt.Appendf(nil, "<%[1]sResponse><%[1]sResult>%[2]s</%[1]sResult></%[1]sResponse>", r.call.Operation, result)}, nil
}

func (r *request) respondWithEC2XML(content string) (response, error) {
	return response{body: fmt.Appendf(nil, "<%[1]sResponse>%[2]s</%[1]sResponse>", r.call.Operation, content)}, nil
}

func (r *request) getParameter(name string) string { return r.call.Form.Get(name) }

// getList returns the parameters name.1, name.2 and so on.
func (r *request) getList(name string) []string {
	var items []string
	for i := 1; r.call.Form.Has(name + "." + strconv.Itoa(i)); i++ {
		items = append(items, r.getParameter(name+"."+strconv.Itoa(i)))
	}
	return items
}

// selectPage returns the items that the request's token and size select, and the next token or "".
func selectPage[T any](items []T, token, size string, maxSize int) ([]T, string, error) {
	count := maxSize
	if size != "" {
		if count, _ = strconv.Atoi(size); count < 1 || count > maxSize {
			return nil, "", newAPIError("InvalidParameterValue", "the page size must be 1 to %d", maxSize)
		}
	}
	start, _ := strconv.Atoi(token) // An empty token selects the first page.
	items = items[min(start, len(items)):]
	if len(items) <= count {
		return items, "", nil
	}
	return items[:count], strconv.Itoa(start + count), nil
}

type tokenUse struct {
	parameters string
	result     response
}

// withIdempotency makes a call idempotent: a repeated client token gets the first response.
func withIdempotency(handle handler) handler {
	return func(r *request) (response, error) {
		token := r.getParameter("ClientToken")
		if len(token) > 64 {
			return response{}, newAPIError("InvalidParameterValue", "a client token has at most 64 characters")
		}
		if use, ok := r.region.tokens[token]; ok {
			if use.parameters != r.call.Form.Encode() {
				return response{}, newAPIError("IdempotentParameterMismatch", "the client token was used with other parameters")
			}
			return use.result, nil
		}
		result, err := handle(r)
		if err == nil && token != "" {
			r.region.tokens[token] = tokenUse{r.call.Form.Encode(), result}
		}
		return result, err
	}
}
