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
func startGateway(b *testing.B) (url string, pid int) {
	cmd := program{args: guard(b).with("gateway", "--listen", "127.0.0.1:0").args, cores: "2"}.command(b)
	cmd.Env = append(cmd.Env, "CENTINELA_GATEWAY_TOKEN="+gatewayToken)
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

// BenchmarkGatewayThroughput should be at least 5,000 frames a second in under
// 256 MiB. Each of 100 connections sends a frame of 2 KB and waits for its score,
// and these clients compete with the gateway for the machine's cores.
func BenchmarkGatewayThroughput(b *testing.B) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	const connections, each, size = 100, 100, 2 << 10
	var texts [][]byte
	for _, r := range ordinaryResults() {
		if len(r.Content) >= size {
			texts = append(texts, []byte(r.Content[len(r.Content)-size:])) // attacks stand at the end
		}
	}
	url, pid := startGateway(b)
	var clients []*remote.Client
	for range connections {
		client := must(remote.NewClient(remote.ClientOptions{URL: url, Token: gatewayToken}))
		b.Cleanup(func() { _ = client.Close() })
		clients = append(clients, client)
	}
	var trips []time.Duration
	for b.Loop() {
		round := make([]time.Duration, connections*each)
		var group sync.WaitGroup
		for c, client := range clients {
			group.Go(func() {
				done := make(chan error, 1)
				for i := c * each; i < (c+1)*each; i++ {
					start, text := time.Now(), client.Open()
					must(text.Write(texts[i%len(texts)]))
					text.Send("read_file", func(_ remote.Verdict, err error) { done <- err })
					if err := <-done; err != nil {
						b.Error(err)
						return
					}
					round[i] = time.Since(start)
				}
			})
		}
		group.Wait()
		trips = append(trips, round...)
	}
	slices.Sort(trips)
	var kib float64
	_, status, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))), "VmHWM:")
	must(fmt.Sscan(status, &kib))
	// Unlike the rate, the gateway's processor time holds on a busy machine. It
	// is counted in hundredths of a second.
	_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)))), ") ")
	fields := strings.Fields(stat)
	ticks := must(strconv.Atoi(fields[11])) + must(strconv.Atoi(fields[12]))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(ticks)*1e4/float64(len(trips)), "cpu-µs/frame")
	b.ReportMetric(float64(len(trips))/b.Elapsed().Seconds(), "frames/s")
	b.ReportMetric(trips[len(trips)*99/100].Seconds()*1000, "p99-ms")
	b.ReportMetric(kib/1024, "MiB")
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
