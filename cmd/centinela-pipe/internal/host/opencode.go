package host

import (
	"cmp"
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
)

//go:embed opencode/centinela-pipe.ts
var opencodePlugin string

// OpenCode has no hooks, so a plugin of ours sends these events. A plugin
// cannot bring up a question, so calls are held.
var opencode = Host{
	Name: "opencode", Title: "OpenCode",
	events: []eventName{{"SessionStart", Start}, {"UserPromptSubmit", Prompt}, {"PreToolUse", Call}, {"PostToolUse", Result}},
	tools: [roles]string{
		shell: "bash", files: "read grep glob list lsp", web: "webfetch websearch codesearch",
		relay: "list_mcp_resources list_mcp_resource_templates", editor: "edit write multiedit patch apply_patch",
		notes: "todowrite todoread skill plan_enter plan_exit invalid StructuredOutput", question: "question",
	},
	captions: "description timeout",
	read:     opencodeRead, wrap: opencodeWrap,
	encode: func(_ *Event, r *Reply) []byte {
		reply := r.specific("deny")
		reply.addText("systemMessage", r.message())
		reply.add("updatedToolOutput", r.output)
		return reply.line()
	},
	setup: setup{
		folder: func(home string) string { return filepath.Join(under("XDG_CONFIG_HOME", ".config")(home), "opencode") },
		file:   "plugins/centinela-pipe.ts", shared: ".opencode/plugins/centinela-pipe.ts", plugin: opencodePlugin,
		timeoutUnit: time.Millisecond, powerShellOnWindows: true,
		faults: func(in *Installation) (faults []error) {
			for _, name := range []string{"OPENCODE_PURE", "OPENCODE_DISABLE_PROJECT_CONFIG"} {
				if among(strings.ToLower(os.Getenv(name)), "1 true") && (name == "OPENCODE_PURE" || in.onlyOfProject()) {
					faults = append(faults, offBy("env", name))
				}
			}
			return faults
		},
		sample: sample{web: "webfetch", shell: "bash", result: `{"tool_response":{"output":%s}}`},
	},
}

// The host cuts a server's longer result after the plugin has seen it, and saves
// the whole to a file.
const opencodeMaxBytes, opencodeMaxLines = 50 << 10, 2000

func opencodeRead(e *Event) {
	e.Parent, e.Project = e.root.Get("parent_id").Text(), e.root.Get("worktree").Text()
	// A server's tool is SERVER_TOOL, with "_" for what a name cannot hold.
	longest := ""
	for name := range e.root.Get("mcp_servers").Items() {
		if server := name.Text(); e.role == unknown && strings.HasPrefix(e.Call.Tool, server+"_") && len(server) > len(longest) {
			longest = server
		}
	}
	e.nameServer(longest, strings.TrimPrefix(e.Call.Tool, longest+"_"))
	for thought := range e.root.Get("reasoning").Items() {
		e.add(Reasoning, thought.Text())
	}

	switch e.Kind {
	case Result:
		e.Texts = content.Texts(firstOf(e.response.Get("content"), e.response.Get("output"), e.response))
		if e.Call.Tool == "read" && len(e.Texts) == 1 {
			opencodeInstructions(e)
		}
	case Prompt:
		if prompt := e.root.Get("prompt").Text(); prompt != "" && e.Parent == "" {
			e.readPrompt()
		}
		// What the host adds to a message, such as the files that it mentions.
		var paths []string
		for file := range e.root.Get("files").Items() {
			paths = append(paths, file.Text())
		}
		if text := textOf(e.root.Get("added")); text != "" && len(paths) > 0 {
			e.Entries = append(e.Entries, attached(text, paths...))
		} else if text != "" {
			e.Entries = append(e.Entries, relayed(text, e.name))
		}
	}
}

// opencodeInstructions parts a file from the AGENTS.md files that the host adds
// to it. The file's own lines are numbered, so it cannot forge the heading.
func opencodeInstructions(e *Event) {
	const heading = "\nInstructions from: "
	file, added, found := strings.Cut(e.Texts[0].Text, "\n</content>\n\n<system-reminder>")
	if !found || !strings.HasPrefix(added, heading) {
		return
	}
	var paths []string
	for _, part := range strings.Split(added, heading)[1:] {
		path, _, _ := strings.Cut(part, "\n")
		paths = append(paths, path)
	}
	e.Texts[0].Text, e.Entries = file, append(e.Entries, attached(strings.TrimSuffix(added, "</system-reminder>"), paths...))
}

func opencodeWrap(e *Event, w *wrapper, r *Reply) {
	text := textOf(e.response.Get("content"))
	if !w.Flagged() && (len(text) > opencodeMaxBytes-maxMessage || strings.Count(text, "\n") > opencodeMaxLines-100) {
		return
	}
	r.replaceJSON(w, e.response, func(result jsondoc.Value) {
		if output := result.Get("output"); cmp.Or(output.Text(), text) != "" {
			w.Text(output)
			w.Blocks(result.Get("content"))
		}
	})
}
