// Package gatewaytest starts the real programs that the gateway's tests need.
package gatewaytest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"
)

// Patience is how long a test waits for what must happen.
const Patience = 60 * time.Second

// Eventually waits until holds returns true.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Program returns the path of the first of names that is installed. Without one
// the test is skipped or, with CENTINELA_TEST_ALL=1, fails.
func Program(t testing.TB, names ...string) string {
	t.Helper()
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CENTINELA_TEST_ALL") == "1" {
		t.Fatalf("%s is not installed", names[0])
	}
	t.Skipf("%s is not installed", names[0])
	return ""
}

// Start starts cmd and returns a function that kills it and waits for it, which
// is also called when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) (kill func()) {
	t.Helper()
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	kill = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return kill
}

// A Redis is a redis-server on loopback that keeps nothing on disk.
type Redis struct {
	URL  string
	Kill func()

	t    testing.TB
	port int
}

// RedisPassword is in the URL of every [Redis].
const RedisPassword = "store-password"

// StartRedis starts a server that lasts until the test ends.
func StartRedis(t testing.TB) *Redis {
	t.Helper()
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	r := &Redis{t: t, port: free.Addr().(*net.TCPAddr).Port, URL: fmt.Sprintf("redis://:%s@%s/1", RedisPassword, free.Addr())}
	_ = free.Close()
	r.Restart()
	return r
}

// Restart starts a killed server again, empty, on the same port.
func (r *Redis) Restart() {
	r.t.Helper()
	r.Kill = Start(r.t, exec.CommandContext(r.t.Context(), Program(r.t, "redis-server", "valkey-server"), //nolint:gosec // a fixed program
		"--bind", "127.0.0.1", "--port", strconv.Itoa(r.port), "--requirepass", RedisPassword, "--save", "", "--dir", r.t.TempDir()))
	Eventually(r.t, "Redis listens", func() bool {
		conn, err := net.DialTCP("tcp", nil, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: r.port})
		return err == nil && conn.Close() == nil
	})
}
