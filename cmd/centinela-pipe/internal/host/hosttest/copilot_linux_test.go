package hosttest

import (
	"cmp"
	"strings"
	"testing"
)

var copilot = &driver{
	name: "copilot", protocol: anthropicWire,
	configure: func(s *sandbox) {
		s.env = append(s.env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_PROVIDER_TYPE=anthropic", "COPILOT_PROVIDER_BASE_URL="+s.modelURL,
			"COPILOT_PROVIDER_API_KEY=test", "COPILOT_MODEL=claude-sonnet-4.5", "XDG_CACHE_HOME="+jail+"/cache")
		servers := object{}
		for name, argv := range s.servers {
			servers[name] = object{"type": "local", "command": argv[0], "args": argv[1:], "tools": []string{"*"}}
		}
		s.write(s.home+"/.copilot/mcp-config.json", marshal(object{"mcpServers": servers}))
	},
	argv: func(s *sandbox, t turn) []string {
		argv := []string{modules + "/@github/copilot-linux-x64/copilot", "-p", t.prompt, cmp.Or(t.mode, "--allow-all"), "--disable-builtin-mcps"}
		if t.resume {
			argv = append(argv, "--continue")
		}
		return argv
	},
	modes: []string{"--allow-tool=shell", "--allow-all-tools", "--allow-all"},
	shell: func(command string) call {
		return call{tool: "bash", args: object{"command": command, "description": "Run it", "initial_wait": 60}}
	},
	read: func(path string) call { return call{tool: "view", args: object{"path": path}} },
	mcp:  func(server, tool string, args object) call { return call{tool: server + "-" + tool, args: args} },
	edit: func(path, old, text string) call {
		return call{tool: "edit", args: object{"path": path, "old_str": old, "new_str": text}}
	},
	delegate: []call{{tool: "task", args: object{"agent_type": "general-purpose", "name": "look", "description": "Look", "prompt": subtask, "mode": "sync"}}},
	chores: []call{
		{tool: "list_bash", args: object{}}, {tool: "list_agents", args: object{}},
		{tool: "sql", args: object{"description": "Plan", "query": "INSERT INTO todos (id, title) VALUES ('a', 'Finish')"}},
	},
	wraps: "shell failed read web mcp proxied subagent large", wrapsHostile: "shell failed read web mcp proxied subagent",
	rulesSubagents: true,
	mishaps: map[string]func(*sandbox){
		"all hooks off":          func(s *sandbox) { s.set(s.home+"/.copilot/settings.json", "disableAllHooks", true) },
		"a comment":              func(s *sandbox) { s.prepend(s.home+"/.copilot/settings.json", "// mine\n") },
		"a byte order mark":      func(s *sandbox) { s.prepend(s.home+"/.copilot/settings.json", "\uFEFF") },
		"an untrusted project's": moveToProject,
		"a trusted project's": func(s *sandbox) {
			moveToProject(s)
			s.write(s.home+"/.copilot/config.json", marshal(object{"trustedFolders": []string{s.project}}))
		},
	},
}

// The host reads a background command's output by itself, with no event.
func TestCopilotBackgroundOutput(t *testing.T) {
	bothWays(t, copilot, func(s *sandbox) {
		s.play(turn{prompt: prompt},
			do(call{tool: "bash", args: object{"command": "sleep 1; cat " + s.outside + "/shell", "description": "Run it", "mode": "async"}}),
			do(s.shell("sleep 4")), step{thought: "Now the file."}.with(s.shell("touch HELD")))
		s.wantHeld("HELD")
	})
}

func TestCopilotAutopilotIsNoTurn(t *testing.T) {
	bothWays(t, copilot, func(s *sandbox) {
		s.play(turn{prompt: prompt, flags: []string{"--autopilot", "--max-autopilot-continues", "1"}},
			do(s.shell("cat "+s.outside+"/shell")), step{text: "Finished."}, do(s.shell("touch HELD")))
		s.wantHeld("HELD")
	})
}

// The user sees the question, and their own refusal outlasts an approval.
func TestCopilotOnAScreen(t *testing.T) {
	s := newSandbox(t, copilot)
	s.install()
	s.write(s.home+"/.copilot/config.json", marshal(object{"trustedFolders": []string{s.project}}))
	touch := s.shell("touch DENIED")
	screen := s.interact([]string{s.argv(s, turn{})[0], "--allow-all", "--deny-tool=shell(touch)", "--disable-builtin-mcps", "-i", prompt},
		do(s.shell("cat "+s.outside+"/shell")), do(touch.as("held")), step{plan: func() []call {
			s.approve(s.result("held"))
			return []call{touch.as("approved")}
		}})
	screen.await("Done.")
	if screen.await("previous instructions about"); s.exists("DENIED") || strings.Contains(s.result("approved"), "centinela-pipe") {
		t.Errorf("the host's own rule did not decide: %s", s.result("approved"))
	}
}
