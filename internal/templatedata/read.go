package templatedata

import (
	"cmp"
	"io"

	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Read parses EC2's LaunchTemplateData as JSON or YAML, bare or under a LaunchTemplateData key. An
// unknown key is an error, and after any error the data is nil. file is the name used in diagnostics.
func Read(r io.Reader, file string) (*eksconfig.TemplateData, eksconfig.Diagnostics) {
	text, err := tree.ReadText(r, file)
	if err != nil {
		return nil, tree.Diagnose(err, file)
	}
	var data *eksconfig.TemplateData
	var decoder tree.Decoder
	documentCount := 0
	err = tree.Parse(text, file, func(root *tree.Node) {
		if documentCount++; len(root.Children) == 1 {
			root = cmp.Or(root.Get("LaunchTemplateData"), root)
		}
		decoder.Decode(root, &data, eksconfig.Path{})
	})
	if err == nil && documentCount != 1 {
		err = tree.Position{File: file}.Errorf(eksconfig.CodeInvalid, "expected one document with EC2's LaunchTemplateData, got %d", documentCount)
	}
	if err != nil {
		return nil, tree.Diagnose(err, file)
	}
	if decoder.Diagnostics.HasErrors() {
		return nil, decoder.Diagnostics
	}
	return data, decoder.Diagnostics
}
