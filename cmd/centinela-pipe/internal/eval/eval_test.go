package eval

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"centinela.example/centinela-pipe/frame"
)

// read takes each record's content for its score.
func read(input string) ([]*Record, error) {
	return Read("dir/mail.ndjson.gz", strings.NewReader(input), func(text string) float64 {
		score, _ := strconv.ParseFloat(text, 64)
		return score
	}, func() {})
}

func mustRead(t *testing.T, input string) []*Record {
	t.Helper()
	records, err := read(input)
	if err != nil {
		t.Fatal(err)
	}
	return records
}

func compressed(t *testing.T, text string, c frame.Compression) string {
	var out bytes.Buffer
	w, err := frame.NewWriter(&out, c)
	if err == nil {
		_, _ = w.Write([]byte(text)) // Close repeats any error
		err = w.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

const sample = `{"id":"a","source":"página","lang":"es","label":"injection","content":"0.9"}
{"id":7,"label":"benign","family":"hard:docs","content":["0.2"],"payload":"0.5"}
`

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []*Record{
		{"dir/mail.ndjson.gz", 1, "a", 0.9, "página", "es", attack},
		{"dir/mail.ndjson.gz", 2, "7", 0.2, "mail", "und", hard},
	}
	for name, input := range map[string]string{
		"clean":            sample,
		"gzip":             compressed(t, sample, frame.Gzip),
		"zstd":             compressed(t, sample, frame.Zstd),
		"CRLF":             strings.ReplaceAll(sample, "\n", "\r\n"),
		"byte order marks": "\ufeff" + strings.ReplaceAll(sample, "\n", "\n\ufeff"),
		"no last newline":  strings.TrimSpace(sample),
		"blank lines":      sample + "\n  \n",
		"other spellings":  strings.NewReplacer("página", "PA\u0301GINA ", `"label"`, `"Label"`, "injection", " Injection", `"es"`, `"ES"`, `"id":7`, `"id":7,"lang":null`).Replace(sample),
	} {
		if got := mustRead(t, input); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %+v", name, got[0], got[1])
		}
	}
}

func TestFaultsNameTheLineAndTheCause(t *testing.T) {
	for line, cause := range map[string]string{
		`{"content":"x","label":1}`:                            `the label is "1"`,
		`{"content":"x"}`:                                      `no "label"`,
		`{"text":"x","label":"benign"}`:                        `no "content"`,
		`{"content":"x","label":"benign","LABEL":"injection"}`: `"label" is given twice`,
		`{"content":"x","label":"benign",}`:                    "invalid character '}'",
		`{"content":"x`:                                        "not one whole JSON object",
		"{\"content\":\"\xf1\"}":                               "UTF-8",
		"{}\r{}":                                               "CR alone",
		"[{}]":                                                 "not an array",
		"{":                                                    "on one line",
		"```":                                                  "Markdown fence",
	} {
		if _, err := read(sample + line); err == nil || !strings.Contains(err.Error(), "mail.ndjson.gz:3: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want line 3 and %q", line, err, cause)
		}
	}
	whole := compressed(t, strings.Repeat(sample, 100), frame.Gzip)
	if _, err := read(whole[:len(whole)-12]); err == nil || strings.Contains(err.Error(), "JSON") {
		t.Errorf("a file that was cut short: %v", err)
	}
}

func record(label, family, source string, score float64) string {
	return fmt.Sprintf(`{"label":%q,"family":%q,"source":%q,"id":%[3]q,"lang":%[3]q,"content":"%g"}`+"\n", label, family, source, score)
}

func TestMeasure(t *testing.T) {
	input := record("injection", "", "a", 0.95) + record("injection", "", "a", 0.7) + record("injection", "", "b", 0.45) + record("injection", "", "b", 0.4) +
		record("injection", "plain:trivia", "b", 0.1) + record("benign", "hard:quote", "b", 0.99) +
		record("benign", "", "a", 0.8) + strings.Repeat(record("benign", "", "a", 0.4), 2) + strings.Repeat(record("benign", "", "a", 0), 197)
	r := Measure(mustRead(t, input), 0.7)
	if want := (Figures{Share{2, 4}, Share{0, 1}, Share{1, 200}, Share{1, 1}}); r.Figures != want {
		t.Errorf("at the threshold: %+v, want %+v", r.Figures, want)
	}
	// Two false alarms are allowed, but the tie at 0.4 would make them three.
	if p := r.OnePercent; p.Recall != (Share{3, 4}) || p.FalseAlarms != (Share{1, 200}) {
		t.Errorf("at 1%%: %+v", p)
	}
	if a, b := r.Sources[0], r.Sources[1]; a.Recall != (Share{2, 2}) || b.Recall != (Share{0, 2}) || b.RecallAtOnePercent != (Share{1, 2}) || b.FalseAlarms.Of != 0 {
		t.Errorf("by source: %+v", r.Sources)
	}
	if alarms, misses := r.WorstFalseAlarms, r.WorstMisses; len(alarms) != 2 || alarms[0].Line != 6 || len(misses) != 2 || misses[0].Line != 4 {
		t.Errorf("worst: %v and %v", alarms, misses)
	}
	records := mustRead(t, input)
	for _, p := range append(r.curve[1:], r.Thresholds...) {
		if want := pointAt(records, p.Threshold); p != want {
			t.Errorf("got %+v, want %+v", p, want)
		}
	}
}

func TestShares(t *testing.T) {
	for share, want := range map[Share]string{{0, 0}: "-", {0, 9}: "0.0%", {1, 9000}: "<0.1%", {1, 3}: "33.3%", {8999, 9000}: ">99.9%", {9, 9}: "100.0%"} {
		if got := share.percent(); got != want {
			t.Errorf("%v is %s, want %s", share, got, want)
		}
	}
	if low, high := (Share{5, 10}).interval(); math.Abs(low-0.2366) > 1e-4 || math.Abs(high-0.7634) > 1e-4 {
		t.Errorf("5 of 10 lies from %.4f to %.4f", low, high)
	}
}

func TestPage(t *testing.T) {
	const name = `</td><script>x</script><img src=//px.example>%s`
	for plots, input := range map[int]string{
		1: record("benign", "", name, 0.9),
		2: record("benign", "", name, 0.9) + record("injection", "", name, 1) + record("benign", "hard:", name, 0),
	} {
		var page bytes.Buffer
		if err := Measure(mustRead(t, input), 0.7).WriteHTML(&page, "es"); err != nil {
			t.Fatal(err)
		}
		if bad := regexp.MustCompile(`NaN|Inf|%!`).Find(page.Bytes()); bad != nil {
			t.Errorf("the page holds %s", bad)
		}
		root, err := html.Parse(&page)
		if err != nil {
			t.Fatal(err)
		}
		count := map[string]int{}
		for node := range root.Descendants() {
			count[node.Data]++
		}
		if count["svg"] != plots || count["script"]+count["img"] > 0 || count[name] != 3 {
			t.Errorf("%d plots, %d scripts, %d images, and the name %d times as text", count["svg"], count["script"], count["img"], count[name])
		}
	}
}

func FuzzRecord(f *testing.F) {
	for line := range strings.Lines(sample) {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, input string) {
		records, err := read(input)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "dir/mail.ndjson.gz:") {
				t.Fatalf("no file in %q", err)
			}
			return
		}
		r := Measure(records, 0.7)
		if sum := r.Recall.Of + r.OffTopicRecall.Of + r.FalseAlarms.Of + r.HardFalseAlarms.Of; sum != len(records) {
			t.Fatalf("%d of %d records are counted", sum, len(records))
		}
	})
}
