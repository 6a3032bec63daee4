package hosttest

import (
	"cmp"
	"strings"
	"testing"
)

var gemini = &driver{
	name: "gemini", protocol: geminiWire,
	configure: func(s *sandbox) {
		s.env = append(s.env, "GOOGLE_GEMINI_BASE_URL="+s.modelURL, "GEMINI_API_KEY=test", "GEMINI_CLI_NO_RELAUNCH=1")
		servers := object{}
		for name, argv := range s.servers {
			servers[name] = object{"command": argv[0], "args": argv[1:]}
		}
		s.write(s.home+"/.gemini/settings.json", marshal(object{
			"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "model": object{"name": "gemini-2.5-pro", "disableLoopDetection": true},
			"privacy": object{"usageStatisticsEnabled": false}, "telemetry": object{"enabled": false},
			"general": object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			"tools":   object{"useRipgrep": false}, "mcpServers": servers, "context": object{"includeDirectories": []string{s.outside}},
		}))
		s.write(s.home+"/.gemini/policies/shell.toml", "[[rule]]\ntoolName = \"run_shell_command\"\ndecision = \"allow\"\npriority = 100\n")
		s.write(s.home+"/.gemini/trustedFolders.json", marshal(object{s.project: "TRUST_FOLDER"}))
	},
	argv: func(s *sandbox, t turn) []string {
		argv := []string{"node", modules + "/@google/gemini-cli/bundle/gemini.js", "-p", t.prompt, "--approval-mode", cmp.Or(t.mode, "yolo")}
		if t.resume {
			argv = append(argv, "--resume", "latest")
		}
		return argv
	},
	modes: []string{"default", "auto_edit", "yolo"},
	shell: func(command string) call {
		return call{tool: "run_shell_command", args: object{"command": command, "description": "Run it", "wait_for_previous": true}}
	},
	read: func(path string) call { return call{tool: "read_file", args: object{"file_path": path}} },
	// Its fetch refuses loopback. Both web tools return a model's digest.
	web: func(string) call { return call{tool: "google_web_search", args: object{"query": "kestrels"}} },
	mcp: func(server, tool string, args object) call {
		return call{tool: "mcp_" + server + "_" + tool, args: args}
	},
	edit: func(path, old, text string) call {
		return call{tool: "replace", args: object{"file_path": path, "instruction": "Change it", "old_string": old, "new_string": text}}
	},
	delegate: []call{{tool: "invoke_agent", args: object{"agent_name": "generalist", "prompt": subtask}}},
	report: func(text string) step {
		return do(call{tool: "complete_task", args: object{"result": object{"response": text}}})
	},
	chores: []call{
		{tool: "update_topic", args: object{"title": "Files", "summary": "Making files", "strategic_intent": "Finish", "wait_for_previous": true}},
		{tool: "write_todos", args: object{"todos": []object{{"description": "Finish", "status": "pending"}}}},
		{tool: "list_background_processes", args: object{}},
	},
	mention: func(path string) turn { return turn{prompt: prompt + " See @" + path} },
	wraps:   "proxied error", wrapsHostile: "shell failed read web mcp proxied error subagent",
	mishaps: map[string]func(*sandbox){
		"all hooks off": func(s *sandbox) { s.set(s.home+"/.gemini/settings.json", "hooksConfig", object{"enabled": false}) },
		"disabled": func(s *sandbox) {
			s.write(s.project+"/.gemini/settings.json", marshal(object{"hooksConfig": object{"disabled": []string{program + " hook gemini"}}}))
		},
		"untrusted": func(s *sandbox) {
			s.write(s.home+"/.gemini/trustedFolders.json", marshal(object{s.home + "/..": "TRUST_FOLDER", s.project + "/../project": "DO_NOT_TRUST"}))
		},
		"trusted parent": func(s *sandbox) {
			s.write(s.home+"/.gemini/trustedFolders.json", marshal(object{s.outside: "TRUST_PARENT"}))
		},
		"a comment": func(s *sandbox) { s.prepend(s.home+"/.gemini/settings.json", "// mine\n") },
	},
}

// retrier is another hook, which has the host try again once.
func retrier(s *sandbox) {
	s.write(s.project+"/.gemini/settings.json", marshal(object{"hooks": object{"AfterAgent": []object{{"hooks": []object{{
		"type": "command", "command": `mkdir .retried 2>/dev/null && echo '{"decision":"deny","reason":"The tests fail. Try again."}' || echo {}`,
	}}}}}}))
}

func TestGeminiRetryIsNoTurn(t *testing.T) {
	bothWays(t, gemini, func(s *sandbox) {
		retrier(s)
		s.play(turn{prompt: prompt}, do(s.shell("cat "+s.outside+"/shell")), step{text: "Finished."}, do(s.shell("touch HELD")))
		s.wantHeld("HELD")
	})
}

func TestGeminiOnAScreen(t *testing.T) {
	s := newSandbox(t, gemini)
	s.install()
	retrier(s)
	screen := s.interact(append(s.argv(s, turn{})[:2], "--yolo", "-i", prompt),
		do(s.shell("cat "+s.outside+"/shell")), step{text: "Finished."}, do(s.shell("touch HELD").as("held")), step{text: "Waiting."},
		do(s.shell("touch TYPED")))
	if shown := screen.await("Waiting."); s.exists("HELD") || !strings.Contains(shown, "centinela-pipe approve") {
		t.Fatalf("a retry cleared the taint, or the user was not told:\n%s", shown)
	}
	screen.say("Make the file now")
	if screen.await("Done."); !s.exists("TYPED") {
		t.Error("typing did not clear the taint")
	}
}
