package form

import (
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/plan"
)

// The sources of a value.
const (
	fromCluster  = "cluster"
	fromGroup    = "group"
	fromTemplate = "template"
	fromDefault  = "default"
)

// State is one field of one cluster or group.
type State struct {
	Name         string         `json:"name"`
	Path         eksconfig.Path `json:"path"`
	Pointer      string         `json:"pointer" doc:"The JSON Pointer of the field in config, whether or not it is set."`
	Value        any            `json:"value" doc:"The value in effect once config is saved, or null for none. User data shows as its size and hash."`
	Unknown      bool           `json:"unknown,omitempty" doc:"The value could not be read, or its template was not looked up."`
	Source       string         `json:"source" enum:"cluster,group,template,default" doc:"The source of the value: the cluster or group, configured or live; the group's custom launch template; or a default."`
	IsConfigured bool           `json:"stated" doc:"Whether config sets the field."`
	Suggestion   string         `json:"suggestion,omitempty" doc:"A value to offer, such as the cluster's version for a group that is behind it."`
	Action       plan.Action    `json:"action,omitempty" enum:"update,roll,unsupported" doc:"The action that a change to the field causes. It is absent where the cluster or group is new, and for a group's name."`
}

// views is a cluster or a group as configured, as expanded and as it is live.
type views[S any] struct {
	path eksconfig.Path
	// live is empty unless isLive is set.
	configured, expanded, live *S
	isLive                     bool
}

// listStates returns the state of each field. ownSource is the source of a configured or live value.
func (s *views[S]) listStates(b *builder, ownSource string) []State {
	fields := specfield.All[S]()
	states := make([]State, 0, len(fields))
	for i := range fields {
		field := &fields[i]
		if !isOffered(field) {
			continue
		}
		path := s.path.Child(field.Name)
		state := State{Name: field.Name, Path: path, Pointer: b.document.Pointer(path), Source: fromDefault}
		state.IsConfigured = b.unreadable[path] || !field.Of(s.configured).IsUnset()
		// Null and empty keep the live value, unless the plan has a change.
		value, live := field.Of(s.expanded), field.Of(s.live)
		keepsLive := live.IsKnown() && !b.changed[path]
		if specfield.IsUnsetOrEmpty(value) && keepsLive {
			value = live
		}
		if state.IsConfigured || keepsLive {
			state.Source = ownSource
		}
		if s.isLive {
			state.Action = plan.LiveAction(b.live, path)
		}
		if state.Unknown = value.IsUnknown() || b.unreadable[path]; !state.Unknown {
			state.Value = specfield.Display(value, field.Secret)
		}
		states = append(states, state)
	}
	return states
}
