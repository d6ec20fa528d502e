// Package layout has the tests of the repository as a whole: its imports, go.mod and links.
package layout
