package stack

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/drover/drover/test/e2e/internal/fakeaws"
)

// StartIsolatedEmulator starts the AWS emulator, and changes the environment of this process and its
// children: dummy AWS keys, no instance metadata, no user configuration, and a proxy that opens no
// outbound connection. It writes the emulator's CA bundle to directory. Call it once, before any
// HTTP request.
func StartIsolatedEmulator(directory string) (*fakeaws.Emulator, error) {
	emulator, err := fakeaws.Start()
	if err != nil {
		return nil, err
	}
	if err := isolateEnvironment(emulator, filepath.Join(directory, "ca.pem")); err != nil {
		emulator.Close()
		return nil, err
	}
	emulator.BypassProxy()
	return emulator, nil
}

func isolateEnvironment(emulator *fakeaws.Emulator, bundlePath string) error {
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if upper := strings.ToUpper(name); strings.HasPrefix(upper, "AWS_") || strings.HasPrefix(upper, "RANCHER_") || strings.HasSuffix(upper, "_PROXY") {
			if err := os.Unsetenv(name); err != nil {
				return err
			}
		}
	}
	if err := os.WriteFile(bundlePath, emulator.CertificateAuthority(), 0o600); err != nil {
		return err
	}
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID":           "dummy",
		"AWS_SECRET_ACCESS_KEY":       "dummy",
		"AWS_EC2_METADATA_DISABLED":   "true",
		"AWS_CONFIG_FILE":             os.DevNull,
		"AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
		"AWS_CA_BUNDLE":               bundlePath,
		"CHECKPOINT_DISABLE":          "1",
		"KUBECONFIG":                  os.DevNull,
		"HTTP_PROXY":                  emulator.URL,
		"HTTPS_PROXY":                 emulator.URL,
		"NO_PROXY":                    "127.0.0.1,localhost",
	} {
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	return emulator.CheckIsProxy()
}
