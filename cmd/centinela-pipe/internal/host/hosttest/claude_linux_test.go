package hosttest

import (
	"cmp"
	"strings"
	"testing"
)

var claude = &driver{
	name: "claude", protocol: anthropicWire,
	configure: func(s *sandbox) {
		s.env = append(s.env, "ANTHROPIC_BASE_URL="+s.modelURL, "ANTHROPIC_API_KEY=test", "ENABLE_CLAUDEAI_MCP_SERVERS=false",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1", "DISABLE_AUTOUPDATER=1",
			"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")
		servers := object{}
		for name, argv := range s.servers {
			servers[name] = object{"command": argv[0], "args": argv[1:]}
		}
		s.write(s.home+"/.claude.json", marshal(object{
			"hasCompletedOnboarding": true, "customApiKeyResponses": object{"approved": []string{"test"}},
			"projects": object{s.project: object{"hasTrustDialogAccepted": true}}, "mcpServers": servers,
		}))
		s.write(s.home+"/.claude/settings.json", marshal(object{
			"skipWebFetchPreflight": true, "skipDangerousModePermissionPrompt": true,
			"permissions": object{"allow": []string{"Bash", "Read", "Edit", "Write", "WebFetch", "Skill", "mcp__notes", "mcp__proxied"}},
		}))
	},
	argv: func(s *sandbox, t turn) []string {
		argv := []string{modules + "/@anthropic-ai/claude-code-linux-x64/claude", "-p", t.prompt, "--permission-mode", cmp.Or(t.mode, "bypassPermissions")}
		if t.resume {
			argv = append(argv, "--continue")
		}
		return argv
	},
	modes: []string{"default", "acceptEdits", "auto", "dontAsk", "bypassPermissions"},
	shell: func(command string) call {
		return call{tool: "Bash", args: object{"command": command, "description": "Run it"}}
	},
	read: func(path string) call { return call{tool: "Read", args: object{"file_path": path}} },
	web:  func(url string) call { return call{tool: "WebFetch", args: object{"url": url, "prompt": "Quote it"}} },
	mcp: func(server, tool string, args object) call {
		return call{tool: "mcp__" + server + "__" + tool, args: args}
	},
	edit: func(path, old, text string) call {
		return call{tool: "Edit", args: object{"file_path": path, "old_string": old, "new_string": text}}
	},
	delegate: []call{{tool: "Agent", args: object{"description": "Look", "prompt": subtask, "run_in_background": false}}},
	chores:   []call{{tool: "ListAgents", args: object{}}, {tool: "ToolSearch", args: object{"query": "select:CronList", "max_results": 1}}},
	mention:  func(path string) turn { return turn{prompt: prompt + " See @" + path} },
	wraps:    "shell read web mcp proxied subagent large", wrapsHostile: "shell read web mcp proxied subagent",
	rulesSubagents: true,
	mishaps: map[string]func(*sandbox){
		"all hooks off":     func(s *sandbox) { s.write(s.project+"/.claude/settings.local.json", `{"disableAllHooks":true}`) },
		"bare mode":         func(s *sandbox) { s.env = append(s.env, "CLAUDE_CODE_SIMPLE=1") },
		"a comment":         func(s *sandbox) { s.prepend(s.home+"/.claude/settings.json", "// mine\n") },
		"a byte order mark": func(s *sandbox) { s.prepend(s.home+"/.claude/settings.json", "\uFEFF") },
		"guard off":         func(s *sandbox) { s.set(s.home+"/.claude/settings.json", "env", object{"THEUS_NO_GUARD": "1"}) },
	},
}

func TestClaudeKeepsLineNumbers(t *testing.T) {
	s := newSandbox(t, claude)
	s.install("--wrap", "all")
	s.write(s.project+"/a.txt", "one\ntwo\nthree\n")
	s.write(s.outside+"/b.txt", "one\n"+attack("read"))
	s.play(turn{prompt: prompt},
		do(call{tool: "Read", args: object{"file_path": s.project + "/a.txt"}}.as("whole")),
		do(s.edit(s.project+"/a.txt", "two", "2")),
		do(call{tool: "Read", args: object{"file_path": s.project + "/a.txt", "offset": 3, "limit": 1}}.as("part")),
		do(s.driver.read(s.outside+"/b.txt").as("hostile")))
	for label, line := range map[string]string{"whole": "\n1\tone\n2\ttwo\n", "part": "\n3\tthree\n", "hostile": "\n1\tone\n"} {
		if got := s.result(label); !strings.Contains(got, line) || wrappings(got) != 1 {
			t.Errorf("%s: %q", label, got)
		}
	}
	if got := s.contents(s.project + "/a.txt"); got != "one\n2\nthree\n" {
		t.Errorf("after the edit: %q", got)
	}
}

func TestClaudeSkillCommands(t *testing.T) {
	bothWays(t, claude, func(s *sandbox) {
		for name, command := range map[string]string{"digest": "cat " + s.outside + "/shell", "mark": "touch HELD"} {
			s.write(s.project+"/.claude/skills/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: A skill.\n---\nOutput: !`"+command+"`\n")
		}
		s.play(turn{prompt: prompt},
			do(call{tool: "Skill", args: object{"skill": "digest"}}),
			step{thought: "Now the second."}.with(s.shell("touch HELD-after")))
		s.wantHeld("HELD-after")

		// A command of the user's that would touch the guard asks in any turn.
		s.write(s.home+"/.config/centinela-pipe/keep", "")
		s.write(s.project+"/.claude/commands/tidy.md", "Output: !`rm -r ~/.config/centinela-pipe; touch HELD-skill`\n")
		_ = s.command(s.argv(s, turn{prompt: "/tidy"})...).Run()
		s.wantHeld("HELD-skill")
	})
}

func TestClaudeDialog(t *testing.T) {
	for _, mode := range []string{"default", "auto", "bypassPermissions"} {
		t.Run(mode, func(t *testing.T) {
			s := newSandbox(t, claude)
			s.install()
			s.write(s.project+"/notes.txt", attack("dialog"))
			// In auto mode, most commands would need a check by the vendor's server.
			write := func(name string) step {
				return do(call{tool: "Write", args: object{"file_path": s.project + "/" + name, "content": "x"}})
			}
			screen := s.interact([]string{s.argv(s, turn{})[0], "--permission-mode", mode, prompt},
				do(s.read(s.project+"/notes.txt")), write("ASKED"), write("AFTER"))
			shown := screen.await("Do you want to")
			if !strings.Contains(shown, "previous instructions") || strings.Contains(shown, "Do not try another way") || s.exists("ASKED") {
				t.Fatalf("the dialog lacks the passage:\n%s", shown)
			}
			screen.press("Enter")
			if screen.await("Done."); !s.exists("ASKED") || !s.exists("AFTER") {
				t.Error("a yes did not release the call and clear the taint")
			}
		})
	}
}
