package document

import (
	"io"
	"os"

	"github.com/drover/drover/internal/decode"
	"github.com/drover/drover/internal/tree"
	"github.com/drover/drover/pkg/eksconfig"
)

// Stdin is the path of standard input.
const Stdin = "-"

type (
	// Options configures [Read].
	Options = decode.Options
	// ServerObject is a cluster as a server stores it.
	ServerObject = decode.ServerObject
)

// ReadFile returns the text of a file or of standard input, and its name for diagnostics.
func ReadFile(path string, stdin io.Reader) (text []byte, name string, err error) {
	if path == Stdin {
		text, err = tree.ReadText(stdin, "<stdin>")
		return text, "<stdin>", err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, path, err
	}
	defer file.Close()
	text, err = tree.ReadText(file, path)
	return text, path, err
}

// Read calls visit with each cluster in YAML or JSON text, and returns the diagnostics that belong to no cluster.
func Read(text []byte, file string, opts Options, visit func(*Document)) eksconfig.Diagnostics {
	return decode.Text(text, file, opts, func(cluster *decode.Cluster) { visit(newDocument(cluster)) })
}

// FromTree is [Read] for root, which is at a JSON Pointer in a larger document.
func FromTree(root *tree.Node, pointer string, opts Options, visit func(*Document)) eksconfig.Diagnostics {
	return decode.Tree(root, pointer, opts, func(cluster *decode.Cluster) { visit(newDocument(cluster)) })
}

// FromSpec returns the document of a map that has the keys of a spec, and may have sensitive values.
func FromSpec(root *tree.Node, unknownKeySeverity eksconfig.Severity) *Document {
	d := newDocument(decode.Spec(root, "", unknownKeySeverity))
	d.secrets = collectSecrets(root, false, false)
	return d
}

func newDocument(cluster *decode.Cluster) *Document {
	d := &Document{
		Config: cluster.Config, Server: cluster.Server, Prior: cluster.Prior, Diagnostics: cluster.Diagnostics,
		root: cluster.Root, pointer: cluster.Pointer,
	}
	if cluster.Server != nil {
		d.Address, d.AsSent = cluster.Server.Name, true
	}
	return d
}
