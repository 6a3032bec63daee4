package host

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/pelletier/go-toml/v2"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// Codex rejects "ask" and then runs the tool, so calls are held.
//
// Its events have gaps, which its transcript fills. A command that is still
// running, a server's error and a subagent's report have no event, and a call's
// event leaves out its folder and whether it gets a terminal. What is typed
// into a terminal has no event either, so opening one is what asks.
var codex = Host{
	Name: "codex", Title: "Codex CLI",
	events: []eventName{{"SessionStart", Start}, {"SubagentStart", Start}, {"UserPromptSubmit", Prompt}, {"PreToolUse", Call}, {"PostToolUse", Result}},
	// The name of a tool's group is glued to its own.
	tools: [roles]string{
		shell: "Bash", files: "view_image read_file list_dir grep_files", editor: "apply_patch",
		relay: "list_mcp_resources list_mcp_resource_templates",
		// A subagent's own calls are checked.
		notes: "update_plan get_goal tool_search list_agent_models request_user_input_async send_message_to_user_async clocksleep clockcurr_time " +
			"collaborationspawn_agent collaborationfollowup_task collaborationsend_message collaborationwait_agent collaborationlist_agents " +
			"collaborationinterrupt_agent spawn_agent send_input wait_agent resume_agent close_agent wait",
		question: "request_user_input",
	},
	captions: "description",
	read: func(e *Event) {
		if e.readPrompt(); e.Kind == Result {
			e.Texts = content.Texts(e.response)
		}
		e.OpensTerminal = e.Kind == Call && e.role == shell && readsCommands(e.input.Get("command").Text())
	},
	follow: codexFollow, recall: codexRecall, recallsResults: true, wrap: codexWrap,
	flushed: func(e *Event, m *Memo) bool {
		p := codexPlan(e, m)
		return e.role != shell || e.Kind == Call && p != nil || e.Kind == Result && (p == nil || p.Script || p.Exit != "")
	},
	encode: func(e *Event, r *Reply) []byte {
		var top object
		if r.output != nil {
			top.addText("decision", "block")
			top.add("reason", r.output)
		}
		return r.nested(e, top, r.specific("deny"))
	},
	setup: setup{
		folder: under("CODEX_HOME", ".codex"), file: "hooks.json", shared: ".codex/hooks.json", switches: []string{"config.toml"},
		timeoutUnit: time.Second, shell: func() string { return cmp.Or(os.Getenv("SHELL"), "/bin/sh") }, powerShellOnWindows: true,
		afterInstall: [2]string{
			"Codex CLI skips a new or changed hook until you trust it under /hooks.",
			"Codex CLI no ejecuta un hook nuevo o modificado hasta que lo marques como de confianza en /hooks.",
		},
		faults: codexFaults,
		limit: [2]string{
			"What is typed into a terminal cannot be checked, so opening one asks. Its hosted web search cannot be scanned.",
			"Lo que se escribe en una terminal no se puede comprobar, así que abrirla pide confirmación. Su búsqueda web remota no se puede analizar.",
		},
		sample: sample{web: "Bash", shell: "Bash", result: `{"tool_response":%s}`},
	},
}

const (
	// codexMaxReply is below the size at which the host saves a hook's reply to a file.
	codexMaxReply = 8000
	// codexMinYield is the least that the host waits for a command, so a call
	// that has been open for longer may have shown the model its output.
	codexMinYield = 250 * time.Millisecond
	codexMaxArgs  = 4096
)

// scripted reports whether an id is that of a call made by the model's code.
func scripted(id string) bool { return strings.HasPrefix(id, "exec-") }

// codexPlan returns what the transcript says of the event's call or, all
// together, of the scripts that may have made it.
func codexPlan(e *Event, m *Memo) *plan {
	if !scripted(e.Call.ID) {
		return m.plan(e.Call.ID)
	}
	var all *plan
	for _, p := range m.Planned {
		if p.Script {
			p.Terminal = p.Terminal || all != nil && all.Terminal
			p.Polls = p.Polls || all != nil && all.Polls
			all = &p
		}
	}
	return all
}

