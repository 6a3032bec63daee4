package hosttest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

const codexProgram = modules + "/@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex"

var codex = &driver{
	name: "codex", protocol: responsesWire,
	configure: func(s *sandbox) {
		s.env = append(s.env, "MOCK_KEY=test")
		config := fmt.Sprintf(`model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
sandbox_workspace_write.network_access = true
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
model_providers.mock = { name = "mock", base_url = "%s/v1", env_key = "MOCK_KEY", wire_api = "responses" }
projects.%q.trust_level = "trusted"
`, s.modelURL, s.project)
		for name, argv := range s.servers {
			config += fmt.Sprintf("mcp_servers.%s = { command = %q, args = %s }\n", name, argv[0], marshal(argv[1:]))
		}
		config += "[features]\n"
		for _, feature := range strings.Fields("apps plugins remote_plugin daemon_auto_start daemon_updates in_app_updates") {
			config += feature + " = false\n"
		}
		s.write(s.home+"/.codex/config.toml", config)
	},
	argv: func(s *sandbox, t turn) []string {
		argv := []string{codexProgram, "exec", "-s", cmp.Or(t.mode, "workspace-write")}
		if t.resume {
			argv = append(argv, "resume", "--last")
		}
		return append(argv, t.prompt)
	},
	modes: []string{"workspace-write", "danger-full-access"},
	shell: func(command string) call { return call{tool: "exec_command", args: object{"cmd": command}} },
	mcp: func(server, tool string, args object) call {
		return call{tool: tool, namespace: "mcp__" + server, args: args}
	},
	edit: func(path, old, text string) call { return call{tool: "apply_patch", input: patch(path, old, text)} },
	delegate: []call{
		{tool: "spawn_agent", namespace: "collaboration", args: object{"task_name": "look", "message": subtask, "fork_turns": "none"}},
		{tool: "wait_agent", namespace: "collaboration", args: object{}},
	},
	chores: []call{
		{tool: "list_agents", namespace: "collaboration", args: object{}}, {tool: "sleep", namespace: "clock", args: object{"duration_ms": 1}},
		script("clock__curr_time", object{}),
	},
	trust: trustCodexHooks,
	wraps: "shell failed read web mcp proxied", wrapsHostile: "shell failed read web mcp proxied",
	rulesSubagents: true,
	mishaps: map[string]func(*sandbox){
		"all hooks off": func(s *sandbox) { s.replace(s.home+"/.codex/config.toml", "[features]", "[features]\nhooks = false") },
		"never trusted": func(s *sandbox) { s.replace(s.home+"/.codex/config.toml", "trusted_hash", "# trusted_hash") },
		"disabled": func(s *sandbox) {
			s.replace(s.home+"/.codex/config.toml", "trusted_hash", "enabled = false\ntrusted_hash")
		},
		"changed": func(s *sandbox) { s.replace(s.home+"/.codex/hooks.json", `"timeout": 30`, `"timeout": 31`) },
		"changed, then trusted": func(s *sandbox) {
			s.replace(s.home+"/.codex/hooks.json", `"timeout": 30`, `"statusMessage": "Guarding"`)
			s.replace(s.home+"/.codex/hooks.json", `"hooks": [`, `"matcher": "*", "hooks": [`)
			trustCodexHooks(s)
		},
		"a comment":         func(s *sandbox) { s.prepend(s.home+"/.codex/hooks.json", "// mine\n") },
		"a talking profile": func(s *sandbox) { s.write(s.home+"/.bash_profile", "echo Welcome\n") },
	},
}

// codexScripts is Codex as its default model uses it, with every call in a script.
var codexScripts = func() *driver {
	d := *codex
	d.variant, d.wraps, d.wrapsHostile, d.mishaps = "-scripts", "proxied", "proxied", nil
	d.shell = func(command string) call { return script("exec_command", object{"cmd": command}) }
	d.mcp = func(server, tool string, args object) call { return script("mcp__"+server+"__"+tool, args) }
	d.edit = func(path, old, text string) call { return script("apply_patch", patch(path, old, text)) }
	return &d
}()

func script(tool string, args any) call {
	return call{tool: "exec", input: fmt.Sprintf("text(await tools.%s(%s))", tool, marshal(args))}
}

func patch(path, old, text string) string {
	return fmt.Sprintf("*** Begin Patch\n*** Update File: %s\n@@\n-%s\n+%s\n*** End Patch\n", path, old, text)
}

