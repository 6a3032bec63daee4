package interop

import (
	"bytes"
	"encoding/json"
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// This process plays a host that runs both a proxy and, with events written from
// the documented fields, the hooks.
func TestProxyBehindHooks(t *testing.T) {
	t.Parallel()
	stateDir := t.TempDir()
	f := newFolder(t, setup{Forms: true}, stateDir)
	hook := func(name, tool string, fields object) string {
		t.Helper()
		event := object{
			"session_id": "s1", "cwd": f.dir, "permission_mode": "default", "hook_event_name": name,
			"tool_name": "mcp__files__" + tool, "tool_use_id": "t1", "tool_input": object{},
		}
		maps.Copy(event, fields)
		encoded, _ := json.Marshal(event)
		cmd := exec.Command(program, append([]string{"hook", "claude"}, settings(t, stateDir)...)...)
		cmd.Stdin, cmd.Stderr = bytes.NewReader(encoded), t.Output()
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	deliver := func(tool string, got outcome) {
		t.Helper()
		out := hook("PostToolUse", tool, object{"tool_response": []object{{"type": "text", "text": got.text()}}})
		if strings.Contains(out, "updatedToolOutput") || strings.Contains(out, "marker.live") {
			t.Errorf("the hook took the proxy's wrapping for content: %s", out)
		}
	}
	asks := func(name string) bool {
		t.Helper()
		input := object{"path": filepath.Join(f.dir, name), "content": "hola"}
		return strings.Contains(hook("PreToolUse", "write_file", object{"tool_input": input}), `"ask"`)
	}

	deliver("write_file", f.write("before.txt", nil, 0, true))
	if asks("clean.txt") {
		t.Fatal("a clean result tainted the turn on its way through both")
	}
	deliver("read_text_file", f.read("read_text_file"))
	if !asks("out.txt") {
		t.Fatal("the hook did not ask")
	}
	deliver("write_file", f.write("out.txt", decline, 0, true))
	if asks("after.txt") {
		t.Error("one yes did not clear a taint that both had seen")
	}
}
