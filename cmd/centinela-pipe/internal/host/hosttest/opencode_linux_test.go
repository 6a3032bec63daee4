package hosttest

import (
	"cmp"
	"strings"
)

var opencode = &driver{
	name: "opencode", protocol: anthropicWire,
	configure: func(s *sandbox) {
		for _, feature := range strings.Fields("AUTOUPDATE MODELS_FETCH DEFAULT_PLUGINS LSP_DOWNLOAD") {
			s.env = append(s.env, "OPENCODE_DISABLE_"+feature+"=1")
		}
		s.env = append(s.env, "XDG_CACHE_HOME="+jail+"/cache")
		servers := object{}
		for name, argv := range s.servers {
			servers[name] = object{"type": "local", "command": argv}
		}
		dir := s.home + "/.config/opencode"
		s.write(dir+"/opencode.json", marshal(object{
			"model": "mock/scripted", "enabled_providers": []string{"mock"}, "share": "disabled", "autoupdate": false, "snapshot": false, "mcp": servers,
			"permission": "allow",
			"provider": object{"mock": object{
				"npm": "@ai-sdk/anthropic", "options": object{"baseURL": s.modelURL + "/v1", "apiKey": "test"}, "models": object{"scripted": object{}},
			}},
		}))
		// With these in place it does not go to a registry for its plugin kit.
		s.mkdir(dir + "/node_modules")
		s.write(dir+"/package-lock.json", `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)
	},
	argv: func(s *sandbox, t turn) []string {
		argv := []string{modules + "/opencode-linux-x64/bin/opencode", "run", "--agent", cmp.Or(t.mode, "build")}
		if t.resume {
			argv = append(argv, "--continue")
		}
		return append(argv, t.prompt)
	},
	modes: []string{"build", "plan"},
	shell: func(command string) call {
		return call{tool: "bash", args: object{"command": command, "timeout": 60000}}
	},
	read: func(path string) call { return call{tool: "read", args: object{"filePath": path}} },
	web:  func(url string) call { return call{tool: "webfetch", args: object{"url": url, "format": "text"}} },
	mcp:  func(server, tool string, args object) call { return call{tool: server + "_" + tool, args: args} },
	edit: func(path, old, text string) call {
		return call{tool: "edit", args: object{"filePath": path, "oldString": old, "newString": text}}
	},
	delegate: []call{{tool: "task", args: object{"subagent_type": "general", "description": "Look", "prompt": subtask}}},
	chores:   []call{{tool: "todowrite", args: object{"todos": []object{{"content": "Finish", "status": "pending", "priority": "high"}}}}},
	mention:  func(path string) turn { return turn{prompt: prompt, flags: []string{"--file=" + path}} },
	wraps:    "shell failed read web mcp proxied error subagent large", wrapsHostile: "shell failed read web mcp proxied error subagent",
	rulesSubagents: true,
	mishaps: map[string]func(*sandbox){
		"plugins off": func(s *sandbox) { s.env = append(s.env, "OPENCODE_PURE=1") },
		"edited": func(s *sandbox) {
			s.replace(s.home+"/.config/opencode/plugins/centinela-pipe.ts", "throw new Error(reply", "void (reply")
		},
		"program gone": func(s *sandbox) {
			s.replace(s.home+"/.config/opencode/plugins/centinela-pipe.ts", program, "/gone/centinela-pipe")
		},
	},
}
