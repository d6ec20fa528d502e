// Package templatesource has helpers for the callers of a [launchtemplate.Source].
package templatesource

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
)

// Diagnose converts a source's error to a diagnostic at path. It returns nil for nil.
func Diagnose(err error, path eksconfig.Path) (diags eksconfig.Diagnostics) {
	if errors.Is(err, launchtemplate.ErrNotFound) {
		diags.Errorf(launchtemplate.CodeNotFound, path, "%v", err)
	} else if err != nil {
		diags.Errorf(launchtemplate.CodeCallFailed, path, "%v", err)
	}
	return diags
}

// RequireVersions calls source.Versions, and returns an error that wraps [launchtemplate.ErrNotFound]
// if any of versions is missing.
func RequireVersions(ctx context.Context, source launchtemplate.Source, ref launchtemplate.Ref, versions ...eksconfig.TemplateVersion) (launchtemplate.History, error) {
	history, err := source.Versions(ctx, ref, versions...)
	if err != nil {
		return launchtemplate.History{}, err
	}
	for _, version := range versions {
		if history.Find(version) == nil {
			return launchtemplate.History{}, fmt.Errorf("version %s of launch template %s was %w", version, history.Name, launchtemplate.ErrNotFound)
		}
	}
	return history, nil
}
