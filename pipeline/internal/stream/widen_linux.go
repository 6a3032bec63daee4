package stream

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// pipeSize holds two batches, so that the other end works while we do.
const pipeSize = 2 * readSize

// widen enlarges end, if it is a pipe, from the usual 64 KiB. That halves the
// system calls and context switches of a busy stream. It is only a hint.
func widen(end any) {
	file, ok := end.(syscall.Conn)
	if !ok {
		return
	}
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if size, err := unix.FcntlInt(fd, unix.F_GETPIPE_SZ, 0); err == nil && size < pipeSize {
				_, _ = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, pipeSize)
			}
		})
	}
}
