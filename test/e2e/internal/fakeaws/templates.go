package fakeaws

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"time"
)

type template struct {
	id, name string
	created  time.Time
	tags     map[string]string
	// versions are in order, without those that were deleted. A number is never used twice.
	versions       []*templateVersion
	lastNumber     int
	defaultVersion int
}

type templateVersion struct {
	number      int
	description string
	created     time.Time
	data        templateData
	dataXML     string
}

func (r *region) findTemplate(id, name string) (*template, error) {
	for _, t := range r.templates {
		if t.id == id || t.name == name {
			return t, nil
		}
	}
	if name != "" {
		return nil, newAPIError("InvalidLaunchTemplateName.NotFoundException", "The specified launch template, with template name %s, does not exist.", name)
	}
	return nil, newAPIError("InvalidLaunchTemplateId.NotFound", "The specified launch template, with template ID %s, does not exist.", id)
}

// findVersion finds a number, $Latest or $Default.
func (t *template) findVersion(name string) (*templateVersion, error) {
	switch name {
	case "$Latest":
		return t.versions[len(t.versions)-1], nil
	case "$Default":
		name = strconv.Itoa(t.defaultVersion)
	}
	for _, v := range t.versions {
		if strconv.Itoa(v.number) == name {
			return v, nil
		}
	}
	return nil, newAPIError("InvalidLaunchTemplateId.VersionNotFound", "Could not find launch template version %s for template %s", name, t.id)
}

// withTemplate finds the template that a call specifies. Those that CloudFormation created exist only in moto.
func withTemplate(handle func(*request, *template) (response, error)) handler {
	return func(r *request) (response, error) {
		id, name := r.getParameter("LaunchTemplateId"), r.getParameter("LaunchTemplateName")
		if (id == "") == (name == "") {
			return response{}, newAPIError("InvalidParameterCombination", "exactly one of the launch template's ID and name is required")
		}
		t, err := r.region.findTemplate(id, name)
		if err == nil {
			return handle(r, t)
		}
		if r.hasMoto() {
			if result, motoErr := forwardToMoto(r); motoErr == nil {
				return result, nil
			}
		}
		return response{}, err
	}
}

var templateName = regexp.MustCompile(`^[a-zA-Z0-9().\-/_]{3,128}$`)

func createTemplate(r *request) (response, error) {
	t := &template{id: "lt-" + r.account.newID(), name: r.getParameter("LaunchTemplateName"), created: time.Now(), defaultVersion: 1, tags: map[string]string{}}
	if !templateName.MatchString(t.name) {
		return response{}, newAPIError("InvalidLaunchTemplateName.MalformedException", "%q is not a launch template name", t.name)
	}
	if _, err := r.region.findTemplate("", t.name); err == nil {
		return response{}, newAPIError("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.")
	}
	for i := 1; r.call.Form.Has(fmt.Sprintf("TagSpecification.1.Tag.%d.Key", i)); i++ {
		t.tags[r.getParameter(fmt.Sprintf("TagSpecification.1.Tag.%d.Key", i))] = r.getParameter(fmt.Sprintf("TagSpecification.1.Tag.%d.Value", i))
	}
	data, err := readTemplateData(r.call.Form)
	if err != nil {
		return response{}, err
	}
	if err := t.addVersion(r, data); err != nil {
		return response{}, err
	}
	r.region.templates = append(r.region.templates, t)
	return r.respondWithEC2XML("<launchTemplate>" + t.formatXML() + "</launchTemplate>")
}

func createTemplateVersion(r *request, t *template) (response, error) {
	data, err := readTemplateData(r.call.Form)
	if err != nil {
		return response{}, err
	}
	if name := r.getParameter("SourceVersion"); name != "" {
		source, err := t.findVersion(name)
		if err != nil {
			return response{}, err
		}
		data.inherit(source.data)
	}
	if err := t.addVersion(r, data); err != nil {
		return response{}, err
	}
	return r.respondWithEC2XML("<launchTemplateVersion>" + t.formatVersionXML(t.versions[len(t.versions)-1]) + "</launchTemplateVersion>")
}

