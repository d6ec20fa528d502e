package ec2source_test

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/launchtemplate/ec2source/inuse"
)

func TestDocumentedPolicy_MatchesCalls(t *testing.T) {
	page, err := os.ReadFile("../../../docs/launch-templates.md")
	if err != nil {
		t.Fatal(err)
	}
	_, block, _ := strings.Cut(string(page), "```json")
	var policy struct{ Statement []struct{ Action []string } }
	if err := json.NewDecoder(strings.NewReader(block)).Decode(&policy); err != nil {
		t.Fatal(err)
	}
	var allowed, called []string
	for _, statement := range policy.Statement {
		allowed = append(allowed, statement.Action...)
	}
	for _, caller := range []reflect.Type{reflect.TypeFor[ec2source.Client](), reflect.TypeFor[inuse.Finder]()} {
		for api := range caller.Fields() {
			for method := range api.Type.Methods() {
				called = append(called, strings.ToLower(api.Name)+":"+method.Name)
			}
		}
	}
	slices.Sort(allowed)
	slices.Sort(called)
	assert.Equal(t, called, allowed)
}
