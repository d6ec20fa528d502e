// Package eksconfigtest provides rapid generators for specs, live clusters, edits and Rancher's
// write-back, and the properties that a translation must have. An embedder runs the properties against its own
// glue with [Check].
//
// rapid picks a new seed for each run. Set RAPID_SEED to repeat one, and RAPID_CHECKS for more cases.
package eksconfigtest
