package host

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
)

// Gemini CLI's "ask" is undocumented, and overrides a denial by the user's
// policy, so calls are held.
var gemini = Host{
	Name: "gemini", Title: "Gemini CLI",
	events: []eventName{{"SessionStart", Start}, {"BeforeAgent", Prompt}, {"BeforeTool", Call}, {"AfterTool", Result}},
	tools: [roles]string{
		shell: "run_shell_command", files: "read_file read_many_files glob grep_search search_file_content list_directory",
		web: "web_fetch google_web_search", relay: "read_background_output list_background_processes list_mcp_resources",
		editor: "write_file replace",
		notes: "complete_task update_topic write_todos enter_plan_mode exit_plan_mode get_internal_docs activate_skill " +
			"tracker_create_task tracker_update_task tracker_get_task tracker_list_tasks tracker_add_dependency tracker_visualize",
		question: "ask_user",
	},
	captions: "description delay_ms",
	read:     geminiRead, follow: geminiFollow, recall: geminiRecall, wrap: geminiWrap,
	encode: func(e *Event, r *Reply) []byte {
		var top object
		if r.Stop != "" {
			top.addText("decision", "deny")
			top.addText("reason", r.Stop)
		} else if r.output != nil {
			top.addText("decision", "block")
			top.add("reason", r.output)
		}
		if reply := r.nested(e, top, (&Reply{Context: r.Context}).specific("")); reply != nil {
			return reply
		}
		return []byte("{}\n") // with no output, the host parses standard error
	},
	setup: setup{
		folder: func(home string) string { return filepath.Join(cmp.Or(os.Getenv("GEMINI_CLI_HOME"), home), ".gemini") },
		file:   "settings.json", shared: ".gemini/settings.json", switches: []string{"trustedFolders.json"},
		timeoutUnit: time.Millisecond, shell: func() string { return "bash" }, powerShellOnWindows: true,
		mergesTwins: true, faults: geminiFaults,
		limit: [2]string{
			"Clean results are scanned, but cannot be wrapped: it would take them for errors.",
			"Los resultados limpios se analizan, pero no se pueden poner entre marcadores: los tomaría por errores.",
		},
		variables: func(in *Installation) []string { return []string{"GEMINI_PROJECT_DIR=" + in.Dir} },
		sample:    sample{web: "web_fetch", shell: "run_shell_command", result: `{"tool_response":{"llmContent":%s}}`},
	},
}

const (
	geminiContext, geminiContextEnd   = "<hook_context>", "</hook_context>"
	geminiEnvelope, geminiEnvelopeEnd = "<untrusted_context", "\n</untrusted_context>"
	geminiFiles, geminiFile           = "\n--- Content from referenced files ---", "\nContent from @"

	// geminiMaxResult is the size from which the host cuts a result short, as it
	// would not do to a replacement.
	geminiMaxResult = 40_000
)

func geminiRead(e *Event) {
	e.nameServer(e.root.Get("mcp_context", "server_name").Text(), e.root.Get("mcp_context", "tool_name").Text())
	e.dropArgs("wait_for_previous")
	if len(e.transcripts) > 0 && e.Conversation != "" {
		// Events do not say that they are a subagent's.
		dir := filepath.Join(filepath.Dir(e.transcripts[0]), filepath.Base(e.Conversation))
		subagents, _ := os.ReadDir(dir)
		for _, file := range subagents {
			e.transcripts = append(e.transcripts, filepath.Join(dir, file.Name()))
		}
	}
	switch e.Kind {
	case Prompt:
		e.Entries = geminiPrompt(e.root.Get("prompt").Text(), e.name)
	case Result:
		e.Texts = content.Texts(geminiResult(e))
		for i := range e.Texts {
			if e.role != files && e.role != editor { // a file has no envelope but a forged one
				e.Texts[i].Text = withoutEnvelope(e.Texts[i].Text)
			}
		}
	}
}