func codexFollow(m *Memo, line jsondoc.Value) []Entry {
	item := line.Get("payload")
	switch id := item.Get("call_id").Text(); item.Get("type").Text() {
	case "reasoning":
		return appendEntry(nil, Reasoning, strings.TrimSpace(textOf(item.Get("summary"))+"\n"+textOf(item.Get("content"))))
	case "message":
		if item.Get("role").Text() == "assistant" {
			return appendEntry(nil, Reasoning, textOf(item.Get("content")))
		}
		if text := textOf(item.Get("content")); among(elementOf(text), "user_shell_command subagent_notification") {
			return []Entry{relayed(text, elementOf(text))}
		}
	case "agent_message":
		// A task from above is the parent's own writing.
		if !strings.HasPrefix(item.Get("recipient").Text(), item.Get("author").Text()+"/") {
			return []Entry{relayed(textOf(item.Get("content")), "wait_agent")}
		}
	case "function_call":
		p := plan{ID: id, Polls: among(item.Get("name").Text(), "write_stdin wait")}
		if args, err := jsondoc.Parse([]byte(item.Get("arguments").Text())); err == nil {
			p.Terminal, p.Dir = args.Root().Get("tty").Kind() == jsondoc.True, args.Root().Get("workdir").Text()
		}
		m.Planned = remember(m.Planned, p)
	case "custom_tool_call":
		if item.Get("name").Text() == "exec" {
			m.Planned = remember(m.Planned, scriptPlan(id, item.Get("input").Text()))
		}
	case "function_call_output", "custom_tool_call_output":
		return codexOutput(m, id, textOf(item.Get("output")))
	case "item_completed":
		if p := m.plan(item.Get("item", "id").Text()); p != nil {
			p.Exit = string(item.Get("item", "exit_code").Raw())
		}
	case "task_complete", "turn_aborted":
		m.Planned = nil
	}
	return nil
}

// scriptPlan reads what it can off the model's JavaScript, with no parser: it
// errs towards a terminal, and names a folder only if the script has just one.
func scriptPlan(id, code string) plan {
	p := plan{ID: id, Script: true, Polls: strings.Contains(code, "write_stdin")}
	valueAfter := func(rest string) string { return strings.TrimLeft(rest, "\"'` \t\n:") }
	for at := 0; ; at += len("tty") {
		i := strings.Index(code[at:], "tty")
		if i < 0 {
			break
		}
		at += i
		before, after := strings.TrimRight(code[:at], "\"'` \t\n"), strings.TrimLeft(code[at+len("tty"):], "\"'`] \t\n")
		isName := before != "" && after != "" && strings.Contains("{,.[", before[len(before)-1:]) && strings.Contains(":,}=", after[:1])
		p.Terminal = p.Terminal || isName && !strings.HasPrefix(valueAfter(after), "false")
	}
	if parts := strings.Split(code, "workdir"); len(parts) == 2 && strings.Count(code, "exec_command") == 1 {
		if quoted, err := strconv.QuotedPrefix(strings.TrimLeft(strings.TrimPrefix(parts[1], `"`), ": ")); err == nil {
			p.Dir, _ = strconv.Unquote(quoted)
		}
	}
	return p
}

