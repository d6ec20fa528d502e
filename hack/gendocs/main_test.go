package main

import (
	"os"
	"testing"

	"github.com/drover/drover/internal/assert"
)

func TestGeneratedPages_AreCurrent(t *testing.T) {
	pages, err := generatePages("../..")
	assert.NoError(t, err)
	for path, expected := range pages {
		actual, err := os.ReadFile(path)
		assert.NoError(t, err)
		assert.Equal(t, expected, string(actual), "%s is out of date: run make generate", path)
	}
}