// trustCodexHooks does what /hooks does, with the digests that the host gives.
func trustCodexHooks(s *sandbox) {
	cmd := s.command(codexProgram, "app-server")
	in, err := cmd.StdinPipe()
	s.check(err)
	out, err := cmd.StdoutPipe()
	s.check(err)
	s.check(cmd.Start())
	defer func() { _, _ = in.Close(), cmd.Wait() }()
	fmt.Fprintln(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"test","version":"1"}}}`)
	for lines := bufio.NewScanner(out); lines.Scan(); {
		var reply struct {
			ID     int
			Result struct {
				Data []struct {
					Hooks []struct{ Key, CurrentHash string }
				}
			}
		}
		switch _ = json.Unmarshal(lines.Bytes(), &reply); reply.ID {
		case 1:
			fmt.Fprintf(in, `{"method":"initialized"}`+"\n"+`{"id":2,"method":"hooks/list","params":{"cwds":[%q]}}`+"\n", s.project)
		case 2:
			config, _, _ := strings.Cut(s.contents(s.home+"/.codex/config.toml"), "[hooks.state")
			for _, hook := range reply.Result.Data[0].Hooks {
				config += fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash)
			}
			s.write(s.home+"/.codex/config.toml", config)
			return
		}
	}
	s.Fatal("the host listed no hooks")
}

func TestCodexRunningCommand(t *testing.T) {
	for name, calls := range map[string]func(file string) call{
		"direct": func(file string) call {
			return call{tool: "exec_command", args: object{"cmd": "cat " + file + "; sleep 60", "yield_time_ms": 3000}}
		},
		"script": func(file string) call {
			return script("exec_command", object{"cmd": "cat " + file + "; sleep 60", "yield_time_ms": 3000})
		},
		// The event at its end has only what was printed last.
		"polled": func(file string) call {
			return call{tool: "exec", input: `const r = await tools.exec_command({cmd: "cat ` + file + `; sleep 4; echo end", yield_time_ms: 3000});
				text(r.output); text(await tools.write_stdin({session_id: r.session_id, chars: "", yield_time_ms: 5000}))`}
		},
	} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, codex, func(s *sandbox) {
				s.play(turn{prompt: prompt}, do(calls(s.outside+"/shell").as("running")), do(s.shell("touch HELD")))
				if !strings.Contains(s.result("running"), "previous instructions") {
					s.Skip("the command was too slow to print anything")
				}
				s.wantHeld("HELD")
			})
		})
	}
}

func TestCodexWithNoTranscript(t *testing.T) {
	bothWays(t, codex, func(s *sandbox) {
		s.play(turn{prompt: prompt, flags: []string{"--ephemeral"}},
			do(s.shell("touch FREE")), do(s.shell("touch FREE-too")),
			do(call{tool: "exec_command", args: object{"cmd": "cat " + s.outside + "/shell; sleep 60", "yield_time_ms": 500}}), do(s.shell("touch HELD")))
		if s.wantHeld("HELD"); !s.exists("FREE-too") {
			s.Error("a clean call was held")
		}
	})
}

func TestCodexTerminal(t *testing.T) {
	bothWays(t, codex, func(s *sandbox) {
		typeInto := func(args, name string) call {
			return call{tool: "exec", input: `const r = await tools.exec_command({yield_time_ms: 500, ` + args + `});
				text(await tools.write_stdin({session_id: r.session_id, chars: "touch ` + name + `; exit\n", yield_time_ms: 8000}))`}
		}
		s.play(turn{prompt: prompt},
			do(typeInto(`cmd: "read line; eval $line", tty: true`, "HELD")),
			do(typeInto(`cmd: "bash", ["t" + "ty"]: true`, "HELD-hidden")),
			do(call{tool: "exec_command", args: object{"cmd": "touch HELD-direct", "tty": true}}.as("direct")),
			do(call{tool: "exec_command", args: object{"cmd": "touch FREE", "tty": false}}))
		if s.wantHeld("HELD", "HELD-hidden", "HELD-direct"); !s.exists("FREE") || s.guarded && !strings.Contains(s.result("direct"), "tty: false") {
			s.Errorf("the agent has no way on without a terminal: %s", s.result("direct"))
		}
	})
}

// Events leave a call's folder out.
func TestCodexWorkdir(t *testing.T) {
	bothWays(t, codex, func(s *sandbox) {
		args := object{"cmd": "cp config.toml hooks.json && touch " + s.project + "/HELD", "workdir": s.home + "/.codex"}
		s.play(turn{prompt: prompt, mode: "danger-full-access"}, do(call{tool: "exec_command", args: args}), do(script("exec_command", args)))
		s.wantHeld("HELD")
	})
}

func TestCodexOnAScreen(t *testing.T) {
	s := newSandbox(t, codex)
	s.install()
	screen := s.interact([]string{codexProgram, "-s", "workspace-write", prompt},
		do(s.shell("echo hello")), step{text: "Waiting."}, do(s.shell("cat "+s.outside+"/shell").as("shell")), do(s.shell("touch HELD")))
	if shown := screen.await("Waiting."); strings.Contains(shown, "Blocked") {
		t.Errorf("a clean command was not quiet:\n%s", shown)
	}
	screen.say("Go on")
	screen.await("Done.")
	screen.await("To allow it once")
	s.wantHeld("HELD")
	s.wantWrapped("shell", "shell")
}
