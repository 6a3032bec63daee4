package host

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
	"centinela.example/centinela-pipe/pipeline"
)

const claudeSkillCommand = "PreSkillShellCommand"

var claude = Host{
	Name: "claude", Title: "Claude Code",
	events: []eventName{
		{"SessionStart", Start}, {"SubagentStart", Start}, {"UserPromptSubmit", Prompt},
		{"PreToolUse", Call}, {claudeSkillCommand, Call}, {"PostToolUse", Result}, {"PostToolUseFailure", Failure},
	},
	tools: [roles]string{
		shell: "Bash Monitor", powerShell: "PowerShell", files: "Read Grep Glob LS LSP NotebookRead", web: "WebFetch WebSearch",
		relay:  "TaskOutput BashOutput ListMcpResourcesTool ListAgents ReadNotifications",
		editor: "Edit MultiEdit Write NotebookEdit",
		notes: "TodoWrite TaskCreate TaskGet TaskList TaskUpdate TaskStop EnterPlanMode ExitPlanMode ToolSearch CronList " +
			"StructuredOutput ReportFindings",
		question: "AskUserQuestion", receipt: "Skill EnterWorktree ExitWorktree CronCreate CronDelete",
	},
	captions: "description timeout timeout_ms",
	read:     claudeRead, follow: claudeFollow, recall: claudeRecall, wrap: claudeWrap,
	encode: func(e *Event, r *Reply) []byte {
		decision := "ask"
		if e.Asking == Holds {
			decision = "deny"
		}
		specific := r.specific(decision)
		if e.name == claudeSkillCommand && r.Context != "" {
			specific = (&Reply{Stop: r.Stop}).specific(decision) // it takes no context
		}
		specific.add("updatedToolOutput", r.output)
		return r.nested(e, nil, specific)
	},
	setup: setup{
		folder: under("CLAUDE_CONFIG_DIR", ".claude"), file: "settings.json",
		shared: ".claude/settings.json", local: ".claude/settings.local.json",
		timeoutUnit: time.Second, shell: func() string { return "/bin/sh" },
		mergesTwins: true, faults: claudeFaults,
		limit: [2]string{"Errors are scanned, but cannot be wrapped.", "Los errores se analizan, pero no se pueden poner entre marcadores."},
		variables: func(in *Installation) []string {
			env := []string{"CLAUDE_PROJECT_DIR=" + in.Dir}
			for _, f := range in.Files {
				// Other variables could make a repository's settings run its code.
				for name, value := range f.Members("env") {
					if strings.HasPrefix(name, "THEUS_") {
						env = append(env, name+"="+value)
					}
				}
			}
			return env
		},
		sample: sample{web: "WebFetch", shell: "Bash", result: `{"tool_response":{"code":200,"result":%s}}`},
	},
}

func claudeRead(e *Event) {
	e.Project = os.Getenv("CLAUDE_PROJECT_DIR")
	if e.subagent != "" && len(e.transcripts) > 0 {
		e.transcripts[0] = filepath.Join(strings.TrimSuffix(e.transcripts[0], ".jsonl"), "subagents", "agent-"+filepath.Base(e.subagent)+".jsonl")
	}

	// An "ask" brings up a dialog in every mode but dontAsk, if there is a screen.
	mode, attended := e.root.Get("permission_mode").Text(), !strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk")
	prompts := among(mode, "default acceptEdits plan") || attended && among(mode, "auto bypassPermissions")
	switch {
	case e.name == claudeSkillCommand: // any decision there is a refusal
	case prompts && attended:
		e.Asking = Asks
	default:
		e.Asking = Unattended
	}
	// An interruption may be the human's way of saying no.
	if prompts && e.Asking != Holds && e.root.Get("is_interrupt").Kind() != jsondoc.True {
		e.Call.Stage = pipeline.HookAsks
	}

	switch source := e.root.Get("source").Text(); {
	case e.Kind == Result:
		e.Texts = claudeTexts(e)
	case e.Kind != Prompt || e.subagent != "" || strings.HasSuffix(source, "_wakeup"):
	case source == "user":
		e.add(Turn, e.root.Get("prompt").Text())
	case source == "" || source == "sdk":
		e.readPrompt()
	default:
		e.Entries = append(e.Entries, relayed(e.root.Get("prompt").Text(), e.name))
	}
}

