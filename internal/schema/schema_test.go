package schema_test

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/schema"
	"github.com/drover/drover/pkg/eksconfig/eksconfigtest"
)

func resolveSchema(t *testing.T) *jsonschema.Resolved {
	t.Helper()
	root, err := schema.Spec()
	assert.NoError(t, err)
	resolved, err := root.Resolve(nil)
	assert.NoError(t, err)
	return resolved
}

func validateJSON(s *jsonschema.Resolved, text []byte) error {
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	return s.Validate(value)
}

func TestSpec_AcceptsValidSpecs(t *testing.T) {
	s := resolveSchema(t)
	rapid.Check(t, func(t *rapid.T) {
		text, err := json.Marshal(eksconfigtest.Specs().Draw(t, "spec"))
		if err == nil {
			err = validateJSON(s, text)
		}
		if err != nil {
			t.Fatalf("%v\n%s", err, text)
		}
	})
}

func TestSpec_RejectsInvalidGroups(t *testing.T) {
	s := resolveSchema(t)
	for group, isValid := range map[string]bool{
		`"name": "web"`:                                                     true,
		`"name": "web", "labels": null`:                                     true,
		`"min_size": 1`:                                                     false,
		`"name": "web", "min_sise": 1`:                                      false,
		`"name": "web", "subnets": "one"`:                                   false,
		`"name": "web", "launch_template": {"version": "$Latest"}`:          true,
		`"name": "web", "launch_template": {"version": "latest"}`:           false,
		`"name": "web", "launch_template": {"data": {"ImageId": "ami-1"}}`:  true,
		`"name": "web", "launch_template": {"data": {"ImageIdd": "ami-1"}}`: false,
	} {
		err := validateJSON(s, []byte(`{"name": "shop", "cloud_credential_id": "cc", "node_groups": [{`+group+`}]}`))
		if (err == nil) != isValid {
			t.Errorf("%s: expected valid to be %t, got error %v", group, isValid, err)
		}
	}
}
