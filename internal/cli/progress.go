package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/drover/drover/internal/terminal"
	"github.com/drover/drover/pkg/apply"
)

const (
	redrawInterval = time.Second
	// heartbeatInterval keeps a CI job from being ended for lack of output.
	heartbeatInterval = time.Minute

	clearLine            = "\r\x1b[K"
	defaultTerminalWidth = 80
)

// progressPrinter shows each step with its elapsed time and what it is waiting for. On a terminal
// the wait is one line that is redrawn.
type progressPrinter struct {
	w      io.Writer
	prefix string
	// getWidth returns the number of columns. It is nil unless w is a terminal.
	getWidth func() int

	mu         sync.Mutex
	waitingFor string
	startTime  time.Time
}

// newProgressPrinter prints plain lines that start with label, unless that is "". Several clusters cannot share the live line.
func newProgressPrinter(w io.Writer, label string) *progressPrinter {
	if label != "" {
		return &progressPrinter{w: w, prefix: terminal.Escape(label) + ": "}
	}
	if escaping, ok := w.(*escapingWriter); ok {
		w = escaping.raw // The printer writes ANSI sequences, and escapes the events itself.
	}
	p := &progressPrinter{w: w}
	if file, ok := w.(*os.File); ok && supportsANSI(w) {
		p.getWidth = func() int {
			if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
				return width
			}
			return defaultTerminalWidth
		}
	}
	return p
}

// start repeats the current wait at an interval, until stop is called.
func (p *progressPrinter) start() (stop func()) {
	interval := heartbeatInterval
	if p.getWidth != nil {
		interval = redrawInterval
	}
	done := make(chan struct{})
	var repeater sync.WaitGroup
	repeater.Go(func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-done:
				return
			case <-ticks:
				p.mu.Lock()
				p.printWait()
				p.mu.Unlock()
			}
		}
	})
	return func() {
		close(done)
		repeater.Wait()
		p.clearWait()
	}
}

func (p *progressPrinter) handleEvent(event apply.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clearWait()
	p.startTime, p.waitingFor = time.Now().Add(-event.Elapsed), terminal.Escape(event.WaitingFor)
	switch event.Kind {
	case apply.StepStarted:
		fmt.Fprintf(p.w, "%sStep %d of %d: %s\n", p.prefix, event.Step, event.StepCount, terminal.Escape(event.Summary))
	case apply.StepFinished:
		fmt.Fprintf(p.w, "%sStep %d of %d finished in %v\n", p.prefix, event.Step, event.StepCount, event.Elapsed.Round(time.Second))
	case apply.Waiting:
		// The live line is truncated, so a long explanation is also printed in full.
		if line := p.formatWait(); p.getWidth != nil && len([]rune(line)) >= p.getWidth() {
			fmt.Fprintln(p.w, line)
		}
		p.printWait()
	}
}

func (p *progressPrinter) formatWait() string {
	return fmt.Sprintf("%s  [%v] waiting for %s", p.prefix, time.Since(p.startTime).Round(time.Second), p.waitingFor)
}

func (p *progressPrinter) printWait() {
	switch {
	case p.waitingFor == "":
	case p.getWidth == nil:
		fmt.Fprintln(p.w, p.formatWait())
	default:
		// A line that wraps could not be cleared.
		fmt.Fprintf(p.w, "%s%.*s", clearLine, p.getWidth()-1, p.formatWait())
	}
}

func (p *progressPrinter) clearWait() {
	if p.getWidth != nil && p.waitingFor != "" {
		fmt.Fprint(p.w, clearLine)
	}
	p.waitingFor = ""
}
