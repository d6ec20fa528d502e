package ec2source_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/drover/drover/internal/assert"
	"github.com/drover/drover/internal/fixture"
	"github.com/drover/drover/internal/templatedata"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

func TestCreateVersion(t *testing.T) {
	large := &eksconfig.TemplateData{InstanceType: "m6i.large"}
	for name, c := range map[string]struct {
		desired          ec2source.NewVersion
		expected, source string
	}{
		"without a source":    {ec2source.NewVersion{Data: large}, "map[InstanceType:m6i.large]", ""},
		"from a source":       {ec2source.NewVersion{Source: "2", Data: large}, "map[ImageId:ami-1 InstanceType:m6i.large KeyName:k2]", "2"},
		"a copy":              {ec2source.NewVersion{Source: eksconfig.Default}, "map[ImageId:ami-1 KeyName:k1]", "1"},
		"without one setting": {ec2source.NewVersion{Source: eksconfig.Latest, Unset: []string{"KeyName"}}, "map[ImageId:ami-1]", ""},
		"a new description":   {ec2source.NewVersion{Source: eksconfig.Latest, Description: "tested"}, "map[ImageId:ami-1 KeyName:k3]", "3"},
	} {
		t.Run(name, func(t *testing.T) {
			fake, client := newFake()
			fake.seed("hardened", 3)
			for _, action := range []ec2source.Action{ec2source.CreatedVersion, ec2source.Unchanged} {
				created, diags := client.CreateVersion(t.Context(), hardened, c.desired)
				assert.Equal(t, "", fixture.FormatDiagnostics(diags))
				assert.Equal(t, ec2source.Outcome{ID: "lt-1", Name: "hardened", Version: 4, Action: action}, created.Outcome)
			}
			sent := templatedata.Redact(fake.lastCreate.LaunchTemplateData)
			delete(sent, "UserData")
			assert.Equal(t, c.expected, fmt.Sprint(sent))
			assert.Equal(t, c.source, aws.ToString(fake.lastCreate.SourceVersion))
		})
	}
}

func TestCreateVersion_SendsPaddedBase64(t *testing.T) {
	fake, client := newFake()
	fake.seed("hardened", 1)
	_, diags := client.CreateVersion(t.Context(), hardened, ec2source.NewVersion{Data: &eksconfig.TemplateData{UserData: new("am9p\nbg\n")}})
	assert.Equal(t, "", fixture.FormatDiagnostics(diags))
	assert.Equal(t, "am9pbg==", *fake.lastCreate.LaunchTemplateData.UserData)
}

func TestCreateVersion_InvalidInputWritesNothing(t *testing.T) {
	for expected, desired := range map[string]ec2source.NewVersion{
		"error required":           {},
		"error template-not-found": {Source: "9"},
		"error invalid":            {Source: "1", Unset: []string{"Key"}},
		"error out-of-range":       {Source: "1", Description: strings.Repeat("x", 256)},
		"error user-data UserData": {Data: &eksconfig.TemplateData{UserData: new("#!/bin/sh")}},
	} {
		fake, client := newFake()
		fake.seed("hardened", 1)
		_, diags := client.CreateVersion(t.Context(), hardened, desired)
		assert.Equal(t, expected, fixture.FormatDiagnostics(diags))
		assert.Equal(t, 0, fake.calls["CreateLaunchTemplateVersion"])
	}
}

func TestSetDefault_RetriesUntilVersionIsVisible(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake, client := newFake()
		fake.seed("hardened", 3)
		fake.injectError = func(operation string, n int) string {
			if operation == "ModifyLaunchTemplate" && n < 3 {
				return "InvalidLaunchTemplateId.VersionNotFound"
			}
			return ""
		}
		for range 2 {
			template, err := client.SetDefault(t.Context(), hardened, eksconfig.Latest)
			assert.NoError(t, err)
			assert.Equal(t, 3, template.DefaultVersion)
			assert.Equal(t, 3, fake.calls["ModifyLaunchTemplate"])
		}
		_, err := client.SetDefault(t.Context(), hardened, "9")
		assert.ErrorContains(t, err, "version 9 of launch template hardened was not found")
	})
}

func TestWrites_EmptyResponseIsError(t *testing.T) {
	fake, client := newFake()
	fake.emptyOperation = "CreateLaunchTemplate"
	_, err := ensureKeys(t, client, "a")
	assert.ErrorContains(t, err, "ec2:CreateLaunchTemplate returned an empty response")

	fake.seed("hardened", 2)
	fake.emptyOperation = "CreateLaunchTemplateVersion"
	_, err = ensureKeys(t, client, "a")
	assert.ErrorContains(t, err, "ec2:CreateLaunchTemplateVersion returned an empty response")

	fake.emptyOperation = "ModifyLaunchTemplate"
	_, err = client.SetDefault(t.Context(), hardened, "2")
	assert.ErrorContains(t, err, "ec2:ModifyLaunchTemplate returned an empty response")
}
