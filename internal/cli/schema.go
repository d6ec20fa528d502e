package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/schema"
	"github.com/drover/drover/internal/tree"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of a spec, for editors",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return output{cmd: cmd}.write(func(w io.Writer) error {
				spec, err := schema.Spec()
				if err != nil {
					return err
				}
				return tree.WriteJSON(w, spec)
			})
		},
	}
}
