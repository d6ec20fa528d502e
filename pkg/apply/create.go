package apply

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
	"github.com/drover/drover/pkg/rancher"
)

const (
	// creationAnnotation marks a cluster until an apply has finished creating it. Its value is a
	// hash of the spec that was posted.
	creationAnnotation = "drover/unfinished-create"
	// visibilityTimeout bounds the time in which a standard user cannot see a cluster that exists:
	// after its creation, and before its deletion ends.
	visibilityTimeout = 30 * time.Second
)

// ExistsError means that Rancher has a cluster of this name that the request did not create.
type ExistsError struct{ ID, Name string }

func (e *ExistsError) Error() string {
	return fmt.Sprintf("Rancher already has cluster %q with id %s, which this request did not create", e.Name, e.ID)
}

// IsCreationPending reports whether an apply has created or registered the cluster, and none has finished it.
func IsCreationPending(cluster *rancher.Cluster) bool {
	return cluster.Annotations[creationAnnotation] != ""
}

// IsUnfinished reports whether an interrupted or failed apply has left work that [Engine.Apply]
// finishes even for an empty plan.
func IsUnfinished(cluster *rancher.Cluster) bool {
	return IsCreationPending(cluster) || cluster.Annotations[restoreAnnotation] != "" || cluster.Annotations[replacesAnnotation] != ""
}

// create posts the cluster, or finds the one that an earlier attempt posted, and waits for it.
func (a *applier) create(ctx context.Context) error {
	steps, err := a.planCreation(ctx)
	if err != nil {
		return err
	}
	step := steps[0]
	if err := a.checkIPFamily(ctx, step.Spec); err != nil {
		return err
	}
	body, err := a.buildCreateBody(step.Spec)
	if err != nil {
		return err
	}
	summary := "create the cluster"
	if step.Spec.Imported {
		summary = "register the cluster with Rancher"
	}
	a.startStep(1, len(steps), summary)
	if err := a.post(ctx, body); err != nil {
		return fmt.Errorf("creating cluster %q: %w", body.Name, err)
	}
	a.changedGroups = step.WaitFor
	if err := a.waitUntilConverged(ctx); err != nil {
		return err
	}
	remainingSteps := 1
	if step.Spec.Imported || len(steps) > 1 {
		remainingSteps = 0 // The remaining values have not been planned yet.
	}
	a.completeStep(step.Spec, remainingSteps)
	return nil
}

func (a *applier) planCreation(ctx context.Context) ([]plan.Step, error) {
	for {
		request := a.buildRequest(nil)
		planned := a.computePlan(ctx, request)
		// An approved import may list the values that follow the registration.
		if err := a.checkPlan(planned, approvalScope{&request.Config, a.isRegistration(), a.templates.pinned != nil}); err != nil {
			return nil, err
		}
		if steps := planned.Plan.Steps; steps[0].Spec != nil {
			return steps, nil
		}
		if err := a.ensureTemplates(ctx, request); err != nil {
			return nil, err
		}
	}
}

// checkIPFamily prevents an IPv4 cluster where IPv6 was configured.
func (a *applier) checkIPFamily(ctx context.Context, spec *rancher.Spec) error {
	if spec.Imported || spec.IPFamily == nil || !strings.EqualFold(*spec.IPFamily, "ipv6") {
		return nil
	}
	isSupported, err := a.Rancher.SupportsField(ctx, "ipFamily")
	if err != nil {
		return fmt.Errorf("reading Rancher's schema: %w", err)
	} else if !isSupported {
		return a.reportf(eksconfig.Error, CodeRancherTooOld, eksconfig.At("ip_family"), "ipv6 needs Rancher 2.14 or later: this server would drop the field, and create an IPv4 cluster")
	}
	return nil
}

func (a *applier) buildCreateBody(spec *rancher.Spec) (rancher.CreateBody, error) {
	body := rancher.NewCreateBody("", spec)
	if name := a.request.Name; name != nil {
		body.Name = *name
	}
	if description := a.request.Description; description != nil {
		body.Description = *description
	}
	text, err := json.Marshal(spec)
	hash := sha256.Sum256(text)
	body.Annotations = map[string]string{creationAnnotation: fmt.Sprintf("%x", hash[:16])}
	return body, err
}

// post relies on Rancher rejecting a second cluster with the same name, so that a POST whose
// response was lost can be attempted again.
func (a *applier) post(ctx context.Context, body rancher.CreateBody) error {
	var conflictTime time.Time
	return a.waitUntil(ctx, func() (string, error) {
		if err := context.Cause(ctx); err != nil {
			return "", err
		}
		a.readTime = time.Now()
		// Cancelling the request would lose the id of a cluster that exists.
		cluster, err := a.Rancher.Create(context.WithoutCancel(ctx), body)
		if err == nil {
			a.failedAttempts, a.forbiddenUntil = 0, time.Now().Add(visibilityTimeout)
			a.record(ctx, cluster, true)
			return "", nil
		}
		if !errors.Is(err, rancher.ErrAlreadyExists) {
			return "Rancher to accept the cluster", a.backOff(ctx, err)
		}
		existing, findErr := a.findConflict(ctx, body)
		switch {
		case findErr != nil:
			return "", findErr
		case existing != nil && existing.Removed == "":
			return "", a.resume(ctx, existing, body)
		case existing != nil || conflictTime.IsZero():
			conflictTime = time.Now()
		case time.Since(conflictTime) >= visibilityTimeout:
			return "", fmt.Errorf("%w; the token cannot see an EKS cluster of that name", err)
		}
		return "Rancher to remove or show the cluster that has the same name", nil
	})
}

// findConflict returns the cluster that has the body's name in Rancher or in EKS, or nil.
func (a *applier) findConflict(ctx context.Context, body rancher.CreateBody) (*rancher.Cluster, error) {
	clusters, err := a.Rancher.List(ctx, body.Name)
	if spec := body.EKSConfig; err == nil && len(clusters) == 0 {
		clusters, err = a.findByEKSName(ctx, spec.DisplayName, spec.Region, spec.AmazonCredentialSecret)
	}
	if err != nil || len(clusters) == 0 {
		return nil, err
	}
	return clusters[0], nil
}

// resume adopts a cluster only if the same user posted the same spec, and no apply has finished it.
func (a *applier) resume(ctx context.Context, existing *rancher.Cluster, body rancher.CreateBody) error {
	if existing.Annotations[creationAnnotation] == body.Annotations[creationAnnotation] {
		userID, err := a.Rancher.GetUserID(ctx)
		if err != nil {
			return err
		}
		if userID == existing.CreatorID {
			a.failedAttempts, a.forbiddenUntil = 0, time.Now().Add(visibilityTimeout)
			a.record(ctx, existing, false)
			return nil
		}
	}
	return &ExistsError{ID: existing.ID, Name: existing.Name}
}