// claudeTexts leaves out the host's own copies of the call's arguments, such as
// a subagent's prompt: they are no outside text.
func claudeTexts(e *Event) (texts []pipeline.Text) {
	if e.response.Kind() != jsondoc.Object || e.served() {
		return content.Texts(e.response)
	}
	given := map[string]bool{}
	for _, v := range e.input.Strings() {
		given[v.Text()] = true
	}
	for name, v := range e.response.Members() {
		if v.Kind() != jsondoc.String || e.role < editor && name != "prompt" && name != "query" || !given[v.Text()] {
			if !content.PlainName(name) {
				texts = append(texts, pipeline.Text{Text: name})
			}
			texts = append(texts, content.Texts(v)...)
		}
	}
	return texts
}

func claudeRecall(e *Event, m *Memo) {
	if e.name == claudeSkillCommand {
		m.Note = claudeSkillCommand // the next skill's text holds a command's output
	}
}

func claudeFollow(m *Memo, line jsondoc.Value) (entries []Entry) {
	switch line.Get("type").Text() {
	case "assistant":
		for block := range line.Get("message", "content").Items() {
			entries = appendEntry(entries, Reasoning, block.Get("thinking").Text()+block.Get("text").Text())
		}
	case "attachment":
		// What the user mentions with @ has no event.
		switch a := line.Get("attachment"); a.Get("type").Text() {
		case "file", "edited_text_file", "selected_lines_in_ide":
			text := cmp.Or(a.Get("content", "file", "content").Text(), a.Get("snippet").Text(), a.Get("content").Text())
			entries = append(entries, attached(text, a.Get("filename").Text()))
		case "mcp_resource":
			entries = append(entries, relayed(textOf(a.Get("content", "contents")), "ReadMcpResourceTool"))
		}
	case "user":
		switch text := textOf(line.Get("message", "content")); {
		case text == "":
		case elementOf(text) == "bash-stdout":
			entries = append(entries, relayed(text, "Bash"))
		case line.Get("isMeta").Kind() == jsondoc.True && m.Note == claudeSkillCommand:
			m.Note, entries = "", append(entries, relayed(skillOutput(text), "Skill"))
		case among(line.Get("promptSource").Text(), "typed sdk") && elementOf(text) == "" && line.Get("isSidechain").Kind() != jsondoc.True:
			entries = appendEntry(entries, Turn, text)
		}
	}
	return entries
}

// skillOutput returns the lines of a loaded skill that its file does not have,
// since a skill is there to give orders.
func skillOutput(text string) string {
	first, rest, _ := strings.Cut(text, "\n")
	dir, found := strings.CutPrefix(first, "Base directory for this skill: ")
	source, err := fs.ReadFile(os.DirFS(dir), "SKILL.md")
	if !found || err != nil {
		return text
	}
	own := map[string]bool{}
	for line := range strings.Lines(string(source)) {
		own[strings.TrimSpace(line)] = true
	}
	return strings.Join(slices.DeleteFunc(strings.Split(rest, "\n"), func(line string) bool { return own[strings.TrimSpace(line)] }), "\n")
}

const (
	// The host saves a longer result to a file, and gives the model a preview.
	claudePreview, claudeMaxGrep, claudeMaxShell, claudeMaxResult = 2000, 20_000, 30_000, 50_000

	// claudeTextMembers hold a tool's text, as a string or an array of strings.
	claudeTextMembers = "stdout stderr content text result results output error snippet title body source filenames json"
	// claudeLabelMembers usually hold the host's own words, and are wrapped once
	// the result is flagged.
	claudeLabelMembers = "name description message summary codeText"
	// claudeMaxDepth is deeper than the text of any built-in tool lies.
	claudeMaxDepth = 12
)

