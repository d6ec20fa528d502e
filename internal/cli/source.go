package cli

import (
	"bytes"
	"io"
	"log"
	"sync"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/document"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
)

// sourceFlags contains the flags that select where launch templates are looked up.
type sourceFlags struct {
	cmd       *cobra.Command
	templates string
	aws       bool
}

// regionalSources returns the template source of a region, or nil if no flag selects one. It is safe for
// concurrent use.
type regionalSources func(region string) launchtemplate.Source

func addSource(cmd *cobra.Command) *sourceFlags {
	s := &sourceFlags{cmd: cmd}
	cmd.Flags().StringVar(&s.templates, "templates", "", "look up launch templates in a `FILE` saved from aws ec2 describe-launch-template-versions")
	cmd.Flags().BoolVar(&s.aws, "aws", false, "look up launch templates in EC2, in the cluster's region")
	cmd.MarkFlagsMutuallyExclusive("templates", "aws")
	return s
}

// open opens the selected source, once for all clusters.
func (s *sourceFlags) open() (regionalSources, eksconfig.Diagnostics) {
	switch {
	case s.aws:
		return s.openEC2()
	case s.cmd.Flags().Changed("templates"):
		listing, diags := s.readListing()
		return func(string) launchtemplate.Source { return listing }, diags
	}
	return func(string) launchtemplate.Source { return nil }, nil
}

// openEC2 creates one cache per region, so that clusters which share a template share its lookup.
func (s *sourceFlags) openEC2() (regionalSources, eksconfig.Diagnostics) {
	_, diags := loadAWS(s.cmd.Context(), eksconfig.DefaultRegion)
	progress := newProgressLogger(s.cmd)
	var mu sync.Mutex
	caches := map[string]launchtemplate.Source{}
	return func(region string) launchtemplate.Source {
		mu.Lock()
		defer mu.Unlock()
		if caches[region] == nil {
			// The region also selects the STS endpoint. A configuration error is reported above.
			cfg, _ := loadAWS(s.cmd.Context(), region)
			client := ec2source.New(cfg)
			client.Progress = progress
			caches[region] = launchtemplate.Cached(client)
		}
		return caches[region]
	}, diags
}

// newProgressLogger returns a function that prints the steps of a long operation, and is safe for concurrent use.
func newProgressLogger(cmd *cobra.Command) func(step string) {
	logger := log.New(cmd.ErrOrStderr(), "drover: ", 0)
	return func(step string) { logger.Print(step) }
}

func (s *sourceFlags) readListing() (*launchtemplate.Listing, eksconfig.Diagnostics) {
	return readFileWith(s.cmd, s.templates, launchtemplate.ReadListing)
}

// readFileWith passes the file at path, or standard input for -, to read.
func readFileWith[T any](cmd *cobra.Command, path string, read func(io.Reader, string) (*T, eksconfig.Diagnostics)) (*T, eksconfig.Diagnostics) {
	text, name, err := document.ReadFile(path, cmd.InOrStdin())
	if err != nil {
		return nil, tree.Diagnose(err, name)
	}
	return read(bytes.NewReader(text), name)
}