// geminiResult returns the part of a response that the model will get.
func geminiResult(e *Event) jsondoc.Value {
	return firstOf(e.response.Get("error", "message"), e.response.Get("llmContent"), e.response)
}

// withoutEnvelope takes away the host's own element. The host escapes its
// closing tag within the text, so one that stands unescaped at the end is its own.
func withoutEnvelope(text string) string {
	before, rest, opened := strings.Cut(text, geminiEnvelope)
	attributes, rest, _ := strings.Cut(rest, ">\n")
	inside, after, closed := strings.Cut(rest, geminiEnvelopeEnd)
	if !opened || !closed || attributes != "" && !strings.HasPrefix(attributes, ` source="`) || len(attributes) > 40 {
		return text
	}
	return before + inside + after
}

// geminiPrompt parts what the user typed from what the host joined to it.
func geminiPrompt(prompt, event string) []Entry {
	if strings.HasPrefix(prompt, geminiContext) {
		// With -p, what the hooks said at the start comes back, our rule included.
		_, prompt, _ = strings.Cut(prompt, geminiContextEnd)
	}
	if update, ok := geminiUpdate(prompt); ok {
		return []Entry{relayed(update, event)}
	}
	typed, joined, _ := strings.Cut(prompt, geminiFiles)
	entries := []Entry{{Kind: Turn, Text: strings.TrimSpace(typed)}}
	if elementOf(typed) != "" {
		entries[0] = relayed(typed, event)
	}
	if joined == "" {
		return entries
	}
	// A file could forge a heading, so all are taken together: a forgery can
	// then only make them seem less the project's own.
	var paths []string
	for _, part := range strings.Split(joined, geminiFile)[1:] {
		path, _, _ := strings.Cut(part, ":\n")
		paths = append(paths, path)
	}
	if len(paths) == 0 || slices.ContainsFunc(paths, func(path string) bool { return strings.LastIndexByte(path, ':') > 1 }) {
		return append(entries, relayed(joined, "read_mcp_resource"))
	}
	return append(entries, attached(joined, paths...))
}

// geminiUpdate returns the text inside a message that the host sends by itself.
// A background command's output comes in the same form as the user's hints.
func geminiUpdate(message string) (text string, ok bool) {
	for heading, element := range map[string]string{"User steering update:": "user_input", "Background execution update:": "background_output"} {
		if text, ok = strings.CutPrefix(strings.TrimSpace(message), heading+"\n<"+element+">"); ok {
			// What follows the element is the host's own order to the model.
			if end := strings.LastIndex(text, "</"+element+">"); end >= 0 {
				text = text[:end]
			}
			return text, true
		}
	}
	return "", false
}

// geminiRecall tells the user's prompts from the retries that another hook asks
// for, which come as the same event. With -p there is only one prompt, and
// otherwise the host logs each as it is typed.
func geminiRecall(e *Event, m *Memo) {
	const headless = "headless"
	if e.Kind == Start {
		m.Note = ""
	}
	if e.Kind != Prompt || e.Entries[0].Kind != Turn {
		return
	}
	before := m.Note
	if strings.HasPrefix(e.root.Get("prompt").Text(), geminiContext) {
		m.Note = headless
		return
	}
	if before != headless {
		m.Note = geminiLogged(e)
	}
	if before != "" && m.Note == before {
		e.Entries[0] = relayed(e.Entries[0].Text, e.name)
	}
}

// geminiLogged returns how many messages the user has typed in the conversation,
// or "" if that is not known.
func geminiLogged(e *Event) string {
	if len(e.transcripts) == 0 {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(filepath.Dir(e.transcripts[0]), "..", "logs.json"))
	log, err := jsondoc.Parse(data)
	if err != nil {
		return ""
	}
	count := 0
	for message := range log.Root().Items() {
		if message.Get("sessionId").Text() == e.Conversation {
			count++
		}
	}
	return strings.TrimPrefix(strconv.Itoa(count), "0")
}

