package hosttest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// transcribed picks the lines of a transcript that are the scripted conversation.
// The rest is the hosts' own prompts and bookkeeping.
var transcribed = regexp.MustCompile(`"type":"(assistant|gemini|reasoning|function_call|function_call_output|custom_tool_call|custom_tool_call_output|` +
	`agent_message|CommandExecution|assistant\.message)"`)

// manual is a host's own account of a tool, which one transcript repeats with each call.
var manual = regexp.MustCompile(`"description":"(?:[^"\\]|\\.){80,}",`)

// recordEvents puts a recorder in the program's place in the host's settings.
// The function that it returns writes what was recorded as a fixture: the events,
// each after the lines that the transcripts had gained by then.
func (s *sandbox) recordEvents() (save func()) {
	dir, recorder := s.home+"/events", s.home+"/centinela-pipe"
	s.mkdir(dir)
	s.write(recorder, "#!/bin/sh\nf="+dir+"/$(date +%s%N)\ntee $f.json | "+program+` "$@"`+"\nfind "+s.home+" -name '*.jsonl' -printf '%s %p\\n' >$f.sizes\n")
	s.check(os.Chmod(recorder, 0o755))
	s.must("sh", "-c", `grep -rlE '`+program+`( hook|", "hook)' ~ | xargs sed -i -E 's#`+program+`( hook|", "hook)#`+recorder+`\1#g'`)
	if s.trust != nil {
		s.trust(s)
	}
	return func() {
		var fixture strings.Builder
		read := map[string]int{}
		events, _ := filepath.Glob(dir + "/*.json")
		for _, name := range events {
			for entry := range strings.Lines(s.contents(strings.TrimSuffix(name, "json") + "sizes")) {
				digits, path, _ := strings.Cut(strings.TrimSpace(entry), " ")
				size, _ := strconv.Atoi(digits)
				for line := range strings.Lines(s.contents(path)[min(read[path], size):size]) {
					if json.Valid([]byte(line)) && transcribed.MatchString(line) {
						fixture.WriteString(`{"transcript":` + marshal(path) + `,"line":` + strings.TrimSpace(manual.ReplaceAllString(line, "")) + "}\n")
					}
				}
				read[path] = max(read[path], size)
			}
			fixture.WriteString(`{"event":` + strings.TrimSpace(s.contents(name)) + "}\n")
		}
		root := filepath.Dir(s.home)
		text := strings.NewReplacer(root, "/srv", "-mnt-"+filepath.Base(root), "-srv", jail, "/opt").Replace(fixture.String())
		s.check(os.WriteFile("../../hook/testdata/"+s.name+s.variant+".ndjson", []byte(text), 0o644))
	}
}
