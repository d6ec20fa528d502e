package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/pkg/launchtemplate"
	"github.com/drover/drover/pkg/launchtemplate/ec2source"
	"github.com/drover/drover/pkg/server"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// The server has a small live heap, so the default GOGC would collect garbage every dozen requests.
	serveGCPercent = 400
	// memoryPerRequest is a soft limit, which keeps serveGCPercent from multiplying the heap of large requests.
	memoryPerRequest = 192 << 20
)

func newServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the HTTP API, and a page that edits a cluster",
		Long: `Serve the HTTP API, and a page that edits a cluster. It is stateless and never writes to AWS.

A non-loopback address requires a bearer token, from --token-file or ` + tokenVariable + `. On
SIGINT or SIGTERM it completes the requests in progress, and exits.`,
		Args: cobra.NoArgs,
	}
	flags, source := addServeFlags(cmd), addSource(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		address, err := flags.validate(cmd)
		if err != nil {
			return err
		}
		var diags eksconfig.Diagnostics
		flags.Templates, diags = newTemplateProvider(source)
		output{cmd: cmd}.printDiagnostics(diags)
		if diags.HasErrors() {
			return exitError(exitFailure)
		}
		if err := flags.serve(cmd, address); err != nil {
			cmd.PrintErrln("drover:", err)
			return exitError(exitFailure)
		}
		return nil
	}
	return cmd
}

// newTemplateProvider creates a client per request, because the other commands' sources cache
// lookups indefinitely. It returns nil if no flag selects a source.
func newTemplateProvider(source *sourceFlags) (func(*http.Request, server.Account) (launchtemplate.Source, error), eksconfig.Diagnostics) {
	if source.aws {
		cfg, diags := loadAWS(source.cmd.Context(), eksconfig.DefaultRegion)
		return func(_ *http.Request, account server.Account) (launchtemplate.Source, error) {
			regional := cfg.Copy()
			regional.Region = account.Region
			return ec2source.New(regional), nil
		}, diags
	}
	getSource, diags := source.open()
	listing := getSource(eksconfig.DefaultRegion)
	if listing == nil {
		return nil, diags
	}
	return func(*http.Request, server.Account) (launchtemplate.Source, error) { return listing, nil }, diags
}

func (f *serveFlags) serve(cmd *cobra.Command, address *net.TCPAddr) error {
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	if !f.quiet {
		f.Logger = log
	}
	httpServer := &http.Server{
		Handler:           server.New(f.Options),
		ReadHeaderTimeout: min(headerTimeout, f.Timeout),
		ReadTimeout:       f.Timeout,
		// Leave time to write the response to a request that timed out.
		WriteTimeout:   2 * f.Timeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: maxHeaderBytes,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	scheme, accept := "http", httpServer.Serve
	if f.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
		if err != nil {
			return fmt.Errorf("reading --tls-cert and --tls-key: %w", err)
		}
		httpServer.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
		scheme, accept = "https", func(listener net.Listener) error { return httpServer.ServeTLS(listener, "", "") }
	} else if !address.IP.IsLoopback() {
		log.Warn("TLS is disabled, so the token and clusters are sent unencrypted: pass --tls-cert and --tls-key, or use a reverse proxy")
	}

	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(serveGCPercent)
	}
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(int64(f.MaxConcurrentRequests) * memoryPerRequest)
	}
	ctx, stop := notifyInterrupt(cmd.Context())
	defer stop()
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w: choose another address with --listen", err)
	}
	serveErr := make(chan error, 1)
	go func() { serveErr <- accept(listener) }()
	fmt.Fprintf(cmd.OutOrStdout(), "Serving on %s://%s/\n", scheme, formatBrowserAddress(listener.Addr().(*net.TCPAddr)))

	select {
	case err := <-serveErr:
		return err
	case <-ctx.Done():
	}
	log.Info("shutting down")
	shutdownCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), httpServer.WriteTimeout)
	defer cancel()
	if err := httpServer.Shutdown(shutdownCtx); err != nil {
		return errors.Join(fmt.Errorf("waiting for requests in progress: %w", err), httpServer.Close())
	}
	return nil
}

// formatBrowserAddress returns an address that a browser on this machine can open.
func formatBrowserAddress(address *net.TCPAddr) string {
	if address.IP.IsUnspecified() {
		return net.JoinHostPort("localhost", strconv.Itoa(address.Port))
	}
	return address.String()
}
