package rancher

import (
	"cmp"
	"maps"
	"reflect"
	"strings"
)

// CreateBody is the body of POST /v3/clusters.
type CreateBody struct {
	Type        string            `json:"type"`
	Name        string            `json:"name"`
	Description string            `json:"description,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
	EKSConfig   *Spec             `json:"eksConfig"`
}

// NewCreateBody returns the body for a spec. If name is "", it is [NameFor] the name in EKS.
func NewCreateBody(name string, spec *Spec) CreateBody {
	return CreateBody{Type: "cluster", Name: cmp.Or(name, NameFor(spec.DisplayName)), EKSConfig: spec}
}

// Metadata is what Rancher alone stores. A nil field is left unchanged.
type Metadata struct {
	Name, Description *string
}

// Patch is a change to a cluster. Its bodies contain only what differs from Base.
type Patch struct {
	// Base is a read made directly before the write.
	Base *Cluster
	Metadata
	// Spec is the desired eksConfig, or nil to leave it unchanged.
	Spec *Spec
	// Annotations are set, or removed where the value is nil. The others are kept.
	Annotations map[string]*string
}

// IsEmpty reports whether the patch changes nothing.
func (p *Patch) IsEmpty() bool {
	return !p.changesMetadata() && len(p.diffSpec()) == 0 && len(p.diffAnnotations()) == 0
}

// NeedsValidator reports whether the patch must go through /v3. The Kubernetes API checks neither
// a name nor access to a cloud credential.
func (p *Patch) NeedsValidator() bool {
	return p.changesMetadata() || p.Spec != nil && p.Spec.AmazonCredentialSecret != p.Base.EKSConfig.AmazonCredentialSecret
}

func (p *Patch) changesMetadata() bool {
	return differsTrimmed(p.Name, p.Base.Name) || differsTrimmed(p.Description, p.Base.Description)
}

// differsTrimmed compares as /v3 stores: it trims every string.
func differsTrimmed(desired *string, actual string) bool {
	return desired != nil && strings.TrimSpace(*desired) != strings.TrimSpace(actual)
}

// V3Body returns the body of PUT /v3/clusters/ID, which merges objects and replaces lists and maps.
func (p *Patch) V3Body() map[string]any {
	body := map[string]any{"name": *cmp.Or(p.Name, &p.Base.Name)} // required in every PUT
	if differsTrimmed(p.Description, p.Base.Description) {
		body["description"] = *p.Description
	}
	if changed := p.diffSpec(); len(changed) > 0 {
		body["eksConfig"] = changed
	}
	if changed := p.diffAnnotations(); len(changed) > 0 {
		annotations := map[string]string{}
		maps.Copy(annotations, p.Base.Annotations)
		for key, value := range changed {
			if delete(annotations, key); value != nil {
				annotations[key] = *value
			}
		}
		body["annotations"] = annotations
	}
	return body
}

// MergePatch returns the JSON merge patch for the Kubernetes API, conditional on the resource
// version of Base. It omits Metadata: see [Patch.NeedsValidator].
func (p *Patch) MergePatch() map[string]any {
	metadata := map[string]any{"resourceVersion": p.Base.ResourceVersion}
	if changed := p.diffAnnotations(); len(changed) > 0 {
		metadata["annotations"] = changed
	}
	changed := p.diffSpec()
	if _, ok := changed["tags"]; ok && p.Spec.Tags != nil {
		// A merge patch merges maps, so a removed tag must be sent as null.
		tags := map[string]*string{}
		for key := range p.Base.EKSConfig.Tags {
			tags[key] = nil
		}
		for key, value := range p.Spec.Tags {
			tags[key] = &value
		}
		changed["tags"] = tags
	}
	return map[string]any{"metadata": metadata, "spec": map[string]any{"eksConfig": changed}}
}

// diffSpec returns the changed keys of eksConfig. It omits those that Rancher's schema tags as
// noupdate: /v3 would drop them, but the Kubernetes API would store them.
func (p *Patch) diffSpec() map[string]any {
	changed := map[string]any{}
	if p.Spec == nil {
		return changed
	}
	base := reflect.ValueOf(p.Base.EKSConfig).Elem()
	for field, value := range reflect.ValueOf(p.Spec).Elem().Fields() {
		if !strings.Contains(field.Tag.Get("norman"), "noupdate") && !reflect.DeepEqual(value.Interface(), base.FieldByIndex(field.Index).Interface()) {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			changed[key] = value.Interface()
		}
	}
	return changed
}

func (p *Patch) diffAnnotations() map[string]*string {
	changed := maps.Clone(p.Annotations)
	maps.DeleteFunc(changed, func(key string, desired *string) bool {
		actual, exists := p.Base.Annotations[key]
		return desired == nil && !exists || desired != nil && exists && *desired == actual
	})
	return changed
}
