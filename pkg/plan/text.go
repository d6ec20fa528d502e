package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/terminal"
)

// TextOptions configures [Plan.Text].
type TextOptions struct {
	// Subject is the heading of the changes outside any group. The default is "cluster".
	Subject string
	// Color adds ANSI colors.
	Color bool
}

var actionStyles = map[Action]struct{ label, color, note string }{
	Create:      {"+ create", "32", ""},
	Update:      {"~ update", "33", ""},
	Roll:        {"! ROLL", "1;31", "replaces every node"},
	Replace:     {"! REPLACE", "1;31", "replaces the group and every node"},
	Delete:      {"- DELETE", "1;31", "removes every node"},
	Unsupported: {"x UNSUPPORTED", "1;35", ""},
}

// Text returns the plan for a terminal: the operator's failure, the changes by node group, the
// steps if there are several, and a count. Control characters in values are escaped.
func (p Plan) Text(opts TextOptions) string {
	w := textWriter{TextOptions: opts}
	if p.Failure != "" {
		fmt.Fprintf(&w, "Rancher reports a failure: %s\n\n", terminal.Escape(p.Failure))
	}
	switch {
	case len(p.Changes) > 0:
		w.writeChanges(p)
	case len(p.Steps) > 0:
		w.WriteString("No changes in AWS. The spec must still be written, to undo the failing edit.\n")
	default:
		w.WriteString("No changes.\n")
	}
	return w.String()
}

type textWriter struct {
	strings.Builder
	TextOptions
}

func (w *textWriter) writeChanges(p Plan) {
	var previousHeading string
	counts := map[Action]int{}
	for _, change := range p.Changes {
		heading := cmp.Or(w.Subject, "cluster")
		if _, name, inGroup := change.Path.Group(); inGroup {
			heading = fmt.Sprintf("node group %q", name)
		}
		if heading != previousHeading {
			if previousHeading != "" {
				w.WriteString("\n")
			}
			previousHeading = heading
			w.WriteString(w.colorize("1", terminal.Escape(heading)) + "\n")
		}
		w.writeChange(change)
		if change.Action != Create || change.Path.Field() == "" {
			counts[change.Action]++
		}
	}
	if len(p.Steps) > 1 {
		w.writeSteps(p.Steps)
	}
	if c := p.Capacity; c != nil && len(p.Steps) > 1 {
		fmt.Fprintf(w, "Nodes: %d now, and at most %d more. Groups: at most %d.\n", c.NodeCount, c.PeakExtraNodes, c.PeakGroupCount)
	}
	var replaced string
	if counts[Replace] > 0 {
		replaced = fmt.Sprintf(" %d to replace,", counts[Replace])
	}
	fmt.Fprintf(w, "\nPlan: %d to create, %d to update, %d to roll,%s %d to delete, %d unsupported.\n",
		counts[Create], counts[Update], counts[Roll], replaced, counts[Delete], counts[Unsupported])
}

func (w *textWriter) colorize(color, text string) string {
	if !w.Color {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

func (w *textWriter) writeChange(change Change) {
	style := actionStyles[change.Action]
	w.WriteString("  " + w.colorize(style.color, style.label))
	if field := change.Path.Field(); field != "" {
		to := "(not known yet)"
		if !change.Unknown {
			to = formatValue(change.To)
		}
		fmt.Fprintf(w, " %s: %s -> %s", terminal.Escape(field), formatValue(change.From), to)
	}
	if note := formatNote(change); note != "" {
		w.WriteString("  " + w.colorize(style.color, "("+note+")"))
	}
	w.WriteString("\n")
	for _, setting := range change.Settings {
		fmt.Fprintf(w, "      %s: %s -> %s\n", terminal.Escape(setting.Name), formatValue(setting.From), formatValue(setting.To))
	}
	if fields, ok := change.To.(map[string]any); ok && change.Action == Create {
		w.writeNewFields(fields)
	}
}

func formatNote(change Change) string {
	note := actionStyles[change.Action].note
	if fields, ok := change.From.(map[string]any); ok && change.Action == Delete && fields["desired_size"] != nil {
		return note + ", currently " + formatValue(fields["desired_size"])
	}
	switch change.Reason {
	case ReasonTrimmed:
		return strings.TrimPrefix(note+"; Rancher trims the live value on any write", "; ")
	case ReasonCreateFailed:
		return "EKS failed to create the group"
	case ReasonInvalidValue:
		return "invalid value"
	default:
		return note
	}
}

// writeNewFields omits empty values, except those that determine who can reach the endpoint.
func (w *textWriter) writeNewFields(fields map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := formatValue(fields[name])
		if name == "public_access" || name == "private_access" || !slices.Contains([]string{`""`, "[]", "{}", "false"}, value) {
			fmt.Fprintf(w, "      %s: %s\n", terminal.Escape(name), value)
		}
	}
}

func (w *textWriter) writeSteps(steps []Step) {
	w.WriteString("\nSteps, each written after the previous one has converged:\n")
	for i, step := range steps {
		fmt.Fprintf(w, "  %d. %s", i+1, terminal.Escape(step.Summary))
		if len(step.Creates) > 0 {
			if step.Summary != createSummary {
				w.WriteString("; " + createSummary)
			}
			fmt.Fprintf(w, " %s", formatValue(step.Creates))
		}
		if len(step.Deletes) > 0 {
			fmt.Fprintf(w, " %s", formatValue(step.Deletes))
		}
		if len(step.WaitFor) > 0 {
			fmt.Fprintf(w, "; wait until %s are active", formatValue(step.WaitFor))
		}
		if step.NodeCount != nil {
			fmt.Fprintf(w, " (%d nodes)", *step.NodeCount)
		}
		w.WriteString("\n")
	}
}

// formatValue returns a value as one line of JSON that is safe for a terminal.
func formatValue(value any) string {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprintf("%q", fmt.Sprint(value))
	}
	return terminal.Escape(strings.TrimSuffix(b.String(), "\n"))
}
