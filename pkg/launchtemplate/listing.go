package launchtemplate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

const expectedListingFormat = "expected the output of aws ec2 describe-launch-template-versions, as JSON or YAML"

// Listing is a [Source] backed by saved output of aws ec2 describe-launch-template-versions.
type Listing struct {
	byID      map[string]*History
	idsByName map[string][]string
}

// ReadListing parses one or more concatenated listings, as JSON or YAML. file is the name used in
// diagnostics. The listing is nil if there is an error.
//
// A template has a $Default only if exactly one of its versions is marked as the default. It has no
// $Latest if its listing appears incomplete: it ends with a NextToken, lacks the default version, or
// contains a single version other than 1.
func ReadListing(r io.Reader, file string) (*Listing, eksconfig.Diagnostics) {
	text, err := tree.ReadText(r, file)
	if err != nil {
		return nil, tree.Diagnose(err, file)
	}
	reader := listingReader{templates: map[string]*savedTemplate{}}
	// EC2's responses have keys that its requests lack, and a newer CLI may add more.
	reader.UnknownKey = func(reflect.Type, *tree.Node, eksconfig.Path) bool { return true }
	if err := tree.Parse(text, file, reader.readDocument); err != nil {
		return nil, tree.Diagnose(err, file)
	}
	if reader.Diagnostics.HasErrors() {
		return nil, reader.Diagnostics
	}
	if reader.documentCount == 0 {
		return nil, tree.Diagnose(tree.Position{File: file}.Errorf(CodeBadListing, "the file is empty: %s", expectedListingFormat), file)
	}
	listing := &Listing{byID: map[string]*History{}, idsByName: map[string][]string{}}
	for _, id := range slices.Sorted(maps.Keys(reader.templates)) {
		history := reader.templates[id].buildHistory()
		listing.byID[id] = history
		listing.idsByName[history.Name] = append(listing.idsByName[history.Name], id)
	}
	return listing, nil
}

// Templates implements [Source].
func (l *Listing) Templates(context.Context) ([]Template, error) {
	templates := make([]Template, 0, len(l.byID))
	for _, name := range slices.Sorted(maps.Keys(l.idsByName)) {
		for _, id := range l.idsByName[name] {
			templates = append(templates, l.byID[id].Template)
		}
	}
	return templates, nil
}

// Versions implements [Source].
func (l *Listing) Versions(_ context.Context, ref Ref, only ...eksconfig.TemplateVersion) (History, error) {
	id := ref.ID
	if ids := l.idsByName[ref.Name]; id == "" && len(ids) > 1 {
		return History{}, fmt.Errorf("the saved listing has %d templates named %s, %v: set the id, or list only one region", len(ids), ref.Name, ids)
	} else if id == "" && len(ids) == 1 {
		id = ids[0]
	}
	saved, ok := l.byID[id]
	if !ok {
		return History{}, fmt.Errorf("launch template %s was %w in the saved listing", ref, ErrNotFound)
	}
	return saved.selectVersions(only), nil
}

// savedRow is one version, with the AWS CLI's keys.
type savedRow struct {
	ID          string                  `json:"LaunchTemplateId"`
	Name        string                  `json:"LaunchTemplateName"`
	Number      int64                   `json:"VersionNumber"`
	Description string                  `json:"VersionDescription"`
	IsDefault   bool                    `json:"DefaultVersion"`
	CreatedAt   time.Time               `json:"CreateTime"`
	CreatedBy   string                  `json:"CreatedBy"`
	Data        *eksconfig.TemplateData `json:"LaunchTemplateData"`
}

type savedTemplate struct {
	rows []savedRow
	// isTruncated is true if the last page that contains the template has a NextToken.
	isTruncated bool
}

func (t *savedTemplate) buildHistory() *History {
	history := &History{Template: Template{ID: t.rows[0].ID, Name: t.rows[0].Name}, Saved: true}
	versions := make([]Version, len(t.rows))
	var defaults []int64
	for i, row := range t.rows {
		versions[i] = Version{Number: row.Number, Description: row.Description, CreatedAt: row.CreatedAt.UTC(), CreatedBy: row.CreatedBy, Data: row.Data}
		if row.IsDefault {
			defaults = append(defaults, row.Number)
		}
	}
	history.Add(versions...)
	if len(defaults) > 0 && slices.Min(defaults) == slices.Max(defaults) {
		history.DefaultVersion = defaults[0]
	}
	// The default version cannot be deleted, so a complete listing contains it.
	highest := history.Versions[len(history.Versions)-1].Number
	if !t.isTruncated && len(defaults) > 0 && (len(history.Versions) > 1 || highest == 1) {
		history.LatestVersion = highest
	}
	return history
}

type listingReader struct {
	tree.Decoder
	templates     map[string]*savedTemplate
	documentCount int
}

// readDocument reads a page, or a list of pages or versions as --query and jq produce.
func (r *listingReader) readDocument(node *tree.Node) {
	r.documentCount++
	switch page := node.Get("LaunchTemplateVersions"); {
	case node.Kind == tree.List:
		for i := range node.Children {
			r.readDocument(&node.Children[i])
		}
	case page != nil && page.Kind == tree.List:
		for i := range page.Children {
			r.readRow(&page.Children[i], node.GetString("NextToken") != "")
		}
	case node.Get("LaunchTemplateVersion") != nil || node.Get("VersionNumber") != nil:
		r.readRow(cmp.Or(node.Get("LaunchTemplateVersion"), node), false)
	default:
		r.Addf(eksconfig.Error, CodeBadListing, node, eksconfig.Path{}, "the document has no LaunchTemplateVersions list: %s", expectedListingFormat)
	}
}

func (r *listingReader) readRow(node *tree.Node, isTruncated bool) {
	var row savedRow
	if !r.Decode(node, &row, eksconfig.Path{}) {
		return
	}
	if row.ID == "" || row.Name == "" || row.Number < 1 {
		r.Addf(eksconfig.Error, CodeBadListing, node, eksconfig.Path{}, "the version lacks LaunchTemplateId, LaunchTemplateName or VersionNumber: %s", expectedListingFormat)
		return
	}
	template := r.templates[row.ID]
	if template == nil {
		template = &savedTemplate{}
		r.templates[row.ID] = template
	}
	template.rows, template.isTruncated = append(template.rows, row), isTruncated
}
