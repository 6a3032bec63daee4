package agent

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

func lookUp(pid int) (process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, err
	}
	p := process{pid: pid, parent: int(info.Eproc.Ppid), started: uint64(info.Proc.P_starttime.Nano())}
	p.args = []string{unix.ByteSliceToString(info.Proc.P_comm[:])}
	// The number of arguments, the program's path, padding, the arguments and
	// then the environment. Refused for another user's process.
	if raw, err := unix.SysctlRaw("kern.procargs2", pid); err == nil && len(raw) > 4 {
		count := int(binary.NativeEndian.Uint32(raw))
		_, rest, _ := strings.Cut(string(raw[4:]), "\x00")
		if words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00"); count > 0 && count <= len(words) {
			p.args = words[:count]
		}
	}
	return p, nil
}

// systemID is empty because start times here are dates, which do not repeat.
func systemID() string { return "" }
