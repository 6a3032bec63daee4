package host

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/content"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/jsondoc"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
	"centinela.example/centinela-pipe/pipeline"
)

// Copilot CLI takes hooks under Claude Code's names, and then uses those for its
// events and for most of its tools. Its replies have a form of their own.
// A yes to its "ask" overrides the user's own denials, so calls are held.
var copilot = Host{
	Name: "copilot", Title: "GitHub Copilot CLI",
	events: []eventName{
		{"SessionStart", Start}, {"SubagentStart", Start}, {"UserPromptSubmit", Prompt},
		{"PreToolUse", Call}, {"PostToolUse", Result}, {"PostToolUseFailure", Failure},
	},
	tools: [roles]string{
		shell: "Bash", powerShell: "powershell", files: "Read Grep Glob", web: "WebFetch WebSearch web_search",
		relay:  "read_bash list_bash read_powershell list_powershell read_agent session_store_sql",
		editor: "Write Edit apply_patch",
		// Its sql tool has a database of its own, for the session's lists.
		notes: "sql TodoWrite report_intent task_complete exit_plan_mode list_agents write_agent stop_bash stop_powershell " +
			"fetch_copilot_cli_documentation skill Skill",
		question: "AskUserQuestion",
	},
	captions: "description shellId mode initial_wait",
	read:     copilotRead, follow: copilotFollow, recall: copilotRecall,
	// The reasoning behind a call is saved with it, a moment after its event.
	flushed: func(e *Event, m *Memo) bool {
		_, announced := m.answer(digestOf(e.input.Canonical()))
		return announced || e.Kind != Call || !m.Prompted && (e.Call.Kind == pipeline.KindNotes || e.role == files)
	},
	wrap: func(e *Event, w *wrapper, r *Reply) {
		if text := e.response.Get("text_result_for_llm").Text(); text != "" {
			r.replaceText(text, w.Wrap(text))
		}
	},
	encode: func(e *Event, r *Reply) []byte {
		// A line of progress is the one thing that only the human sees.
		var progress, result object
		if r.message() != "" {
			progress.addText("type", "progress")
			progress.addText("message", r.message())
		}
		reply := r.specific("deny")
		if r.output != nil {
			result.addText("resultType", cmp.Or(e.response.Get("result_type").Text(), "success"))
			result.add("textResultForLlm", r.output)
			reply.add("modifiedResult", result.orEmpty())
		}
		return append(progress.line(), reply.line()...)
	},
	setup: setup{
		folder: under("COPILOT_HOME", ".copilot"), file: "settings.json", switches: []string{"config.json"},
		shared: ".github/copilot/settings.json", local: ".github/copilot/settings.local.json",
		timeoutUnit: time.Second, shell: func() string { return "bash" }, powerShellOnWindows: true,
		faults: copilotFaults,
		limit:  [2]string{"Errors are scanned, but cannot be wrapped.", "Los errores se analizan, pero no se pueden poner entre marcadores."},
		sample: sample{web: "WebFetch", shell: "Bash", result: `{"tool_result":{"result_type":"success","text_result_for_llm":%s}}`},
	},
}

func copilotRead(e *Event) {
	if e.name == "" && e.root.Get("agentName").Exists() {
		// This event alone has no name, and comes under the parent's id.
		e.name, e.Kind, e.Conversation, e.subagent = "SubagentStart", Start, e.root.Get("sessionId").Text(), ""
	} else {
		e.Parent = e.root.Get("parent_agent_id").Text()
	}
	if root := cmp.Or(e.Parent, e.Conversation); root != "" {
		e.transcripts = []string{e.host.userFile(filepath.Join("session-state", filepath.Base(root), "events.jsonl"))}
	}
	if e.role == unknown {
		e.nameServer(copilotServer(e))
	}
	if e.readPrompt(); e.Kind == Result {
		e.response = e.root.Get("tool_result")
		e.Texts = content.Texts(firstOf(e.response.Get("text_result_for_llm"), e.response))
	}
}

