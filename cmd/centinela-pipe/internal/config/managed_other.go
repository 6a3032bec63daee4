//go:build !windows

package config

import "runtime"

func systemFolder() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support"
	}
	return "/etc"
}

// checkOwner has nothing to check where only an administrator can make the folder.
func checkOwner(string) error { return nil }
