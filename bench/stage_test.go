package bench

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/cloudflare/ahocorasick"

	"centinela.example/centinela-pipe/frame"
	"centinela.example/centinela-pipe/matcher"
	"centinela.example/centinela-pipe/pipeline"
	"centinela.example/centinela-pipe/score"
)

// stage times job, which handles the whole ordinary input. Speeds are all in
// bytes of that input, so the stages' times add up.
func stage(b *testing.B, name string, job func()) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(len(ordinary())))
		b.ReportAllocs()
		for b.Loop() {
			job()
		}
	})
}

func newParser() *frame.Parser {
	const secret = "5ca1ab1e0ddba115"
	return must(frame.NewParser(frame.Markers{
		Open: "<<untrusted " + secret + ">>", Close: "<<end " + secret + ">>", Secret: secret, Defused: strings.Repeat("-", len(secret)),
	}))
}

func contents() (texts [][]byte) {
	for _, r := range ordinaryResults() {
		texts = append(texts, []byte(r.Content))
	}
	return texts
}

func BenchmarkStageRead(b *testing.B) {
	lines, parser := slices.Collect(bytes.Lines(ordinary())), newParser()
	stage(b, "ours", func() {
		for _, line := range lines {
			must(parser.Parse(frame.LineOf(line), io.Discard))
		}
	})
	stage(b, "straightforward", func() {
		for _, line := range lines {
			must(0, json.Unmarshal(line, new(result)))
		}
	})
}

// BenchmarkStageMatch reads all the text exactly, with no sieve, which is the
// most work that an engine can be given.
func BenchmarkStageMatch(b *testing.B) {
	texts := contents()
	for _, engine := range []struct {
		name string
		matcher.Engine
	}{{"ours", matcher.Words}, {"reference-engine", matcher.Cloudflare}} {
		scanner := matcher.Builtin().NewScanner(engine.Engine, nil, func(*matcher.Window) {})
		stage(b, engine.name, func() {
			for _, text := range texts {
				must(scanner.Write(text))
				scanner.Finish()
			}
		})
	}
	automaton := ahocorasick.NewStringMatcher(phrases(phraseCount))
	stage(b, "straightforward", func() {
		for _, text := range texts {
			automaton.Match(bytes.ToLower(text))
		}
	})
}

// BenchmarkStageScore includes the matching, which feeds it in the same pass.
func BenchmarkStageScore(b *testing.B) {
	texts, scanner := contents(), score.New(score.Options{}).NewScanner()
	stage(b, "ours", func() {
		for _, text := range texts {
			must(scanner.Write(text))
			scanner.Finish()
		}
	})
}

func BenchmarkStageWrite(b *testing.B) {
	var (
		lines  []frame.Line
		frames []frame.Frame
	)
	parser, w := newParser(), bufio.NewWriterSize(io.Discard, 128<<10)
	for data := range bytes.Lines(ordinary()) {
		line := frame.LineOf(data)
		lines, frames = append(lines, line), append(frames, must(parser.Parse(line, io.Discard)))
	}
	annotation := []byte(`{"seq":1,"verdict":"clean","score":0.0042}`)
	stage(b, "ours", func() {
		for i, line := range lines {
			must(0, parser.Splice(w, line, &frames[i], "", annotation))
		}
	})
	results, encoder := ordinaryResults(), json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	stage(b, "straightforward", func() {
		for _, r := range results {
			r.Content = "<<untrusted>>\n" + r.Content + "\n<<end>>"
			must(0, encoder.Encode(&r))
		}
	})
}

func compressed(data []byte, format frame.Compression) []byte {
	var out bytes.Buffer
	w := must(frame.NewWriter(&out, format))
	must(w.Write(data))
	must(0, w.Close())
	return out.Bytes()
}

// BenchmarkStagePipe is all the stages together on one core, without the system
// calls. Its allocations are those of starting, and of flagged frames.
func BenchmarkStagePipe(b *testing.B) {
	session := must(pipeline.New(pipeline.Options{}))
	for _, c := range []struct {
		name  string
		input []byte
		opts  pipeline.PipeOptions
	}{
		{"plain", ordinary(), pipeline.PipeOptions{}},
		{"host", ordinary(), pipeline.PipeOptions{Host: true}},
		{"text", ordinary(), pipeline.PipeOptions{Text: true}},
		{"from-zstd", compressed(ordinary(), frame.Zstd), pipeline.PipeOptions{}},
		{"from-gzip", compressed(ordinary(), frame.Gzip), pipeline.PipeOptions{}},
		{"to-zstd", ordinary(), pipeline.PipeOptions{Compress: frame.Zstd}},
	} {
		stage(b, c.name, func() {
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			must(0, session.Pipe(b.Context(), io.Discard, bytes.NewReader(c.input), c.opts))
		})
	}
}
