package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// formatExports returns one line of POSIX shell for each NAME=VALUE entry. A multi-line value is
// written to a file in directory, which its line reads.
func formatExports(variables []string, directory string) (string, error) {
	var exports strings.Builder
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		word := quoteForShell(value)
		if strings.Contains(value, "\n") {
			path := filepath.Join(directory, name)
			if err := os.WriteFile(path, []byte(value), 0o600); err != nil {
				return "", err
			}
			word = `"$(cat ` + quoteForShell(path) + `)"`
		}
		fmt.Fprintf(&exports, "export %s=%s\n", name, word)
	}
	return exports.String(), nil
}

func quoteForShell(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// envFileHeader marks a file that a later sandbox may overwrite and delete.
const envFileHeader = "# Written by drover's sandbox, and valid while it runs.\n"

// writeEnvFile writes the file atomically, so that a script can wait for it, and returns its absolute path.
func writeEnvFile(path, exports string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	if err := checkReplaceable(path); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".sandbox-*")
	if err != nil {
		return "", err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(envFileHeader + exports)
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	return path, os.Rename(file.Name(), path)
}

// checkReplaceable protects a file such as the user's own .env.
func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("the path exists and is not a regular file")
	}
	content, err := os.ReadFile(path)
	if err == nil && len(content) > 0 && !strings.HasPrefix(string(content), envFileHeader) {
		return errors.New("the file exists and was not written by the sandbox: delete it or choose another path")
	}
	return err
}
