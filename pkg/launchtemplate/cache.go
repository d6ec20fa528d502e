package launchtemplate

import (
	"context"
	"slices"
	"sync"

	"github.com/drover/drover/pkg/eksconfig"
)

// Cached returns a source that never repeats a request, even from concurrent goroutines. It also
// caches errors and never expires: create one per command or request.
func Cached(source Source) Source {
	cached := &cache{Source: source, templates: map[Ref]*cachedTemplate{}}
	if nodeSource, ok := source.(NodeSource); ok {
		return &nodeCache{Source: cached, uncached: nodeSource}
	}
	return cached
}

type cache struct {
	Source
	mu        sync.Mutex
	templates map[Ref]*cachedTemplate
}

type cachedTemplate struct {
	mu sync.Mutex
	historyReader
}

func (c *cache) Versions(ctx context.Context, ref Ref, only ...eksconfig.TemplateVersion) (History, error) {
	if ref.ID != "" {
		ref.Name = ""
	}
	t := c.getOrStore(ref, &cachedTemplate{historyReader: historyReader{ref: ref}})
	t.mu.Lock()
	defer t.mu.Unlock()
	t.read(ctx, c.Source, only...)
	if t.err != nil {
		return History{}, t.err
	}
	c.getOrStore(Ref{ID: t.ID}, t)
	if !t.Saved { // a listing may contain two templates with the same name
		c.getOrStore(Ref{Name: t.Name}, t)
	}
	return t.selectVersions(only), nil
}

// getOrStore returns the entry for ref, storing t if there is none.
func (c *cache) getOrStore(ref Ref, t *cachedTemplate) *cachedTemplate {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.templates[ref] == nil {
		c.templates[ref] = t
	}
	return c.templates[ref]
}

// historyReader accumulates the versions read from one template.
type historyReader struct {
	History
	ref       Ref
	err       error
	requested map[eksconfig.TemplateVersion]bool
	// isComplete is true once every version has been read.
	isComplete bool
}

// read requests the versions in only that have not been requested yet, or all versions if only is
// empty. It returns the newly read versions.
func (t *historyReader) read(ctx context.Context, source Source, only ...eksconfig.TemplateVersion) []Version {
	if t.err != nil || t.isComplete {
		return nil
	}
	if t.requested == nil {
		t.requested = map[eksconfig.TemplateVersion]bool{}
	}
	missing := slices.DeleteFunc(slices.Clone(only), func(v eksconfig.TemplateVersion) bool {
		known := t.requested[v] || t.Find(v) != nil
		t.requested[v] = true
		return known
	})
	if len(only) > 0 && len(missing) == 0 {
		return nil
	}
	history, err := source.Versions(ctx, t.ref, missing...)
	if t.err = err; err != nil {
		return nil
	}
	t.Template, t.Saved, t.isComplete = history.Template, history.Saved, len(only) == 0
	t.Add(history.Versions...)
	return history.Versions
}

// selectVersions returns a copy with the versions in only, or with all if only is empty.
func (h *History) selectVersions(only []eksconfig.TemplateVersion) History {
	part := History{Template: h.Template, Saved: h.Saved}
	if len(only) == 0 {
		part.Versions = slices.Clone(h.Versions)
		return part
	}
	for _, desired := range only {
		if version := h.Find(desired); version != nil {
			part.Versions = append(part.Versions, *version)
		}
	}
	part.Add()
	return part
}
