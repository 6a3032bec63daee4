//go:build !linux

package llama

import "os/exec"

// dieWithParent has no means here: Close or the terminal ends the child.
func dieWithParent(*exec.Cmd) {}
