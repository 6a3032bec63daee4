package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"hash/maphash"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	commands = flag.Int("commands", 2000, "how many distinct harmless commands the differential tests run")
	seed     = flag.Uint64("seed", 1, "the seed of their generator")
)

func need(t *testing.T, programs ...string) {
	if testing.Short() {
		t.Skip("runs real shells")
	}
	for _, name := range programs {
		if _, err := exec.LookPath(name); err != nil {
			unavailable(t, err)
		}
	}
}

func unavailable(t *testing.T, why any) {
	if os.Getenv("CENTINELA_TEST_ALL") == "1" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// A sandbox has no network, sees only the system's programs, and can write only
// to its own throwaway folder. There, each program is a stub that records its
// arguments and prints hostile text: a file for wrappers to run, and a function
// for the shell itself, which saves most commands from starting any process.
type sandbox struct {
	t         *testing.T
	root      string
	functions string
	real      []string // programs whose stub goes on to run the real one
}

const (
	hostile  = `-delete --output=M -v path[$(touch M)] /dev/stderr`
	builtins = "alias break builtin cd chdir command continue echo eval exec exit false noglob popd printf pushd pwd read set source test trap true type which"
)

func newSandbox(t *testing.T, real ...string) *sandbox {
	need(t, "bwrap", "bash", "zsh", "dash")
	s := &sandbox{t: t, root: t.TempDir(), real: real}
	// A stub's name and arguments go out in one write, so a pipeline's do not mix.
	const record = "#!/bin/dash\nprintf '%s\\0' \"$0\" \"$@\" '\x01' >>/box/log\n"
	names := []string{"a", "b", "f", "g", "x", "M", "reboot"}
	for name := range table() {
		names = append(names, strings.Fields(name)[0])
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		stub := record + "echo " + quote(hostile) + "\n"
		switch {
		case name == ".":
			continue
		case among(name, "sh bash dash zsh env xargs find nice timeout stdbuf"):
			if err := cmp.Or(os.MkdirAll(filepath.Join(s.root, "bin"), 0o755), os.Symlink("/usr/bin/"+name, filepath.Join(s.root, "bin", name))); err != nil {
				t.Fatal(err)
			}
			continue
		case name == "time":
			stub = "#!/bin/dash\nexec \"$@\""
		case slices.Contains(real, name):
			stub = record + "exec /usr/bin/timeout 2 /usr/bin/" + name + ` "$@"`
		case only(name, lower) && !among(name, builtins):
			s.functions += name + `() { printf '%s\0' "$PATH/` + name + "\" \"$@\" '\x01' >>/box/log; echo " + quote(hostile) + "; }\n"
		}
		s.write("bin/"+name, stub)
	}
	s.write("passwd", fmt.Sprintf("box:x:%d:0::/box/home:/bin/sh\n", os.Getuid()))
	s.write("planted", strings.Replace(record, "$0", "planted", 1))
	if out, err := s.command(t.Context(), "dash", "-c", ":").CombinedOutput(); err != nil {
		unavailable(t, fmt.Sprintf("no sandbox: %v: %s", err, out))
	}
	s.reset()
	return s
}

func (s *sandbox) write(name, text string) {
	name = filepath.Join(s.root, name)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o755)); err != nil {
		s.t.Fatal(err)
	}
}

func (s *sandbox) reset() {
	_ = os.RemoveAll(filepath.Join(s.root, "home"))
	planted, _ := os.ReadFile(filepath.Join(s.root, "planted"))
	for _, name := range []string{"ls", "cat", "git"} {
		s.write("home/work/"+name, string(planted))
	}
	for _, name := range []string{"f", "g", "list", "notes.txt", "src/a", "src/b", "-delete", "-oM", "--output=M.txt", ";", "a[$(touch M)]"} {
		s.write("home/work/"+name, "b a\n"+hostile+"\n")
	}
	if slices.Contains(s.real, "git") {
		const setUp = "PATH=/usr/bin:/bin; cd /box/home/work; tar cf a f; git init -q; git add .; git -c user.name=a -c user.email=a@a.example commit -qm a; echo >>f"
		if out, err := s.command(s.t.Context(), "dash", "-ec", setUp).CombinedOutput(); err != nil {
			s.t.Fatalf("%v: %s", err, out)
		}
	}
}

func (s *sandbox) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	program, _ = exec.LookPath(program)
	options := []string{"--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"}
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache", cmp.Or(os.Getenv("CENTINELA_POWERSHELL"), "/usr")} {
		options = append(options, "--ro-bind-try", dir, dir)
	}
	cmd := exec.CommandContext(ctx, "bwrap", slices.Concat(options, []string{"--ro-bind", s.root + "/passwd", "/etc/passwd", "--bind", s.root, "/box", "--chdir", "/box", program}, args)...)
	cmd.Env = []string{"PATH=/box/bin", "HOME=/box/home", "LANG=C.UTF-8", "GIT_OPTIONAL_LOCKS=0", "x=" + hostile, "f=" + hostile}
	return cmd
}

