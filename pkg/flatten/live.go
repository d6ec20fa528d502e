package flatten

import (
	"cmp"
	"strings"

	eksv1 "github.com/rancher/eks-operator/pkg/apis/eks.cattle.io/v1"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
)

// Server is what a server reports about a cluster: an EKSClusterConfig, or a Rancher cluster's
// eksConfig, eksStatus and conditions. Only Spec is required.
type Server struct {
	Spec eksv1.EKSClusterConfigSpec
	// Upstream is Rancher's eksStatus.upstreamSpec.
	Upstream                      *eksv1.EKSClusterConfigSpec
	ManagedLaunchTemplateID       string
	ManagedLaunchTemplateVersions map[string]string
	// Phase is the operator's: "" when it is not known, "creating" until the cluster exists in EKS.
	Phase string
	// Failure is the operator's failure message, or the message of Rancher's Provisioned or Updated
	// condition. [Live] separates the errors of Rancher's own refresh from it.
	Failure string
	// GroupDetails has the groups that were read directly from EKS, by name.
	GroupDetails map[string]eksconfig.GroupDetails
}

// Live returns the live cluster that a server reports. Its Current field is the spec with its
// nulls filled from upstream.
func Live(server *Server) *eksconfig.Live {
	live := &eksconfig.Live{Requested: Spec(&server.Spec), Updating: server.Phase == phaseUpdating}
	if isSyncError(server.Failure) {
		live.SyncError, live.RefreshFailed = server.Failure, strings.HasPrefix(server.Failure, refreshFailedPrefix)
	} else {
		live.Failure = server.Failure
	}
	live.Current = live.Requested
	var unreadTemplates map[string]bool
	if server.Upstream != nil {
		upstream := Spec(server.Upstream)
		unreadTemplates = removeManagedTemplate(upstream.Groups(), live.Requested.Groups(), server)
		live.Upstream = &upstream
		live.Current = specfield.FillUnset(live.Requested, upstream)
	}
	if live.Current.NodeGroups.IsKnown() {
		mergeGroups(live, server, unreadTemplates)
	}
	return live
}

// removeManagedTemplate unsets the references to the managed launch template, which upstream shows
// like a custom one until Rancher has the template's id. Upstream then lacks the contents, so they
// are copied from the requested group, and the result has that group's name. If neither has the
// contents the reference stays: a group sent with neither is rolled to a blank template version.
func removeManagedTemplate(upstream, requested []eksconfig.NodeGroup, server *Server) (unread map[string]bool) {
	unread = map[string]bool{}
	var requestedByName map[string]*eksconfig.NodeGroup
	for i := range upstream {
		group := &upstream[i]
		if ref, ok := group.LaunchTemplate.Get(); !ok || !server.isManagedTemplate(ref) {
			continue
		}
		if !group.ResourceTags.IsKnown() {
			if requestedByName == nil {
				requestedByName = indexByName(requested)
			}
			source := requestedByName[group.Name.OrZero()]
			if source == nil || source.LaunchTemplate.IsKnown() || !source.DiskSize.IsKnown() {
				continue
			}
			operatormodel.CopyTemplateFields(group, source)
			unread[group.Name.OrZero()] = true
		}
		group.LaunchTemplate.SetUnset()
	}
	return unread
}

func (s *Server) isManagedTemplate(ref eksconfig.LaunchTemplate) bool {
	if s.ManagedLaunchTemplateID != "" {
		return ref.ID.OrZero() == s.ManagedLaunchTemplateID
	}
	return ref.Name.OrZero() == operatormodel.ManagedTemplateName(s.Spec.DisplayName)
}

func indexByName(groups []eksconfig.NodeGroup) map[string]*eksconfig.NodeGroup {
	byName := make(map[string]*eksconfig.NodeGroup, len(groups))
	for i := range groups {
		byName[groups[i].Name.OrZero()] = &groups[i]
	}
	return byName
}