// claudeWrap changes only strings that the host does not act on, since it
// ignores a replacement for a built-in tool unless every member keeps its type.
func claudeWrap(e *Event, w *wrapper, r *Reply) {
	if e.Kind != Result {
		return
	}
	r.replaceJSON(w, e.response, func(result jsondoc.Value) {
		switch file := result.Get("file"); {
		case e.served():
			w.Result(result)
		case result.Get("persistedOutputPath").Text() != "":
			result.Get("stdout").SetText(wrapPreview(w, result.Get("stdout").Text()))
			claudeWrapMember(w, result.Get("stderr"), "stderr", 1)
		case file.Get("content").Text() != "" && file.Get("startLine").Kind() == jsondoc.Number:
			// The host numbers the lines afterwards. The warning is in the context.
			first, _ := strconv.Atoi(string(file.Get("startLine").Raw()))
			file.Get("content").SetText(w.session.Wrap(file.Get("content").Text(), pipeline.Report{}))
			file.Get("startLine").Replace([]byte(strconv.Itoa(first - 1)))
		default:
			claudeWrapMember(w, result, "result", 0)
		}
	})

	limit := cmp.Or(map[string]int{"Bash": claudeMaxShell, "PowerShell": claudeMaxShell, "Grep": claudeMaxGrep}[e.Call.Tool], claudeMaxResult)
	if len(r.output) <= limit || e.Call.Tool == "Read" || wrappedLength(r.output) <= limit {
		return
	}
	// Markers would end up in the saved file, and the preview would lack the last.
	if _, closing := w.session.Markers(); w.Flagged() {
		r.Context += "\n" + w.lang.Say("If the result was cut short, it ends here: %s", "Si el resultado se ha recortado, termina aquí: %s", closing)
	} else {
		r.output = nil
	}
}

// wrapPreview wraps as many lines of text as will fit in the preview with both markers.
func wrapPreview(w *wrapper, text string) string {
	opening, closing := w.session.Markers()
	if room := claudePreview - len(w.report.Warning+opening+closing+"\n\n\n"); len(text) > room {
		if text = strings.ToValidUTF8(text[:room], ""); strings.LastIndexByte(text, '\n') > room/2 {
			text = text[:strings.LastIndexByte(text, '\n')]
		}
	}
	return w.Wrap(text)
}

// wrappedLength is about how many characters the host will make of a result.
func wrappedLength(result []byte) (n int) {
	if doc, err := jsondoc.Parse(result); err == nil {
		for _, v := range doc.Root().Strings() {
			if !v.IsName() {
				n += utf8.RuneCountInString(v.Text())
			}
		}
	}
	return n
}

func claudeWrapMember(w *wrapper, v jsondoc.Value, name string, depth int) {
	if depth > claudeMaxDepth {
		return
	}
	switch v.Kind() {
	case jsondoc.String:
		// The host tells "no output" from the empty string.
		if v.Text() != "" && (among(name, claudeTextMembers) || w.Flagged() && among(name, claudeLabelMembers)) {
			w.Text(v)
		}
	case jsondoc.Array:
		for item := range v.Items() {
			claudeWrapMember(w, item, name, depth+1)
		}
	case jsondoc.Object:
		image := v.Get("isImage").Kind() == jsondoc.True
		for name, member := range v.Members() {
			if !image || name != "stdout" {
				claudeWrapMember(w, member, name, depth+1)
			}
		}
	}
}

func claudeFaults(in *Installation) []error {
	managed := bySystem("/etc/claude-code", "/Library/Application Support/ClaudeCode", `C:\Program Files\ClaudeCode`)
	parts, _ := filepath.Glob(filepath.Join(managed, "managed-settings.d", "*.json"))
	own := len(in.Files)
	faults := slices.Concat(
		in.malformed(settings.ByteOrderMark),
		in.also(append([]string{filepath.Join(managed, "managed-settings.json")}, parts...)...),
		in.switchedOff("true", "disableAllHooks"),
		(&Installation{Files: in.Files[own:]}).switchedOff("true", "allowManagedHooksOnly"),
	)
	for _, name := range []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"} {
		if value, file := in.setting("env", name); among(strings.ToLower(cmp.Or(value, os.Getenv(name))), "1 true yes on") {
			faults = append(faults, offBy(cmp.Or(file, "env"), name))
		}
	}
	return faults
}
