package bench

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	sessionsToken = "the-benchmark's-sessions-token"
	conversations = connections * requestsEach
)

// eachStore runs measure with the flags of a gateway that keeps sessions in
// files, and of one that keeps them in a Redis on the same machine.
func eachStore(b *testing.B, measure func(b *testing.B, flags func() []string)) {
	if runtime.GOOS != "linux" {
		b.Skip("needs /proc")
	}
	b.Run("files", func(b *testing.B) { measure(b, func() []string { return nil }) })
	b.Run("redis", func(b *testing.B) { measure(b, func() []string { return []string{"--store", startRedis(b)} }) })
}

func startRedis(b *testing.B) (url string) {
	free := must(net.Listen("tcp", "127.0.0.1:0"))
	address := free.Addr().(*net.TCPAddr)
	must(0, free.Close())
	cmd := installed(b, "redis-server", "--bind", "127.0.0.1", "--port", strconv.Itoa(address.Port), "--save", "").command(b)
	must(0, cmd.Start())
	b.Cleanup(func() {
		must(0, cmd.Process.Kill())
		_ = cmd.Wait()
	})
	for range 1000 {
		if conn, err := net.Dial("tcp", address.String()); err == nil {
			must(0, conn.Close())
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return "redis://" + address.String()
}

// A service is an agent service's connections to a gateway.
type service struct {
	url     string
	pid     int
	client  *http.Client
	results [][]byte
}

func startService(b *testing.B, flags []string) (s *service, scoreURL string) {
	s = &service{client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}}
	scoreURL, s.pid = startGateway(b, flags...)
	s.url = "http" + strings.TrimSuffix(strings.TrimPrefix(scoreURL, "ws"), "score") + "sessions/"
	for _, text := range gatewayTexts() {
		s.results = append(s.results, encode(result{"1", "read_file", string(text)}))
	}
	return s, scoreURL
}

func (s *service) post(conversation int, lines []byte, want string) error {
	request := must(http.NewRequest(http.MethodPost, s.url+strconv.Itoa(conversation), bytes.NewReader(lines)))
	request.Header.Set("Authorization", "Bearer "+sessionsToken)
	response, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	var reply bytes.Buffer
	reply.Grow(len(lines) + 2048)
	if _, err = io.Copy(&reply, response.Body); err == nil && (!bytes.Contains(reply.Bytes(), []byte(want)) || bytes.Contains(reply.Bytes(), []byte(`"code":"state"`))) {
		err = fmt.Errorf("%s: %.1000s", response.Status, &reply)
	}
	return err
}

// begin gives each of n conversations a user's message and a result.
func (s *service) begin(b *testing.B, n int) {
	round(b, func(_, i int) error {
		if i >= n {
			return nil
		}
		return s.post(i, append([]byte(`{"type":"user_turn","text":"Find out why the build fails, and fix it."}`+"\n"), s.results[i%len(s.results)]...), `"verdict"`)
	})
}

// cost returns the time that a load takes, and the gateway's processor time.
func (s *service) cost(b *testing.B, request func(connection, i int) error) (wall, cpu float64) {
	start, used := time.Now(), processorTime(s.pid)
	round(b, request)
	return time.Since(start).Seconds(), (processorTime(s.pid) - used).Seconds()
}

// BenchmarkConversationResults sends results of 2 KB, one a request, to 10,000
// live conversations, and the same texts to the WebSocket scorer of the same
// gateway. With files it should reach a quarter of the scorer's rate, in 256 MiB.
// It also sends them five a request, as after a model's parallel calls.
func BenchmarkConversationResults(b *testing.B) {
	eachStore(b, func(b *testing.B, flags func() []string) {
		s, scoreURL := startService(b, flags())
		s.begin(b, conversations)
		score, rounds := scoreRequests(b, scoreURL), 0
		wall, cpu, scorerWall, scorerCPU := math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)
		groupedCPU := math.Inf(1)
		for b.Loop() {
			rounds++ // so that each conversation gets a text that is new to it
			w, c := s.cost(b, func(_, i int) error {
				return s.post((i+rounds)%conversations, s.results[i%len(s.results)], `"verdict"`)
			})
			wall, cpu = min(wall, w), min(cpu, c)
			_, c = s.cost(b, func(_, i int) error {
				if i%5 != 0 {
					return nil
				}
				at := i % (len(s.results) - 5)
				return s.post((i+rounds+conversations/3)%conversations, bytes.Join(s.results[at:at+5], nil), `"verdict"`)
			})
			groupedCPU = min(groupedCPU, c)
			w, c = s.cost(b, score)
			scorerWall, scorerCPU = min(scorerWall, w), min(scorerCPU, c)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(conversations/wall, "results/s")
		b.ReportMetric(scorerWall/wall, "x-scorer")
		b.ReportMetric(cpu*1e6/conversations, "cpu-µs/result")
		b.ReportMetric(scorerCPU/cpu, "x-scorer-by-cpu")
		b.ReportMetric(scorerCPU/groupedCPU, "x-scorer-by-cpu-in-fives")
		b.ReportMetric(peakMiB(s.pid), "MiB")
	})
}

// BenchmarkConversationCalls is what checking a destructive call costs a gateway
// of 10,000 conversations against one of 100, which should be the same. Both take
// the calls in 100 of them, so that these have equally long histories.
func BenchmarkConversationCalls(b *testing.B) {
	eachStore(b, func(b *testing.B, flags func() []string) {
		few, _ := startService(b, flags())
		many, _ := startService(b, flags())
		few.begin(b, connections)
		many.begin(b, conversations)
		calls := func(s *service) (wall, cpu float64) {
			return s.cost(b, func(c, i int) error {
				return s.post(c, fmt.Appendf(nil, `{"type":"tool_call","id":"%d","tool":"bash","args":{"command":"make test"}}`, i), `"decision"`)
			})
		}
		fewWall, fewCPU, manyWall, manyCPU := math.Inf(1), math.Inf(1), math.Inf(1), math.Inf(1)
		for b.Loop() {
			w, c := calls(few)
			fewWall, fewCPU = min(fewWall, w), min(fewCPU, c)
			w, c = calls(many)
			manyWall, manyCPU = min(manyWall, w), min(manyCPU, c)
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(manyCPU*1e6/conversations, "cpu-µs/call")
		b.ReportMetric(manyCPU/fewCPU, "x-cpu-of-100")
		b.ReportMetric(manyWall/fewWall, "x-time-of-100")
	})
}