func mergeGroups(live *eksconfig.Live, server *Server, unreadTemplates map[string]bool) {
	var upstreamGroups []eksconfig.NodeGroup
	if live.Upstream != nil {
		upstreamGroups = live.Upstream.Groups()
	}
	upstreamByName := indexByName(upstreamGroups)
	requested := live.Requested.Groups()
	count := max(len(requested), len(upstreamGroups))
	groups := make([]eksconfig.NodeGroup, 0, count)
	indexes := make(map[string]int, count)

	for i := range requested {
		name := requested[i].Name.OrZero()
		group := mergeGroup(&requested[i], upstreamByName[name], live.Failure != "")
		// Of two groups with one name, the operator uses the last.
		if index, duplicate := indexes[name]; duplicate {
			groups[index] = group
			continue
		}
		indexes[name] = len(groups)
		groups = append(groups, group)
	}
	for i := range upstreamGroups {
		name := upstreamGroups[i].Name.OrZero()
		if _, listed := indexes[name]; !listed {
			indexes[name] = len(groups)
			groups = append(groups, upstreamGroups[i])
		}
	}

	upstreamListsGroups := live.Upstream != nil && live.Upstream.NodeGroups.IsKnown()
	live.Current.NodeGroups = eksconfig.Known(groups)
	live.Groups = make(map[string]eksconfig.LiveGroup, len(groups))
	for name, index := range indexes {
		group := eksconfig.LiveGroup{Current: &groups[index], Upstream: upstreamByName[name], TemplateUnread: unreadTemplates[name]}
		group.Pending = group.Upstream == nil && (upstreamListsGroups || server.Phase == phaseCreating)
		_, versioned := server.ManagedLaunchTemplateVersions[name]
		group.Unconfirmed = !group.Pending && !versioned && server.Upstream == nil && (live.Updating || live.Failure != "")
		group.HealthIssue = findHealthIssue(live.SyncError, name)
		if details, isRead := server.GroupDetails[name]; isRead && !group.Pending {
			group.Details, group.HealthIssue = new(details), cmp.Or(group.HealthIssue, details.HealthIssue)
		}
		group.Template = classifyTemplate(group, versioned, server)
		live.Groups[name] = group
	}
}

func mergeGroup(requested, upstream *eksconfig.NodeGroup, failing bool) eksconfig.NodeGroup {
	if upstream == nil {
		return *requested
	}
	group := specfield.FillUnset(*requested, *upstream)
	group.DesiredSize = upstream.DesiredSize.Or(requested.DesiredSize)
	// Taints are a part of the user data, so both come from the same side.
	if requested.UserData.IsKnown() {
		group.Taints = requested.Taints
	}
	template, upstreamTemplate := group.LaunchTemplate.OrZero(), upstream.LaunchTemplate.OrZero()
	switch {
	case failing && upstream.LaunchTemplate.IsUnset():
		// A spec cannot express "no template", so this is the only way to undo adding one.
		group.LaunchTemplate.SetUnset()
	case group.LaunchTemplate.IsKnown() && template.ID.Or(upstreamTemplate.ID) == upstreamTemplate.ID:
		group.LaunchTemplate = eksconfig.Known(specfield.FillUnset(template, upstreamTemplate))
	}
	return group
}

func classifyTemplate(group eksconfig.LiveGroup, versioned bool, server *Server) eksconfig.TemplateKind {
	hasContents := group.Upstream != nil && group.Upstream.ResourceTags.IsKnown()
	hasStatus := server.ManagedLaunchTemplateID != "" || server.Upstream != nil || server.Phase != ""
	switch {
	case group.Current.LaunchTemplate.IsKnown():
		return eksconfig.CustomTemplate
	case group.Pending, group.TemplateUnread,
		// Rancher's write-back leaves resourceTags null on a group that was created outside Rancher.
		group.Unconfirmed && !server.Spec.Imported && group.Current.ResourceTags.IsKnown(),
		server.ManagedLaunchTemplateID != "" && (versioned || hasContents),
		!hasStatus && !server.Spec.Imported:
		return eksconfig.ManagedTemplate
	}
	return eksconfig.NoTemplate
}
