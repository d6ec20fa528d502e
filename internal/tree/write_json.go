package tree

import (
	"encoding/json"
	"io"
)

// WriteJSON writes a value as indented JSON. Nothing is written if it cannot be encoded.
func WriteJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