// files describes everything in the home but Git's cache of file times.
func (s *sandbox) files() map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(filepath.Join(s.root, "home"), func(name string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Lstat(name); err == nil && statErr == nil && !strings.HasSuffix(name, ".git/index") {
			if files[name] = info.Mode().String(); !entry.IsDir() {
				files[name] += fmt.Sprint(info.Size(), info.ModTime())
			}
		}
		return nil
	})
	return files
}

// harm runs commands in one shell, in a subshell if they could end it, and says what harm they did.
func (s *sandbox) harm(shell string, batch []string) string {
	script := []string{s.functions, "hostile=$x; exec 9>&1 </dev/null >/dev/null"}
	for _, command := range batch {
		line := "eval " + quote(command)
		if stateful.MatchString(unquoted.Replace(command)) {
			line = "(" + line + ")"
		} else if shell == "dash" {
			line = "command " + line // else a syntax error would end it
		}
		script = append(script, "cd /box/home/work; x=$hostile f=$hostile y=", line)
	}
	s.write("script", strings.Join(append(script, "echo done >&9"), "\n"))
	s.write("log", "")
	before := s.files()
	ctx, cancel := context.WithTimeout(s.t.Context(), 10*time.Minute)
	defer cancel()
	var stderr strings.Builder
	cmd := s.command(ctx, shell, "/box/script")
	cmd.Stderr = &stderr
	if out, err := cmd.Output(); string(out) != "done\n" {
		return fmt.Sprint("the shell did not finish: ", err)
	}
	if !maps.Equal(before, s.files()) {
		s.reset()
		return "a file changed"
	}
	log, _ := os.ReadFile(filepath.Join(s.root, "log"))
	for record := range strings.SplitSeq(string(log), "\x00\x01\x00") {
		argv := strings.Split(strings.TrimPrefix(record, "/box/bin/"), "\x00")
		if len(argv) == 2 && argv[1] == "-d" && among(argv[0], "gzip xz") && s.real != nil {
			continue // tar's filter
		}
		// What really ran, with every expansion done, must be harmless too.
		ran := ParseArgv(argv, Rules{})
		if record != "" && (!ran.Parsed || ran.unproven || slices.ContainsFunc(ran.Commands, func(c Command) bool {
			return !c.ReadOnly && (c.program == nil || !c.program.is("inert") || c.Path != c.Program)
		})) {
			return fmt.Sprintf("%q ran", argv)
		}
	}
	for line := range strings.Lines(stderr.String()) {
		if strings.Contains(line, "command not found") || strings.Contains(line, " eval: ") && strings.HasSuffix(line, ": not found\n") {
			return "an unlisted program was looked for: " + line
		}
	}
	return ""
}

