package nodepool

import "strconv"

// keepCurrentSize is the default of max_surge.
const keepCurrentSize = -1

// rollLimits is the capacity limits of a rolling update.
type rollLimits struct {
	// minInService is CloudFormation's MinInstancesInService. If it is not below the group's maximum
	// size, the stack is created but fails at its first roll.
	minInService int32
	// maxSize, unless 0, temporarily replaces max_size.
	maxSize int32
}

// computeRollLimits returns the limits for a group of size nodes. If canExceedMaxSize is true, a
// group at max_size gets room for one more batch, because it could not keep its size otherwise.
func (p *Pool) computeRollLimits(size int32, canExceedMaxSize bool) rollLimits {
	minInService, maxSize := p.MaxSurge.OrZero(), p.MaxSize.OrZero()
	if minInService == keepCurrentSize && !p.RecreateOnChange.OrZero() {
		if canExceedMaxSize && size >= maxSize && size > 0 {
			return rollLimits{minInService: size, maxSize: size + min(size, p.MaxBatchSize.OrZero())}
		}
		minInService = size
	}
	return rollLimits{minInService: max(0, min(minInService, maxSize-1))}
}

func (l rollLimits) formatMinInService() string { return strconv.Itoa(int(l.minInService)) }

func (l rollLimits) formatMaxSize() string {
	if l.maxSize == 0 {
		return ""
	}
	return strconv.Itoa(int(l.maxSize))
}

// parseRollMaxSize returns the temporary maximum size in a stack's parameters, or 0.
func parseRollMaxSize(parameters map[string]string) int32 {
	size, _ := strconv.ParseInt(parameters[rollMaxSizeParameter], 10, 32) // It is "" outside a roll, and missing in format 1.
	return int32(size)
}
