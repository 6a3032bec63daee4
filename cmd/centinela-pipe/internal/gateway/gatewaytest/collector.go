package gatewaytest

import (
	"bytes"
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// A Collector is the OpenTelemetry Collector's OTLP receiver, on loopback.
// .ci/setup.d/team.sh builds it.
type Collector struct {
	URL  string
	Kill func()

	t               testing.TB
	address, output string
}

// A LogRecord is one that the receiver has understood.
type LogRecord struct {
	Resource, Attributes         map[string]any
	Time, Observed               time.Time
	Scope, Severity, Event, Body string
}

// StartCollector starts one that lasts until the test ends.
func StartCollector(t testing.TB) *Collector {
	t.Helper()
	address := FreeAddress(t)
	c := &Collector{URL: "http://" + address, t: t, address: address, output: filepath.Join(t.TempDir(), "records.ndjson")}
	c.Restart()
	return c
}

// FreeAddress returns one on loopback that nothing listens on.
func FreeAddress(t testing.TB) string {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return free.Addr().String()
}

// Restart starts a killed receiver again, on the same port.
func (c *Collector) Restart() {
	c.t.Helper()
	output, err := os.OpenFile(c.output, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		c.t.Fatal(err)
	}
	defer output.Close()
	cmd := exec.CommandContext(c.t.Context(), Program(c.t, "otlp-receiver"), c.address)
	cmd.Stdout, cmd.Stderr = output, os.Stderr
	c.Kill = Start(c.t, cmd)
	Eventually(c.t, "the collector listens", func() bool {
		conn, err := net.Dial("tcp", c.address)
		return err == nil && conn.Close() == nil
	})
}

// Records returns all that have arrived.
func (c *Collector) Records() (all []LogRecord) {
	data, _ := os.ReadFile(c.output) // then there are none
	for line := range bytes.Lines(data) {
		var r LogRecord
		if json.Unmarshal(line, &r) == nil { // else it is still being written
			all = append(all, r)
		}
	}
	return all
}
