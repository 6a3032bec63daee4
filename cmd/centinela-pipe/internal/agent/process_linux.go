package agent

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
)

func lookUp(pid int) (process, error) {
	dir := "/proc/" + strconv.Itoa(pid)
	stat, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return process{}, err
	}
	p, err := parseStat(string(stat))
	if err != nil {
		return process{}, fmt.Errorf("%s/stat: %w", dir, err)
	}
	p.pid = pid
	if line, _ := os.ReadFile(dir + "/cmdline"); len(line) > 0 {
		p.args = strings.Split(strings.TrimRight(string(line), "\x00"), "\x00")
	}
	for fd := range p.streams {
		target, err := os.Readlink(dir + "/fd/" + strconv.Itoa(fd))
		p.streamsKnown = p.streamsKnown || err == nil
		if strings.HasPrefix(target, "pipe:") || strings.HasPrefix(target, "socket:") {
			p.streams[fd] = target
		}
	}
	return p, nil
}

// parseStat reads the parent and the start time from a line of proc_pid_stat(5).
func parseStat(stat string) (p process, err error) {
	// The second field is the program's name, which may hold any character.
	const state, parent, started = 0, 1, 19
	fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
	if len(fields) <= started {
		return p, errors.New("too few fields")
	}
	if fields[state] == "Z" {
		return p, errors.New("the process has ended")
	}
	if p.parent, err = strconv.Atoi(fields[parent]); err != nil {
		return p, err
	}
	p.started, err = strconv.ParseUint(fields[started], 10, 64)
	return p, err
}

// systemID tells apart the boots and containers that may share a state folder,
// since process ids and start times repeat between them.
func systemID() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return string(boot) + namespace
}