// codexOutput returns what the model was given for a call, unless every part of
// it has had an event.
func codexOutput(m *Memo, id, text string) []Entry {
	p, _ := m.answer(id)
	running := strings.HasPrefix(text, "Script running")
	if p.Script && running {
		m.Planned = remember(m.Planned, p)
	} else if strings.HasPrefix(text, "Script ") && !p.Script && !running {
		m.Planned = slices.DeleteFunc(m.Planned, func(p plan) bool { return p.Script }) // waited for, and ended
	}

	var source *openCall
	for i, call := range m.Open {
		if !call.Settled && (call.ID == id || scripted(call.ID) && strings.HasPrefix(text, "Script ")) {
			m.Open[i].Settled = !running
			if source == nil || source.Tool == "Bash" { // a server's text is the further outside
				source = &m.Open[i]
			}
		}
	}
	for i := len(m.Open) - 1; i >= 0 && source == nil && p.Polls; i-- {
		if m.Open[i].Tool == "Bash" {
			source = &m.Open[i]
		}
	}
	switch {
	case source != nil && source.Args != nil:
		return []Entry{{Outside, text, pipeline.Call{Tool: source.Tool, Args: source.Args}}}
	case source != nil:
		return []Entry{relayed(text, source.Tool)}
	case p.Polls:
		return []Entry{relayed(text, "Bash")}
	}
	return nil
}

func codexRecall(e *Event, m *Memo) {
	p := codexPlan(e, m)
	if p != nil && e.role == shell {
		if e.OpensTerminal = e.Kind == Call && (p.Terminal || p.Script && e.OpensTerminal); p.Dir != "" {
			e.editArgs(func(args jsondoc.Value) { args.Set("workdir", jsondoc.Quote(p.Dir)) })
		}
	}
	if p != nil && !p.Script {
		e.direct = p
	}
	switch e.Kind {
	case Start, Prompt:
		m.Open = slices.DeleteFunc(m.Open, func(call openCall) bool { return !call.Settled })
	case Result:
		// A script that polls may have printed an earlier part of the output.
		if p == nil || !p.Polls {
			m.Open = slices.DeleteFunc(m.Open, func(call openCall) bool { return call.ID == e.Call.ID && !call.Settled })
		}
	case Call:
		// With no transcript, or none that can be understood, only the lack of an
		// event tells of a gap.
		if e.root.Get("transcript_path").Kind() == jsondoc.Null || p == nil && e.role == shell && e.transcribed() {
			for i, call := range m.Open {
				if !call.Settled && time.Since(call.Since) > codexMinYield {
					m.Open[i].Settled, e.Entries = true, append(e.Entries, Entry{Kind: Unseen, Call: pipeline.Call{Tool: call.Tool}})
				}
			}
		}
		if e.role == shell || e.served() {
			call := openCall{ID: e.Call.ID, Tool: e.Call.Tool, Since: time.Now()}
			if len(e.Call.Args) <= codexMaxArgs {
				call.Args = e.Call.Args
			}
			m.Open = remember(m.Open, call)
		}
	}
}

// codexWrap replaces only the result of a call that the model made itself:
// a replacement makes a script fail. A screen shows each as "Blocked by hook",
// so there it must be flagged too.
func codexWrap(e *Event, w *wrapper, r *Reply) {
	var head, text string
	switch blocks := e.response.Get("content"); {
	case e.direct == nil || w.report.Wrapped || !w.Flagged() && !slices.ContainsFunc(e.transcripts, codexHeadless):
	case e.role == shell && e.direct.Exit != "":
		head, text = "Process exited with code "+e.direct.Exit+"\nOutput:\n", e.response.Text()
	case e.served() && !e.response.Get("structuredContent").Exists():
		for block := range blocks.Items() {
			if block.Get("type").Text() != "text" {
				return
			}
		}
		head, text = "Output:\n", textOf(blocks)
	}
	if text != "" && len(text) <= codexMaxReply {
		r.replaceText(text, head+w.Wrap(text))
	}
}

// codexHeadless reports whether "codex exec" began the conversation, as its
// transcript says before anything else.
func codexHeadless(transcript string) bool {
	file, err := os.Open(transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4<<10))
	return bytes.Contains(start, []byte(`"originator":"codex_exec"`))
}

