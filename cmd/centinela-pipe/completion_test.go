package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

func TestShellsCompleteCommandsAndFlags(t *testing.T) {
	scripts := map[string]string{
		"bash": `source <(centinela-pipe completion bash); COMP_LINE=$LINE COMP_POINT=${#LINE}; _centinela_pipe; echo "${COMPREPLY[@]}"`,
		// compadd works only in a line editor, so one that prints stands in for it.
		"zsh": `compdef() { : }; compadd() { print -- $found }; _files() { : }; source <(centinela-pipe completion zsh)
			words=("${(@s: :)LINE}"); CURRENT=$#words; _centinela_pipe`,
		"fish": `centinela-pipe completion fish | source; complete -C "$LINE"`,
	}
	for shell, script := range scripts {
		t.Run(shell, func(t *testing.T) {
			gatewaytest.Program(t, shell)
			for line, want := range map[string]string{
				"centinela-pipe expl":             "explain",
				"centinela-pipe --thresh":         "--threshold",
				"centinela-pipe rules ":           "test",
				"centinela-pipe rules list --con": "--concepts",
				"centinela-pipe completion fi":    "fish",
			} {
				cmd := exec.Command(shell, "-c", script)
				cmd.Dir = t.TempDir()
				cmd.Env = append(cleanEnvironment(t), "LINE="+line)
				out, err := cmd.CombinedOutput()
				if err != nil || !slices.Contains(strings.Fields(string(out)), want) {
					t.Errorf("%q gives %q, %v; want %s", line, out, err, want)
				}
			}
		})
	}
}
