package cli

import (
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"github.com/drover/drover/internal/terminal"
)

// escapingWriter is every command's standard error. It escapes control characters, which can come
// from input files, from Rancher and from AWS. It is safe for concurrent use.
type escapingWriter struct {
	raw io.Writer
	mu  sync.Mutex
}

func (w *escapingWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, err := io.WriteString(w.raw, escapeText(string(text))); err != nil {
		return 0, err
	}
	return len(text), nil
}

// escapeText escapes all control characters except line feeds and tabs.
func escapeText(text string) string {
	parts := strings.Split(text, "\t")
	for i, part := range parts {
		parts[i] = terminal.EscapeLines(part)
	}
	return strings.Join(parts, "\t")
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func supportsANSI(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }
