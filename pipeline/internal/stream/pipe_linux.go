package stream

import (
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// pipeSize holds two batches, so that the other end works while we do.
const pipeSize = 2 * readSize

// A busyPipe is a file that gets cheaper once much goes through it, if it is a pipe.
//
// It is enlarged from the usual 64 KiB, which halves the system calls. And those that
// need not wait are made without telling Go's scheduler. That takes a long copy for a
// blocked thread, and then keeps a monitor polling.
type busyPipe struct {
	file *os.File
	busy bool // the last read was large
	// raw is set from the first large transfer, for as long as the system lets a call not wait.
	raw   syscall.RawConn
	tried bool

	// The call being made. A closure for each would be allocated.
	call   func(fd uintptr)
	trap   uintptr
	vector unix.Iovec
	done   uintptr
	errno  syscall.Errno
}

func tunedReader(r io.Reader) io.Reader {
	if file, ok := r.(*os.File); ok {
		return &busyPipe{file: file}
	}
	return r
}

func tunedWriter(w io.Writer) io.Writer {
	if file, ok := w.(*os.File); ok {
		return &busyPipe{file: file}
	}
	return w
}

func (p *busyPipe) Read(b []byte) (n int, err error) {
	if p.busy && len(b) > 0 {
		n = p.atOnce(unix.SYS_PREADV2, b)
	}
	if n == 0 {
		n, err = p.file.Read(b)
	}
	p.busy = n >= busySize
	return n, err
}

func (p *busyPipe) Write(b []byte) (done int, err error) {
	if len(b) >= busySize {
		if done = p.atOnce(unix.SYS_PWRITEV2, b); done == len(b) {
			return done, nil
		}
	}
	n, err := p.file.Write(b[done:])
	return done + n, err
}

// atOnce reads or writes what it can without waiting. It leaves errors, and the end of
// the input, for the usual call to meet again.
func (p *busyPipe) atOnce(trap uintptr, b []byte) int {
	if !p.tried {
		p.tried = true
		p.widen()
	}
	if p.raw == nil {
		return 0
	}
	p.trap, p.vector.Base = trap, &b[0]
	p.vector.SetLen(len(b))
	err := p.raw.Control(p.call)
	if p.vector.Base = nil; err == nil && p.errno == 0 {
		return int(p.done)
	}
	if p.errno != unix.EAGAIN {
		p.raw = nil // before Linux 6.4, or a named pipe
	}
	return 0
}

// widen enlarges the file and sets p.raw, if it is a pipe. The size is only a hint.
func (p *busyPipe) widen() {
	raw, err := p.file.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		size, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0)
		if err != nil {
			return
		}
		if p.raw = raw; size < pipeSize {
			_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize)
		}
	})
	p.call = func(fd uintptr) {
		const noOffset = ^uintptr(0)
		p.done, _, p.errno = unix.RawSyscall6(p.trap, fd, uintptr(unsafe.Pointer(&p.vector)), 1, noOffset, noOffset, unix.RWF_NOWAIT)
	}
}