// codexConfig is the part of config.toml and requirements.toml that bears on hooks.
type codexConfig struct {
	Features         map[string]any
	ManagedHooksOnly bool `toml:"allow_managed_hooks_only"`
	Projects         map[string]struct {
		Trust string `toml:"trust_level"`
	}
	Hooks struct {
		State map[string]struct {
			Enabled *bool
			Hash    string `toml:"trusted_hash"`
		}
	}
}

func codexFaults(in *Installation) []error {
	faults := in.malformed(0)
	read := func(path string) (config codexConfig) {
		data, err := fs.ReadFile(os.DirFS(filepath.Dir(path)), filepath.Base(path))
		if err == nil {
			err = toml.Unmarshal([]byte(strings.TrimPrefix(string(data), "\uFEFF")), &config)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			faults = append(faults, fmt.Errorf("%s: %w", path, err))
		}
		return config
	}
	user, trusted := read(in.Host.userFile("config.toml")), false
	for dir := resolved(in.Dir); ; dir = filepath.Dir(dir) {
		_, err := os.Stat(filepath.Join(dir, ".git"))
		if level := user.Projects[dir].Trust; level != "" && (err == nil || dir == resolved(in.Dir)) {
			trusted = level == "trusted"
			break
		} else if err == nil || dir == filepath.Dir(dir) {
			break
		}
	}
	system := bySystem("/etc/codex", "/etc/codex", `C:\ProgramData\OpenAI\Codex`)
	paths := []string{filepath.Join(system, "config.toml"), in.Host.userFile("config.toml")}
	if trusted {
		paths = append(paths, filepath.Join(in.Dir, ".codex", "config.toml"))
	} else if in.onlyOfProject() {
		faults = append(faults, untrusted(in))
	}
	var off error
	for _, path := range append(paths, filepath.Join(system, "managed_config.toml"), filepath.Join(system, "requirements.toml")) {
		config := read(path)
		switch on := cmp.Or(config.Features["hooks"], config.Features["codex_hooks"]); {
		case config.ManagedHooksOnly:
			off = offBy(path, "allow_managed_hooks_only")
		case on == false:
			off = offBy(path, "features.hooks = false")
		case on == true:
			off = nil
		}
	}
	if off != nil {
		faults = append(faults, off)
	}

	var skipped []string
	for _, hook := range in.Hooks {
		path, _ := filepath.Abs(hook.Path)
		key := fmt.Sprintf(":%s:%d:%d", snakeCase(hook.Event), hook.Group, hook.Index)
		state, ok := user.Hooks.State[path+key]
		if !ok {
			state = user.Hooks.State[resolved(path)+key]
		}
		if state.Hash != codexHash(hook) || state.Enabled != nil && !*state.Enabled {
			skipped = append(skipped, hook.Event)
		}
	}
	if len(skipped) > 0 {
		faults = append(faults, lang.Errorf("Codex CLI skips the hook for %s, which is untrusted, changed or disabled. Trust it under /hooks.",
			"Codex CLI omite el hook de %s, que no es de confianza, ha cambiado o está desactivado. Márcalo como de confianza en /hooks.", strings.Join(skipped, ", ")))
	}
	return faults
}

// codexHash is the digest under which the host records its trust in a hook: that
// of the hook with its defaults filled in, as JSON with sorted names.
func codexHash(hook Installed) string {
	var handler, group object
	handler.add("async", []byte(cmp.Or(hook.Setting("async"), "false")))
	handler.add("command", jsondoc.Quote(hook.Command))
	handler.addText("statusMessage", hook.Setting("statusMessage"))
	handler.add("timeout", []byte(cmp.Or(hook.Setting("timeout"), "600")))
	handler.addText("type", "command")
	group.addText("event_name", snakeCase(hook.Event))
	group.add("hooks", slices.Concat([]byte("["), handler.orEmpty(), []byte("]")))
	if hook.Event != "UserPromptSubmit" {
		group.addText("matcher", hook.Matcher)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(group.orEmpty()))
}

func snakeCase(name string) string {
	var b strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}
