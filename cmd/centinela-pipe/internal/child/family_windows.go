package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A family is a program in a job object, which the system ends when this
// process's handle to it closes.
type family struct {
	process *os.Process
	job     windows.Handle // 0 if the program is in none
	closing sync.Once
}

func caught() []os.Signal { return []os.Signal{os.Interrupt, syscall.SIGTERM} }

func startFamily(cmd *exec.Cmd, foreground bool) (*family, error) {
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	f := &family{process: cmd.Process}
	if foreground {
		return f, nil
	}
	// Where jobs are not allowed, the program still runs and can be killed.
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return f, nil
	}
	f.job = job
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	_ = cmd.Process.WithHandle(func(process uintptr) {
		_ = windows.AssignProcessToJobObject(job, windows.Handle(process))
	})
	return f, nil
}

// forward has nothing to send: the console tells every process attached to it.
func (*family) forward(sig os.Signal) (final bool) { return sig == syscall.SIGTERM }

// terminate kills, since Windows has no gentler request.
func (f *family) terminate() { f.kill() }
func (f *family) kill()      { _ = f.process.Kill() }

// release ends what the program left behind.
func (f *family) release() {
	f.closing.Do(func() {
		if f.job != 0 {
			_ = windows.CloseHandle(f.job)
		}
	})
}

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