func geminiFollow(_ *Memo, line jsondoc.Value) (entries []Entry) {
	switch line.Get("type").Text() {
	case "gemini":
		for thought := range line.Get("thoughts").Items() {
			entries = appendEntry(entries, Reasoning, thought.Get("description").Text())
		}
		entries = appendEntry(entries, Reasoning, textOf(line.Get("content")))
	case "user":
		// In the middle of a turn, an update joins the results and has no event.
		for part := range line.Get("content").Items() {
			if update, ok := geminiUpdate(part.Get("text").Text()); ok {
				entries = append(entries, relayed(update, "BeforeAgent"))
			}
		}
	}
	return entries
}

// geminiWrap replaces only what is flagged or has failed already, since the
// model and the user get any replacement as an error.
func geminiWrap(e *Event, w *wrapper, r *Reply) {
	failed, result := e.response.Get("error", "message").Exists(), geminiResult(e)
	text := textOf(result)
	for part := range result.Items() {
		if !part.Get("text").Exists() {
			return // an image would be lost
		}
	}
	switch {
	case failed && (w.Flagged() || e.served()):
		// The host acts on the kind of some errors, but not on a server's.
		r.replaceText(text, w.Wrap(text))
	case w.Flagged() && len(text) <= geminiMaxResult && !w.report.Wrapped:
		// A subagent has not been given the rule.
		r.replaceText(text, w.lang.Say("The call itself succeeded. ", "La llamada en sí ha funcionado. ")+w.session.Rule()+"\n"+w.Wrap(text))
	}
}

func geminiFaults(in *Installation) []error {
	system := cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"),
		bySystem("/etc/gemini-cli/settings.json", "/Library/Application Support/GeminiCli/settings.json", `C:\ProgramData\gemini-cli\settings.json`))
	faults := slices.Concat(in.malformed(settings.Comments), in.also(system), in.switchedOff("false", "hooksConfig", "enabled"))
	for _, f := range in.Files {
		disabled := slices.Collect(maps.Values(maps.Collect(f.Members("hooksConfig", "disabled"))))
		if slices.ContainsFunc(in.Hooks, func(h Installed) bool { return slices.Contains(disabled, cmp.Or(h.Setting("name"), h.Command)) }) {
			faults = append(faults, lang.Errorf("%s lists the hook under hooksConfig.disabled.", "%s incluye el hook en hooksConfig.disabled.", f.Path))
		}
	}
	if !geminiTrusts(in) {
		faults = append(faults, untrusted(in))
	}
	return faults
}

// geminiTrusts reports whether the folder is trusted. In any other, not even
// the user's own hooks are loaded.
func geminiTrusts(in *Installation) bool {
	if told := os.Getenv("GEMINI_CLI_TRUST_WORKSPACE"); told == "true" || told == "false" || os.Getenv("GEMINI_RESTRICTED_MODE") == "true" {
		return told == "true" && os.Getenv("GEMINI_RESTRICTED_MODE") != "true"
	}
	// A folder cannot say of itself that it needs no trust.
	others := Installation{Files: slices.DeleteFunc(slices.Clone(in.Files), func(f *settings.File) bool {
		return f.Path == in.Host.Settings(Project, in.Dir) && f.Path != in.Host.Settings(User, "")
	})}
	if enabled, _ := others.setting("security", "folderTrust", "enabled"); enabled == "false" {
		return true
	}
	folders, err := settings.Load(cmp.Or(os.Getenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH"), in.Host.userFile("trustedFolders.json")))
	if err != nil {
		return false
	}
	longest, trust := -1, ""
	for path, level := range folders.Members() {
		covered := path
		if level == "TRUST_PARENT" {
			covered = filepath.Dir(path)
		}
		if len(path) > longest && Within(resolved(covered), resolved(in.Dir)) {
			longest, trust = len(path), level
		}
	}
	return strings.HasPrefix(trust, "TRUST_")
}
