package bench

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"centinela.example/centinela-pipe/score/remote"
)

const gatewayToken = "the-benchmark's-scoring-token"

// startGateway runs a gateway on two cores until the benchmark is over.
func startGateway(b *testing.B, args ...string) (url string, pid int) {
	cmd := program{args: guard(b).with("gateway", "--listen", "127.0.0.1:0").with(args...).args, cores: "2"}.command(b)
	cmd.Env = append(cmd.Env, "CENTINELA_GATEWAY_TOKEN="+gatewayToken, "CENTINELA_SESSIONS_TOKEN="+sessionsToken)
	lines := bufio.NewScanner(must(cmd.StdoutPipe()))
	must(0, cmd.Start())
	b.Cleanup(func() {
		must(0, cmd.Process.Kill())
		_ = cmd.Wait()
	})
	for lines.Scan() {
		if url, ok := strings.CutPrefix(lines.Text(), "Scores:"); ok {
			return strings.TrimSpace(url), cmd.Process.Pid
		}
	}
	b.Fatal("the gateway did not start")
	return "", 0
}

// A load is 100 connections, each of which makes one request after another.
// These clients compete with the gateway for the machine's cores.
const connections, requestsEach = 100, 100

// round makes the requests of a load, numbered from 0, and returns their times.
func round(b *testing.B, request func(connection, i int) error) []time.Duration {
	trips := make([]time.Duration, connections*requestsEach)
	var group sync.WaitGroup
	for c := range connections {
		group.Go(func() {
			for i := c * requestsEach; i < (c+1)*requestsEach; i++ {
				start := time.Now()
				if err := request(c, i); err != nil {
					b.Error(err)
					return
				}
				trips[i] = time.Since(start)
			}
		})
	}
	group.Wait()
	return trips
}

// gatewayTexts are ordinary results of 2 KB.
var gatewayTexts = sync.OnceValue(func() (texts [][]byte) {
	const size = 2 << 10
	for _, r := range ordinaryResults() {
		if len(r.Content) >= size {
			texts = append(texts, []byte(r.Content[len(r.Content)-size:])) // attacks stand at the end
		}
	}
	return texts
})

// scoreRequests returns a load's requests to the WebSocket scorer.
func scoreRequests(b *testing.B, url string) func(connection, i int) error {
	texts := gatewayTexts()
	var clients []*remote.Client
	for range connections {
		client := must(remote.NewClient(remote.ClientOptions{URL: url, Token: gatewayToken}))
		b.Cleanup(func() { _ = client.Close() })
		clients = append(clients, client)
	}
	return func(c, i int) error {
		text, done := clients[c].Open(), make(chan error, 1)
		must(text.Write(texts[i%len(texts)]))
		text.Send("read_file", func(_ remote.Verdict, err error) { done <- err })
		return <-done
	}
}

// processorTime, unlike a rate, holds on a busy machine. It is counted in
// hundredths of a second.
func processorTime(pid int) time.Duration {
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	fields := strings.Fields(stat)
	return time.Duration(must(strconv.Atoi(fields[11]))+must(strconv.Atoi(fields[12]))) * 10 * time.Millisecond
}

func peakMiB(pid int) (mib float64) {
	_, status, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	must(fmt.Sscan(status, &mib))
	return mib / 1024
}

// BenchmarkGatewayThroughput should be at least 5,000 frames of 2 KB a second in
// under 256 MiB.
func BenchmarkGatewayThroughput(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	url, pid := startGateway(b)
	request := scoreRequests(b, url)
	var trips []time.Duration
	for b.Loop() {
		trips = append(trips, round(b, request)...)
	}
	slices.Sort(trips)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(processorTime(pid).Microseconds())/float64(len(trips)), "cpu-µs/frame")
	b.ReportMetric(float64(len(trips))/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric(trips[len(trips)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(peakMiB(pid), "MiB")
}

// BenchmarkGatewayDown is the pipe's speed with a gateway that refuses
// connections, which should be at least 0.8 of its speed with none.
func BenchmarkGatewayDown(b *testing.B) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	must(0, listener.Close())
	usual, input := guard(b), ordinary()
	down := usual.with("--gateway", "ws://"+listener.Addr().String())
	b.Run("cpu", func(b *testing.B) {
		subject, base := race(b, down.cpuTime(b, input), usual.cpuTime(b, input))
		b.ReportMetric(base/subject, "x-usual-speed")
	})
	b.Run("wall", func(b *testing.B) {
		name := file(b, input)
		subject, base := race(b, down.wallTime(b, name), usual.wallTime(b, name))
		b.ReportMetric(base/subject, "x-usual-speed")
	})
}

// BenchmarkGatewayClientMemory is the pipe's peak memory while it sends one
// frame of 200 MiB to a gateway, and its peak without a gateway.
func BenchmarkGatewayClientMemory(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	url, _ := startGateway(b)
	alone, input := guard(b), between(`{"content":"`, `All 48 packages built.\n`, "\"}\n")(200<<20)
	sending := alone.with("--gateway", url, "--gateway-wait", "1m", "--gateway-token-file", file(b, []byte(gatewayToken)))
	var subject, base float64
	for b.Loop() {
		subject, base = max(subject, sending.peakMemory(b, input)), max(base, alone.peakMemory(b, input))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(subject, "MiB")
	b.ReportMetric(base, "alone-MiB")
}
