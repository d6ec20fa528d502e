package awsrules

import "math"

// CheckRange checks that minimum <= n <= maximum. A maximum of math.MaxInt32 is no limit.
func CheckRange(n, minimum, maximum int32) Violations {
	switch {
	case n >= minimum && n <= maximum:
		return nil
	case maximum == math.MaxInt32:
		return errorf(codeOutOfRange, "expected at least %d, got %d", minimum, n)
	}
	return errorf(codeOutOfRange, "expected %d to %d, got %d", minimum, maximum, n)
}

// Sizes is the scaling configuration of a group or pool.
type Sizes[V Optional[int32]] struct {
	Min, Desired, Max V
	// LiveMin and LiveMax apply where Min and Max are not set. An unset desired size is clamped
	// instead, so it has no live value here.
	LiveMin, LiveMax V
}

// Check checks the range of each size, and their order.
func (s Sizes[V]) Check() (vs Violations) {
	getValid := func(size V, field string, minimum int32) (int32, bool) {
		n, ok := size.Get()
		if ok && n < minimum {
			vs.add(CheckRange(n, minimum, math.MaxInt32).inField(field))
			return 0, false
		}
		return n, ok
	}
	minSize, hasMin := getValid(s.Min, "min_size", 0)
	desired, hasDesired := getValid(s.Desired, "desired_size", 0)
	maxSize, hasMax := getValid(s.Max, "max_size", 1)
	boundField := "min_size"
	if _, isSet := s.Min.Get(); !isSet {
		minSize, hasMin = s.LiveMin.Get()
		boundField = "max_size"
	}
	if _, isSet := s.Max.Get(); !isSet {
		maxSize, hasMax = s.LiveMax.Get()
	}
	switch {
	case hasMin && hasMax && minSize > maxSize:
		vs.add(errorf(codeSizeOrder, "expected min_size <= max_size, got min_size %d and max_size %d", minSize, maxSize).inField(boundField))
	case hasDesired && hasMin && desired < minSize:
		vs.add(errorf(codeSizeOrder, "expected desired_size >= min_size, got desired_size %d and min_size %d", desired, minSize).inField("desired_size"))
	case hasDesired && hasMax && desired > maxSize:
		vs.add(errorf(codeSizeOrder, "expected desired_size <= max_size, got desired_size %d and max_size %d", desired, maxSize).inField("desired_size"))
	}
	return vs
}
