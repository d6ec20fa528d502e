package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/drover/drover/internal/grouptemplate"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/terraform"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/apply"
	"github.com/drover/drover/pkg/apply/awsaccess"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/rancher"
)

// fileNamePattern is a DNS label, as Rancher requires of a name. It is safe on every file system.
var fileNamePattern = regexp.MustCompile(`^[a-z0-9][-a-z0-9]{0,62}$`)

// exportAll writes one file for each EKS cluster. It keeps an existing file, which may have edits.
func exportAll(flags *rancherFlags, out output, directory string) error {
	// -o selects the format of the files, and not of the summary.
	console := output{cmd: out.cmd, format: &choice{value: "text"}}
	var clusters []*rancher.Cluster
	rancherClient, err := flags.newClient()
	if err == nil {
		clusters, err = rancherClient.List(out.cmd.Context(), "")
	}
	if err != nil {
		return console.fail(diagnoseRancherError(err))
	}
	if err := os.MkdirAll(directory, 0o750); err != nil {
		return console.fail(tree.Diagnose(err, directory))
	}
	nameCounts := map[string]int{}
	for _, cluster := range clusters {
		nameCounts[cluster.Name]++
	}
	var diags eksconfig.Diagnostics
	access := awsaccess.New("")
	var writtenCount, keptCount int
	for _, cluster := range clusters {
		if cluster.Removed != "" {
			continue
		}
		name := cluster.Name
		if nameCounts[name] > 1 || !fileNamePattern.MatchString(name) {
			name = url.QueryEscape(cluster.ID)
		}
		text, extension, more := encodeSpec(out.cmd.Context(), access, cluster, out.format.value)
		if diags = append(diags, labelDiagnostics(name, more)...); more.HasErrors() {
			continue
		}
		path := filepath.Join(directory, name+extension)
		if err := writeNewFile(path, text); errors.Is(err, fs.ErrExist) {
			keptCount++
		} else if err != nil {
			return console.fail(append(diags, tree.Diagnose(err, path)...))
		} else {
			writtenCount++
		}
	}
	return console.printReport(nil, fmt.Sprintf("Files in %s: %d written, %d already existed and were kept.\n", directory, writtenCount, keptCount), diags)
}

func encodeSpec(ctx context.Context, access apply.AWS, cluster *rancher.Cluster, format string) (text []byte, extension string, diags eksconfig.Diagnostics) {
	live := cluster.Live()
	spec, diags := job.Export(live), diagnoseStatus(live)
	if format == "hcl" {
		text, more := terraform.WriteDroverResource(spec, cluster.ID, cluster.Name)
		return text, ".tf", append(diags, more...)
	}
	diags = append(diags, readNodeSettings(ctx, access, &spec)...)
	write := tree.WriteYAML
	if format == "json" {
		write = tree.WriteJSON
	}
	var buffer bytes.Buffer
	if err := write(&buffer, spec); err != nil {
		diags = append(diags, tree.Diagnose(err, "")...)
	}
	return buffer.Bytes(), "." + format, diags
}

// readNodeSettings replaces the references to generated launch templates with their settings.
func readNodeSettings(ctx context.Context, access apply.AWS, spec *eksconfig.Cluster) (diags eksconfig.Diagnostics) {
	if !slices.ContainsFunc(spec.Groups(), func(g eksconfig.NodeGroup) bool { return g.LaunchTemplate.OrZero().IsGenerated() }) {
		return nil
	}
	source, err := access.OpenTemplates(ctx, spec.Region.OrZero())
	if err != nil {
		diags.Warnf(launchtemplate.CodeCallFailed, eksconfig.At("node_groups"), "node settings are shown as launch_template references, because there is no AWS access: %v", err)
		return diags
	}
	return grouptemplate.ReadSettings(ctx, spec, source)
}

// writeNewFile leaves no partial file, which a later run would keep.
func writeNewFile(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
