package agent

import (
	"errors"
	"unsafe"

	"golang.org/x/sys/windows"
)

func lookUp(pid int) (process, error) {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return process{}, err
	}
	defer windows.CloseHandle(h)

	var created, exited, kernel, user windows.Filetime
	var basic windows.PROCESS_BASIC_INFORMATION
	if err := errors.Join(
		windows.GetProcessTimes(h, &created, &exited, &kernel, &user),
		windows.NtQueryInformationProcess(h, windows.ProcessBasicInformation, unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil),
	); err != nil {
		return process{}, err
	}
	p := process{pid: pid, parent: int(basic.InheritedFromUniqueProcessId), started: uint64(created.Nanoseconds())}

	line := new(struct {
		windows.NTUnicodeString
		text [1 << 15]uint16 // the longest command line
	})
	if windows.NtQueryInformationProcess(h, windows.ProcessCommandLineInformation, unsafe.Pointer(line), uint32(unsafe.Sizeof(*line)), nil) == nil {
		p.args, _ = windows.DecomposeCommandLine(line.String())
	}
	return p, nil
}

// systemID is empty because start times here are dates, which do not repeat.
func systemID() string { return "" }
