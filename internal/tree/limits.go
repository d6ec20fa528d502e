package tree

import "github.com/drover/drover/pkg/eksconfig"

// The limits on input.
const (
	MaxBytes = 64 << 20
	MaxDepth = 100
	// MaxValues limits the number of values in one file, with aliases expanded.
	MaxValues = 4_000_000
	// bytesPerValue is the string length that counts as one more value, so that aliases cannot
	// repeat a long string without limit.
	bytesPerValue = 64
	// maxDiagnostics limits the diagnostics of one decoder, because an alias repeats its anchor's errors.
	maxDiagnostics = 1000
)

// valueCounter enforces [MaxDepth] and [MaxValues].
type valueCounter struct{ valueCount int }

// addValues counts values at depth, and returns an [Error] if a limit is exceeded.
func (c *valueCounter) addValues(count, depth int, position Position) error {
	if depth > MaxDepth {
		return newDepthError(position)
	}
	if c.valueCount += count; c.valueCount > MaxValues {
		return position.Errorf(eksconfig.CodeTooLarge, "the file has more than the maximum of %d values, with aliases expanded: split it, or use fewer aliases", MaxValues)
	}
	return nil
}

func newDepthError(position Position) error {
	return position.Errorf(eksconfig.CodeTooLarge, "values are nested deeper than the maximum of %d levels", MaxDepth)
}
