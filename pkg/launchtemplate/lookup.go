package launchtemplate

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/pkg/eksconfig"
)

const (
	concurrentLookups = 4
	// EC2 lists this many versions in one call.
	versionsPerPage = 200
)

// lookup is the state of one template, shared by all references to it.
type lookup struct {
	historyReader
	references []*reference
	// newestByFingerprint and fingerprintsByVersion index the versions read so far.
	newestByFingerprint   map[string]int64
	fingerprintsByVersion map[int64][]string
	// pendingData is the data that needs new versions, in creation order.
	pendingData          []*eksconfig.TemplateData
	pendingByFingerprint map[string]*eksconfig.TemplateData
}

func newLookup(ref Ref) *lookup {
	return &lookup{
		historyReader: historyReader{ref: ref}, newestByFingerprint: map[string]int64{}, fingerprintsByVersion: map[int64][]string{},
		pendingByFingerprint: map[string]*eksconfig.TemplateData{},
	}
}

// lookUpTemplates assigns a lookup to each reference and performs it. Names are looked up first, so a
// template referenced by name in one group and by ID in another is read once.
func lookUpTemplates(ctx context.Context, source Source, references []*reference) {
	byRef := map[Ref]*lookup{}
	var lookups []*lookup
	assignLookups := func(byID bool) {
		for _, r := range references {
			ref := r.sourceRef()
			if (ref.ID != "") != byID {
				continue
			}
			if byID {
				ref.Name = ""
			}
			if byRef[ref] == nil {
				byRef[ref] = newLookup(ref)
				lookups = append(lookups, byRef[ref])
			}
			r.template = byRef[ref]
			r.template.references = append(r.template.references, r)
		}
	}

	assignLookups(false)
	forEachLookup(lookups, func(t *lookup) { t.readReferencedVersions(ctx, source) })
	for _, t := range lookups {
		if t.err == nil {
			byRef[Ref{ID: t.ID}] = t
		}
	}
	assignLookups(true)
	forEachLookup(lookups, func(t *lookup) {
		// A search that fits in one page also returns the individually referenced versions.
		if fitsOnePage := t.LatestVersion > 0 && t.LatestVersion <= versionsPerPage; !fitsOnePage || !t.needsSearch() {
			t.readReferencedVersions(ctx, source)
		}
		if t.needsSearch() {
			t.indexVersions(t.read(ctx, source))
		}
	})
}

func forEachLookup(lookups []*lookup, do func(*lookup)) {
	var group errgroup.Group
	group.SetLimit(concurrentLookups)
	for _, t := range lookups {
		group.Go(func() error {
			do(t)
			return nil
		})
	}
	_ = group.Wait() // each lookup keeps its own error
}

// readReferencedVersions reads the versions that the references and their live groups name.
func (t *lookup) readReferencedVersions(ctx context.Context, source Source) {
	desired := []eksconfig.TemplateVersion{eksconfig.Default, eksconfig.Latest}
	for _, r := range t.references {
		desired = append(desired, r.Version.OrZero())
		if r.namesLiveTemplate() || r.liveRef.Name.OrZero() == "" || r.liveRef.ID.OrZero() == t.ID {
			desired = append(desired, r.liveRef.Version.OrZero(), r.upstreamRef.Version.OrZero())
		}
	}
	desired = slices.DeleteFunc(desired, func(v eksconfig.TemplateVersion) bool { return v == "" || v == eksconfig.Created })
	t.indexVersions(t.read(ctx, source, desired...))
}

func (t *lookup) indexVersions(versions []Version) {
	for _, version := range versions {
		t.fingerprintsByVersion[version.Number] = version.listFingerprints()
		for _, fingerprint := range t.fingerprintsByVersion[version.Number] {
			t.newestByFingerprint[fingerprint] = max(t.newestByFingerprint[fingerprint], version.Number)
		}
	}
}

// needsSearch reports whether some reference's data may be in a version that has not been read.
func (t *lookup) needsSearch() bool {
	return t.err == nil && slices.ContainsFunc(t.references, func(r *reference) bool {
		_, isFinal := t.findMatchingVersion(r)
		return !isFinal
	})
}

// findMatchingVersion returns the version that matches a reference's data, or 0: the live group's
// version if it matches, and otherwise the newest match. isFinal is false while an unread version
// could change the result.
func (t *lookup) findMatchingVersion(r *reference) (number int64, isFinal bool) {
	if r.fingerprint == "" {
		return 0, true
	}
	if version := r.liveRef.Version.OrZero(); version != "" && r.liveRef.ID.OrZero() == t.ID {
		live := t.Find(version)
		if live != nil && slices.Contains(t.fingerprintsByVersion[live.Number], r.fingerprint) {
			return live.Number, true
		}
		if live == nil && !t.requested[version] && !t.isComplete {
			return 0, false
		}
	}
	number = t.newestByFingerprint[r.fingerprint]
	return number, t.isComplete || number > 0 && number == t.LatestVersion
}
