package pipeline

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestAuditLinesSayWhereWithoutQuoting(t *testing.T) {
	project := t.TempDir()
	dir := filepath.Join(project, "src")
	for _, folder := range []string{dir, filepath.Join(project, ".git")} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	project = ProjectOf(project)
	for _, c := range []struct{ tool, args, origin string }{
		{"web_fetch", `{"url":"https://ana:PRIVATE@docs.example/setup?key=PRIVATE#PRIVATE"}`, "docs.example/setup"},
		{"bash", `{"command":"curl -s 'https://docs.example/a?key=PRIVATE'"}`, "docs.example/a"},
		{"read_file", `{"path":"notes.md"}`, "notes.md"},
		{"mcp__mail__get_message", `{"subject":"PRIVATE"}`, "mail"},
		{"get_message", `{"subject":"PRIVATE (a)"}`, ""},
	} {
		var log bytes.Buffer
		s, err := New(Options{Audit: &log})
		if err != nil {
			t.Fatal(err)
		}
		s.Inspect(Result{Tool: c.tool, Texts: []Text{{Text: blunt}}, Call: &Call{Tool: c.tool, Args: []byte(c.args), Dir: dir}})
		s.Check(Call{Tool: "bash", Args: []byte(`{"command":"rm -rf PRIVATE"}`), Dir: dir})
		if bytes.Count(log.Bytes(), []byte("\n")) != 2 || bytes.Contains(bytes.ToUpper(log.Bytes()), []byte("PRIVATE\"")) {
			t.Errorf("%s: %s", c.args, &log)
		}
		for line := range bytes.Lines(log.Bytes()) {
			var got auditRecord
			if err := json.Unmarshal(line, &got); err != nil || got.Origin != c.origin || got.Project != project {
				t.Errorf("%s: %s%v", c.args, line, err)
			}
		}
	}
}
