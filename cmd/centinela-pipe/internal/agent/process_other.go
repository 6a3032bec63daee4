//go:build !linux && !darwin && !windows

package agent

import "errors"

// lookUp knows nothing here, so the parent process is taken for the agent.
func lookUp(int) (process, error) { return process{}, errors.ErrUnsupported }

func systemID() string { return "" }