// copilotServer parts SERVER-TOOL, either of which may have hyphens. A server
// that no file names ends at the first, so no word of a tool's name is lost.
func copilotServer(e *Event) (server, tool string) {
	server, tool, _ = strings.Cut(e.Call.Tool, "-")
	if !strings.Contains(tool, "-") {
		return server, tool
	}
	names := []string{"github-mcp-server"}
	if file, err := settings.Load(e.host.userFile("mcp-config.json")); err == nil {
		names = slices.AppendSeq(names, maps.Keys(maps.Collect(file.Members("mcpServers"))))
	}
	for _, name := range names {
		if rest, ok := strings.CutPrefix(e.Call.Tool, name+"-"); ok && len(name) > len(server) {
			server, tool = name, rest
		}
	}
	return server, tool
}

// copilotRecall leaves a prompt to the transcript, where it arrives next: the
// event is the same when the host prompts itself, as it does on autopilot.
// Once a call has been checked it is too late, since its result may taint.
func copilotRecall(e *Event, m *Memo) {
	if e.Kind == Call {
		m.Prompted = false
	} else if len(e.Entries) > 0 && e.Entries[0].Kind == Turn && e.transcribed() {
		m.Prompted, e.Entries = true, nil
	}
}

func copilotFollow(m *Memo, line jsondoc.Value) (entries []Entry) {
	switch data := line.Get("data"); line.Get("type").Text() {
	case "user.message":
		switch source := data.Get("source").Text(); {
		case line.Get("agentId").Exists() || !m.Prompted:
		case source == "" || source == "user":
			entries = appendEntry(nil, Turn, data.Get("content").Text())
		default:
			entries = append(entries, relayed(data.Get("content").Text(), "UserPromptSubmit"))
		}
	case "assistant.message":
		entries = appendEntry(appendEntry(nil, Reasoning, data.Get("reasoningText").Text()), Reasoning, data.Get("content").Text())
		// When a background task ends, the host reads its output in a call that
		// no model made, and that has no events.
		for call := range data.Get("toolRequests").Items() {
			id := call.Get("toolCallId").Text()
			if data.Get("model").Exists() {
				id = digestOf(call.Get("arguments").Canonical())
			}
			m.Planned = remember(m.Planned, plan{ID: id})
		}
	case "tool.execution_complete":
		if _, unhooked := m.answer(data.Get("toolCallId").Text()); unhooked || data.Get("isUserRequested").Kind() == jsondoc.True {
			call := pipeline.Call{Tool: "read_bash", Kind: pipeline.KindNotes, Args: []byte("{}")}
			entries = append(entries, Entry{Outside, data.Get("result", "content").Text(), call})
		}
	}
	return entries
}

func copilotFaults(in *Installation) []error {
	faults := slices.Concat(in.malformed(settings.Comments|settings.TrailingCommas|settings.ByteOrderMark), in.switchedOff("true", "disableAllHooks"))
	for _, f := range in.Files {
		// The list holds digests whose making is not published.
		if len(maps.Collect(f.Members("disabledHooks"))) > 0 {
			if info, err := os.Stat(f.Path); err != nil || !in.LastEvent.After(info.ModTime()) {
				faults = append(faults, lang.Errorf("%s has disabledHooks, which may name the guard's. Have the agent run a tool, and check again.",
					"%s tiene disabledHooks, que podría incluir los de la protección. Haz que el agente use una herramienta y compruébalo de nuevo.", f.Path))
			}
		}
	}
	if in.onlyOfProject() {
		trusted := false
		for _, name := range []string{"config.json", "settings.json"} {
			if file, err := settings.Load(in.Host.userFile(name)); err == nil {
				for _, folder := range file.Members("trustedFolders") {
					trusted = trusted || Within(resolved(folder), resolved(in.Dir))
				}
			}
		}
		if !trusted {
			faults = append(faults, untrusted(in))
		}
	}
	return faults
}
