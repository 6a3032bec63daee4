package incident

import (
	"net/url"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"
)

const head = `{"v":1,"id":"a","time":"2026-05-04T09:00:00+02:00","type":"detection"`

func TestALineNeedsItsHead(t *testing.T) {
	for _, line := range []string{"", "null", "[]", head, strings.Replace(head, "1", "2", 1) + "}", strings.Replace(head, "2026", "9999", 1) + "}", head + `,"id":"b"}`} {
		if _, err := Parse([]byte(line)); err == nil {
			t.Errorf("%s passes", line)
		}
	}
}

// What version 1 of the audit log has, a gateway keeps.
func TestNoMemberOfAnAuditLineIsLost(t *testing.T) {
	sample, err := os.ReadFile("../../../../../pipeline/testdata/audit-v1.ndjson")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(sample)) {
		line = `{"id":"a",` + line[1:]
		i, err := Parse([]byte(line))
		if err != nil {
			t.Fatal(err)
		}
		var want, got map[string]any
		kept, _ := json.Marshal(i)
		if json.Unmarshal([]byte(line), &want) != nil || json.Unmarshal(kept, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got  %s\nwant %s", kept, line)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, members := range []string{
		``, `,"client":"boss","received":"2020-01-01T00:00:00Z"`, `,"user":"a\nb\u001b[2J\u202e","question":"a\nb\r"`, `,"project":"` + strings.Repeat("ñ", 200) + "\xff\"",
		`,"reasons":[` + strings.Repeat(`{"kind":"a","rules":["a","b","c","d","e"]},`, 20) + `{}]`, `,"keys":["00000000000000ab"]`,
	} {
		f.Add(head+members+"}", "since=7d&q=a")
	}
	f.Fuzz(func(t *testing.T, line, query string) {
		i, err := Parse([]byte(line))
		if err != nil {
			return
		}
		for _, member := range i.Texts() {
			if strings.ContainsFunc(member[1], func(r rune) bool {
				return unicode.IsControl(r) && (r != '\n' || member[0] != "question") || r == '\u202e'
			}) {
				t.Errorf("%s is %q", member[0], member[1])
			}
		}
		kept, err := json.Marshal(i)
		if err != nil || i.Client != "" || !i.Received.IsZero() || len(kept) > 32<<10 {
			t.Fatalf("%s, %v", kept, err)
		}
		values, _ := url.ParseQuery(query)
		if filter, err := ParseFilter(values, time.Now()); err == nil && !filter.Picks(i) && len(values) == 0 {
			t.Error("no filter, and yet not picked")
		}
	})
}
