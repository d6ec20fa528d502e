package fakeaws

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

func describeTemplates(r *request) (response, error) {
	if r.call.Form.Has("Filter.1.Name") && r.hasMoto() {
		return forwardToMoto(r)
	}
	ids, names := r.getList("LaunchTemplateId"), r.getList("LaunchTemplateName")
	var items []string
	for i, key := range slices.Concat(ids, names) {
		id, name := key, ""
		if i >= len(ids) {
			id, name = "", key
		}
		t, err := r.region.findTemplate(id, name)
		if err != nil {
			return describeInMoto(r, err)
		}
		items = append(items, t.formatXML())
	}
	if items == nil {
		for _, t := range r.region.templates {
			if t.matchesFilters(r) {
				items = append(items, t.formatXML())
			}
		}
	}
	return r.respondWithEC2Page("launchTemplates", items)
}

// matchesFilters supports launch-template-name, tag-key and tag:KEY, with the wildcard *.
func (t *template) matchesFilters(r *request) bool {
	for i := 1; r.call.Form.Has(fmt.Sprintf("Filter.%d.Name", i)); i++ {
		var candidates []string
		name := r.getParameter(fmt.Sprintf("Filter.%d.Name", i))
		if value, ok := t.tags[strings.TrimPrefix(name, "tag:")]; ok && strings.HasPrefix(name, "tag:") {
			candidates = []string{value}
		} else if name == "tag-key" {
			candidates = slices.Collect(maps.Keys(t.tags))
		} else if name == "launch-template-name" {
			candidates = []string{t.name}
		}
		if !slices.ContainsFunc(r.getList(fmt.Sprintf("Filter.%d.Value", i)), func(pattern string) bool {
			return slices.ContainsFunc(candidates, regexp.MustCompile("^"+strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+"$").MatchString)
		}) {
			return false
		}
	}
	return true
}

// describeInMoto looks for a template that CloudFormation created. For an unknown id, moto returns
// an empty list and EC2 an error.
func describeInMoto(r *request, notFoundErr error) (response, error) {
	if r.hasMoto() {
		if result, err := forwardToMoto(r); err == nil && strings.Contains(string(result.body), "<launchTemplateId>") {
			return result, nil
		}
	}
	return response{}, notFoundErr
}

func describeTemplateVersions(r *request, t *template) (response, error) {
	var versions []*templateVersion
	for _, name := range r.getList("LaunchTemplateVersion") {
		v, err := t.findVersion(name)
		if err != nil {
			return response{}, err
		}
		versions = append(versions, v)
	}
	if versions == nil {
		versions = t.versions
	}
	minVersion, _ := strconv.Atoi(r.getParameter("MinVersion")) // Absent is 0.
	maxVersion, _ := strconv.Atoi(r.getParameter("MaxVersion"))
	var items []string
	// EC2 guarantees no order, so callers must not rely on ascending order.
	for _, v := range slices.Backward(versions) {
		if v.number >= minVersion && (maxVersion == 0 || v.number <= maxVersion) {
			items = append(items, t.formatVersionXML(v))
		}
	}
	return r.respondWithEC2Page("launchTemplateVersionSet", items)
}

func (r *request) respondWithEC2Page(name string, items []string) (response, error) {
	items, next, err := selectPage(items, r.getParameter("NextToken"), r.getParameter("MaxResults"), 200)
	if err != nil {
		return response{}, err
	}
	var out strings.Builder
	out.WriteString("<" + name + ">")
	for _, item := range items {
		out.WriteString("<item>" + item + "</item>")
	}
	out.WriteString("</" + name + ">")
	if next != "" {
		out.WriteString(formatElement("nextToken", next))
	}
	return r.respondWithEC2XML(out.String())
}

func (t *template) formatXML() string {
	var tags string
	for _, key := range slices.Sorted(maps.Keys(t.tags)) {
		tags += "<item>" + formatElement("key", key) + formatElement("value", t.tags[key]) + "</item>"
	}
	return formatElement("launchTemplateId", t.id) + formatElement("launchTemplateName", t.name) + formatElement("createTime", t.created.UTC().Format(time.RFC3339)) +
		formatElement("defaultVersionNumber", t.defaultVersion) + formatElement("latestVersionNumber", t.versions[len(t.versions)-1].number) + "<tagSet>" + tags + "</tagSet>"
}

func (t *template) formatVersionXML(v *templateVersion) string {
	out := formatElement("launchTemplateId", t.id) + formatElement("launchTemplateName", t.name) + formatElement("createTime", v.created.UTC().Format(time.RFC3339)) +
		formatElement("versionNumber", v.number) + formatElement("defaultVersion", v.number == t.defaultVersion) + "<launchTemplateData>" + v.dataXML + "</launchTemplateData>"
	if v.description != "" {
		out += formatElement("versionDescription", v.description)
	}
	return out
}
