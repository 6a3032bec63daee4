package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// enabled reads a switch as the hub's own clients do.
func enabled(variable string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv(variable)))
}

// place returns the path that variable names, or else name in the hub's home.
// No shell has expanded a "~" that came from a service unit or an .env file, so
// like the hub's own clients it does that itself.
func place(variable, name string) (string, error) {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	path := cmp.Or(os.Getenv(variable), filepath.Join(home, name))
	rest, ok := strings.CutPrefix(path, "~")
	if !ok || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w: set HF_HOME to a folder for models", err)
	}
	return filepath.Join(user, rest), nil
}

// token returns HF_TOKEN, or else the token that "hf auth login" saved, or "".
func token() (string, error) {
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" || enabled("HF_HUB_DISABLE_IMPLICIT_TOKEN") {
		return token, nil
	}
	path, err := place("HF_TOKEN_PATH", "token")
	if err != nil {
		return "", nil //nolint:nilerr // With no home, nothing was saved.
	}
	saved, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("reading the hub's saved token: %w: set HF_TOKEN, or HF_HUB_DISABLE_IMPLICIT_TOKEN=1 to do without", err)
	}
	return strings.TrimSpace(strings.TrimPrefix(string(saved), "\uFEFF")), nil
}