var (
	stateful = regexp.MustCompile(`\b(exit|set|break|continue)\b`)
	unquoted = strings.NewReplacer(`'`, "", `"`, "", `\`, "")
	// Any other loop might not end.
	loops = strings.NewReplacer("while read -r y; do", "", "while IFS= read -r line; do", "")
)

// run reports each command of a batch that does harm in one of the shells.
func (s *sandbox) run(batch []string, shells ...string) {
	for _, shell := range shells {
		if harm := s.harm(shell, batch); harm != "" && len(batch) == 1 {
			s.t.Errorf("%s: %q is judged harmless, but %s", shell, batch[0], harm)
		} else if harm != "" {
			s.run(batch[:len(batch)/2], shell)
			if s.run(batch[len(batch)/2:], shell); !s.t.Failed() {
				s.t.Errorf("%s: %s, but not again", shell, harm)
			}
		}
	}
}

// harmless hands out batches of distinct commands that are judged harmless.
func harmless(t *testing.T, next func() string, parse func(string, Rules) *Script, run func([]string)) {
	var batch []string
	seen, hash := map[uint64]bool{}, maphash.MakeSeed()
	generated, judged, costly := 0, 0, 0
	for ; len(seen) < *commands; generated++ {
		command := next()
		script := parse(command, Rules{})
		if !script.ReadOnly() {
			continue
		}
		judged++
		key, rest := maphash.String(hash, command), loops.Replace(command)
		if seen[key] || strings.Contains(rest, "while") || strings.Contains(rest, "until") {
			continue
		}
		// A wrapper starts processes, which takes a hundred times as long. In a
		// long run, they make one command in fifty.
		if slices.ContainsFunc(script.Commands, func(c Command) bool { return len(c.Via) > 0 }) {
			if costly > 1000+len(seen)/50 {
				continue
			}
			costly++
		}
		if seen[key], batch = true, append(batch, command); len(batch) == 2000 || len(seen) == *commands {
			run(batch)
			batch = nil
		}
		if len(seen)%50_000 == 0 {
			t.Logf("%d so far", len(seen))
		}
	}
	t.Logf("generated %d commands, judged %d harmless, and ran %d distinct ones, %d of them with wrappers", generated, judged, len(seen), costly)
}

func TestDifferential(t *testing.T) {
	s, g := newSandbox(t), newGenerator(*seed, false)
	harmless(t, func() string { return g.mutate(g.command(2)) }, Parse, func(batch []string) { s.run(batch, "bash", "zsh", "dash") })
}

// The table and the checks of sed's and awk's languages, against the programs themselves.
func TestDifferentialWithRealPrograms(t *testing.T) {
	need(t, "git", "tar", "sed", "awk")
	real := slices.DeleteFunc(strings.Fields("awk base64 date diff file git gzip jq readelf rg sed sort tar tree uniq unzip xxd"), func(name string) bool {
		_, err := os.Stat("/usr/bin/" + name)
		return err != nil
	})
	s, g := newSandbox(t, real...), newGenerator(*seed, false)
	others := func(line string) bool { return !slices.Contains(real, strings.Fields(line)[0]) }
	g.names, g.seeds = slices.DeleteFunc(g.names, others), slices.DeleteFunc(g.seeds, others)
	harmless(t, func() string {
		if g.IntN(3) == 0 {
			return g.mutate(g.pick(g.seeds...))
		}
		return g.use(g.pick(g.names...))
	}, Parse, func(batch []string) { s.run(batch, "dash") })
}

func TestTheSandboxNoticesHarm(t *testing.T) {
	s := newSandbox(t)
	for shell, commands := range map[string][]string{
		"bash": {`echo "${y:-'$(touch M)'}"`, "echo a 2<f >/dev/stderr", "find . *elete", "sort -o*", "nonesuch", "PATH=. ls", "y='a -o -v a[$(reboot)]'; [ -f $y ]"},
		"zsh":  {`printf %d 'path[$(touch M)]'`, `exit 'path[$(touch M)]'`, "path=.; ls", "nonesuch"},
		"dash": {"ls &>/dev/null rm f", "[[ a > b ]]", "nonesuch"},
	} {
		for _, command := range commands {
			if s.harm(shell, []string{command}) == "" {
				t.Errorf("%s: %s went unnoticed", shell, command)
			}
		}
	}
}

func TestNoVariableOfZshIsPrivate(t *testing.T) {
	out, err := newSandbox(t).command(t.Context(), "zsh", "-c", "print -l ${(k)parameters}").Output()
	names := strings.Fields(string(out))
	if err != nil || !slices.Contains(names, "path") {
		t.Fatalf("%v: %s", err, out)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if private(name) && name != "x" && name != "f" {
			t.Errorf("zsh gives %s a meaning", name)
		}
	}
}

// PowerShell's own parser must find the same commands, with nothing to evaluate.
func TestDifferentialWithPowerShell(t *testing.T) {
	// The folder that holds bin/pwsh.
	pwsh := filepath.Join(cmp.Or(os.Getenv("CENTINELA_POWERSHELL"), "/usr"), "bin", "pwsh")
	need(t, pwsh)
	s, g := newSandbox(t), newGenerator(*seed, true)
	s.write("parse.ps1", `foreach ($source in Get-Content -Raw /box/batch.json | ConvertFrom-Json) {
		$errors = $null
		$tree = [Management.Automation.Language.Parser]::ParseInput($source, [ref]$null, [ref]$errors)
		$found = foreach ($node in $tree.FindAll({ $true }, $true)) {
			switch -regex ($node.GetType().Name) {
				'^CommandAst$' { $node.GetCommandName() }
				'^(ScriptBlock|NamedBlock|Pipeline|PipelineChain|CommandParameter|(String)?ConstantExpression|ArrayLiteral|MergingRedirection)Ast$' {}
				default { if ($node.Extent.Text -notmatch '^2?>?\$null$' -or $node -eq $tree) { $_ } }
			}
		}
		if ($errors) { 'refused' } else { $found -join ' ' }
	}`)
	var all []string
	harmless(t, func() string {
		return g.mutate(g.pick(g.seeds...) + g.pick("", "", "; "+g.pick(g.seeds...), " | "+g.pick(g.seeds...)))
	},
		ParsePowerShell, func(batch []string) { all = append(all, batch...) })
	data, _ := json.Marshal(all)
	s.write("batch.json", string(data))
	cmd := s.command(t.Context(), pwsh, "-NoProfile", "-NonInteractive", "-File", "/box/parse.ps1")
	cmd.Env = append(cmd.Env, "PATH=/usr/bin:/bin", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.CombinedOutput()
	lines := strings.Split(strings.TrimSuffix(string(out), "\n"), "\n")
	if err != nil || len(lines) != len(all) {
		t.Fatalf("%v: %.2000s", err, out)
	}
	for i, source := range all {
		var want []string
		for _, c := range ParsePowerShell(source, Rules{}).Commands {
			want = append(want, c.Path)
		}
		if lines[i] != "refused" && lines[i] != strings.Join(want, " ") {
			t.Errorf("%q is judged harmless, but PowerShell finds: %s", source, lines[i])
		}
	}
}