func (t *template) addVersion(r *request, data templateData) error {
	if len(data) == 0 {
		return newAPIError("MissingParameter", "a launch template version needs at least one parameter")
	}
	v := &templateVersion{number: t.lastNumber + 1, description: r.getParameter("VersionDescription"), created: time.Now(), data: data, dataXML: data.formatXML("")}
	if r.hasMoto() {
		if err := t.storeInMoto(r, v); err != nil {
			return err
		}
	}
	t.lastNumber, t.versions = v.number, append(t.versions, v)
	return nil
}

// storeInMoto reads the template's id and the version's rendering from moto. The template's own
// tags are omitted, because moto would merge them into the version's data.
func (t *template) storeInMoto(r *request, v *templateVersion) error {
	form := url.Values{"Action": {r.call.Operation}, "Version": {r.getParameter("Version")}, "LaunchTemplateName": {t.name}}
	for key, value := range v.data {
		form.Set(dataPrefix+key, value)
	}
	if _, err := r.sendFormToMoto(form); err != nil {
		return err
	}
	result, err := r.sendFormToMoto(url.Values{
		"Action": {"DescribeLaunchTemplateVersions"}, "Version": {r.getParameter("Version")},
		"LaunchTemplateName": {t.name}, "LaunchTemplateVersion.1": {strconv.Itoa(v.number)},
	})
	if err != nil {
		return err
	}
	var stored struct {
		ID   string `xml:"launchTemplateVersionSet>item>launchTemplateId"`
		Data struct {
			XML string `xml:",innerxml"`
		} `xml:"launchTemplateVersionSet>item>launchTemplateData"`
	}
	if err := xml.Unmarshal(result.body, &stored); err != nil {
		return err
	}
	t.id, v.dataXML = stored.ID, stored.Data.XML
	return nil
}

func modifyTemplate(r *request, t *template) (response, error) {
	v, err := t.findVersion(r.getParameter("SetDefaultVersion"))
	if err != nil {
		return response{}, err
	}
	if err := r.mirror(); err != nil {
		return response{}, err
	}
	t.defaultVersion = v.number
	return r.respondWithEC2XML("<launchTemplate>" + t.formatXML() + "</launchTemplate>")
}

func deleteTemplate(r *request, t *template) (response, error) {
	if err := r.mirror(); err != nil {
		return response{}, err
	}
	r.region.templates = slices.DeleteFunc(r.region.templates, func(other *template) bool { return other == t })
	return r.respondWithEC2XML("<launchTemplate>" + t.formatXML() + "</launchTemplate>")
}

// deleteTemplateVersions succeeds as a call even where a version cannot be deleted. It does not
// protect a version that is in use, since AWS does not document that.
func deleteTemplateVersions(r *request, t *template) (response, error) {
	numbers := r.getList("LaunchTemplateVersion")
	if len(numbers) == 0 || len(numbers) > 200 {
		return response{}, newAPIError("InvalidParameterValue", "expected 1 to 200 versions")
	}
	var deleted, failed string
	for _, number := range numbers {
		item := "<item>" + formatElement("launchTemplateId", t.id) + formatElement("launchTemplateName", t.name) + formatElement("versionNumber", number)
		addFailure := func(code, message string) {
			failed += item + "<responseError>" + formatElement("code", code) + formatElement("message", message) + "</responseError></item>"
		}
		switch v, err := t.findVersion(number); {
		case err != nil:
			addFailure("launchTemplateVersionDoesNotExist", "The launch template version does not exist.")
		case v.number == t.defaultVersion:
			addFailure("unexpectedError", "The default version cannot be deleted.")
		default:
			t.versions = slices.DeleteFunc(t.versions, func(other *templateVersion) bool { return other == v })
			deleted += item + "</item>"
		}
	}
	return r.respondWithEC2XML("<successfullyDeletedLaunchTemplateVersionSet>" + deleted + "</successfullyDeletedLaunchTemplateVersionSet>" +
		"<unsuccessfullyDeletedLaunchTemplateVersionSet>" + failed + "</unsuccessfullyDeletedLaunchTemplateVersionSet>")
}
