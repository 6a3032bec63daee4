package main

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/rogpeppe/go-internal/testscript"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
)

// scriptPrograms are the programs that scripts can exec, and scriptCommands
// their extra built-in commands. Test files add to both from init functions.
var (
	scriptPrograms = map[string]func(){programName: main}
	scriptCommands = map[string]func(*testscript.TestScript, bool, []string){"status": scriptStatus}
)

func TestMain(m *testing.M) {
	config.ManagedPath = func() string { return cmp.Or(os.Getenv("TEST_MANAGED_FILE"), filepath.Join(os.DevNull, "none")) }
	testscript.Main(m, scriptPrograms)
}

func TestScripts(t *testing.T) {
	params := scriptParams(nil)
	params.Dir = filepath.Join("testdata", "script")
	testscript.Run(t, params)
}

// scriptParams gives each script a home of its own, and more commands.
func scriptParams(more map[string]func(*testscript.TestScript, bool, []string)) testscript.Params {
	commands := maps.Clone(scriptCommands)
	maps.Copy(commands, more)
	return testscript.Params{
		Cmds:                commands,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, ".home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(home, "config"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(home, "state"))
			env.Setenv("XDG_CACHE_HOME", filepath.Join(home, "cache"))
			return nil
		},
	}
}

// scriptStatus is "status N PROGRAM ARGS…": exec, expecting exit status N.
func scriptStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: status N PROGRAM ARGS…")
	}
	got := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, name := range commandNames() {
		var out, errs strings.Builder
		a := &app{stdout: &out, stderr: &errs}
		if status := a.run([]string{name, "--help"}); status != statusOK || !strings.Contains(out.String(), "Examples:") {
			t.Errorf("%s --help: status %d, output:\n%s%s", name, status, &out, &errs)
		}
	}
}

func TestHookShortcutGivesWhatParsingGives(t *testing.T) {
	for _, host := range strings.Split(hostNames["hosts"], ", ") {
		var parsed hookCommand
		if _, err := kong.Must(&parsed, hostNames).Parse([]string{host}); err != nil {
			t.Fatal(err)
		}
		if got := plainHook([]string{host}); !reflect.DeepEqual(got, &parsed) {
			t.Errorf("got %+v, want %+v", got, &parsed)
		}
	}
	if plainHook([]string{"--help"}) != nil || plainHook([]string{"claude", "--observe"}) != nil {
		t.Error("a flag took the shortcut")
	}
}

type panickingCommand struct{}

func (*panickingCommand) Run(*app) error { panic("broken") }

func TestNeverUsageStatus(t *testing.T) {
	register(command{name: "sample", neverUsageStatus: true, grammar: func() any { return new(panickingCommand) }})
	defer delete(commands, "sample")
	for _, line := range []string{"sample", "sample --wrong", "--wrong sample", "--wrong value sample", "--events file sample"} {
		var errs strings.Builder
		a := &app{stdout: &errs, stderr: &errs}
		if status := a.run(strings.Fields(line)); status != statusFailure || errs.Len() == 0 {
			t.Errorf("%s: status %d, message %q", line, status, &errs)
		}
	}
}
