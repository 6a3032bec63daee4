package settings

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var (
	guard  = Command{Program: "/opt/bin/centinela-pipe", Host: "claude"}
	events = []string{"PreToolUse", "PostToolUse"}
)

const usual = `{
  "model": "sonnet",
  "big": 12345678901234567890,
  "hooks": {
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint && echo '<ok>'"}]}
    ]
  },
  "año": "\u00f1"
}
`

var layouts = map[string]string{
	"usual":          usual,
	"empty object":   "{}\n",
	"no last line":   strings.TrimSpace(usual),
	"tabs":           strings.ReplaceAll(usual, "  ", "\t"),
	"four spaces":    strings.ReplaceAll(usual, "  ", "    "),
	"no indentation": strings.ReplaceAll(usual, "  ", ""),
	"CRLF and BOM":   utf8BOM + strings.ReplaceAll(usual, "\n", "\r\n"),
	"one line":       `{"z":1,"hooks":{"Stop":[]},"a":[1,2]}`,
	"spaced line":    `{ "z": 1, "a": [1, 2] }`,
	"Latin-1":        "{\n  \"name\": \"a\xf1o\"\n}\n",
	"comments":       "// mine\n{\n  /* first */\n  \"a\": 1 // why\n  // \"b\": 2\n} // end",
	"only a comment": "{\n  // nothing yet\n}\n",
	"trailing comma": "{\n  \"a\": [1,],\n  \"b\": 2, // last\n}\n",
}

func mustParse(t *testing.T, text string) *File {
	t.Helper()
	f, err := parse([]byte(text))
	if err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return f
}

func installed(t *testing.T, text string, c Command) string {
	t.Helper()
	f := mustParse(t, text)
	if err := f.Install(c, events, 30); err != nil {
		t.Fatal(err)
	}
	return string(f.bytes())
}

func uninstalled(t *testing.T, text string) string {
	t.Helper()
	f := mustParse(t, text)
	if _, err := f.Uninstall(guard); err != nil {
		t.Fatal(err)
	}
	return string(f.bytes())
}

func TestUninstallRestoresEveryByte(t *testing.T) {
	for name, before := range layouts {
		t.Run(name, func(t *testing.T) {
			after := installed(t, before, guard)
			if n := len(mustParse(t, after).Hooks(guard)); n != len(events) {
				t.Errorf("%d hooks in:\n%s", n, after)
			}
			if json.Valid([]byte(before)) && !json.Valid([]byte(after)) {
				t.Errorf("no longer strict JSON:\n%s", after)
			}
			if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
				t.Errorf("mixed line ends: %q", after)
			}
			if again := installed(t, after, guard); again != after {
				t.Errorf("a second install gave:\n%s", again)
			}
			if got := uninstalled(t, after); got != before {
				t.Errorf("got %q, want %q", got, before)
			}
		})
	}
}

func TestAdditionsFollowTheLayout(t *testing.T) {
	f := mustParse(t, "{\n\t\"a\": 1 // why\n}\n")
	if err := f.Install(guard, events[:1], 30); err != nil {
		t.Fatal(err)
	}
	want := `{
	"a": 1, // why
	"hooks": {
		"PreToolUse": [
			{
				"hooks": [
					{
						"type": "command",
						"command": "/opt/bin/centinela-pipe hook claude",
						"timeout": 30
					}
				]
			}
		]
	}
}
`
	if f.doc.text != want {
		t.Errorf("got:\n%s", f.doc.text)
	}
}

func TestFilesWithoutSettings(t *testing.T) {
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(usual)
	for _, text := range []string{"", " \n", utf8BOM, "// later", `{"hooks":null}`, `{"hooks":{"PreToolUse":null}}`, wide} {
		if got := installed(t, text, guard); len(mustParse(t, got).Hooks(guard)) != len(events) {
			t.Errorf("%q gave:\n%s", text, got)
		}
	}
}

func TestFaultsNameTheLine(t *testing.T) {
	for _, text := range []string{"{\n\"a\" 1}", "{\n'a':1}", "\n[]", "{}\n{}", "{\n\"hooks\":[]}", "{\"hooks\":\n{\"PreToolUse\":{}}}"} {
		f, err := parse([]byte(text))
		if err == nil {
			err = f.Install(guard, events, 30)
		}
		if err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func withEntries(entries ...string) string {
	return `{"hooks":{"PreToolUse":[{"hooks":[` + strings.Join(entries, ",") + `]}]}}`
}

func entry(command string) string { return `{"command":` + quote(command) + `,"timeout":5}` }

func TestInstallUpdatesOnlyTheProgram(t *testing.T) {
	flagged := guard
	flagged.Flags = []string{"--wrap", "all"}
	for _, tt := range []struct {
		c           Command
		entry, want string
	}{
		{guard, entry(`A=1 "/old place/centinela-pipe" hook claude --lang es`), "A=1 /opt/bin/centinela-pipe hook claude --lang es"},
		{guard, entry(`centinela-pipe hook claude`), "centinela-pipe hook claude"},
		{guard, entry(`"$HOME"/bin/centinela-pipe hook claude`), `"$HOME"/bin/centinela-pipe hook claude`},
		{guard, entry(`tee log | /old/centinela-pipe hook claude`), "tee log | /old/centinela-pipe hook claude"},
		{flagged, entry(`/old/centinela-pipe hook claude --lang es`), "/opt/bin/centinela-pipe hook claude --wrap all"},
		{flagged, `{"command":"/old place/centinela-pipe","args":["hook","claude"]}`, "/opt/bin/centinela-pipe hook claude --wrap all"},
	} {
		hooks := mustParse(t, installed(t, withEntries(tt.entry), tt.c)).Hooks(guard)
		if len(hooks) != len(events) || hooks[0].Command != tt.want {
			t.Errorf("%s: got %+v", tt.entry, hooks)
		}
	}
}

func TestUninstallLeavesWhatIsNotOurs(t *testing.T) {
	ours := entry("centinela-pipe hook claude")
	for _, other := range []string{
		"lint", "centinela-pipe hook codex", "centinela-pipe status", "other hook claude", "echo centinela-pipe hook claude",
		"backup; centinela-pipe hook claude", "/src/centinela-pipe/notify hook claude",
	} {
		if got, want := uninstalled(t, withEntries(ours, entry(other), ours)), withEntries(entry(other)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if got := uninstalled(t, withEntries("// keep\n"+ours)); !strings.Contains(got, "// keep\n") || strings.Contains(got, "centinela") {
		t.Errorf("with a comment: %s", got)
	}
}

func TestAnyPathSurvivesTheShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	for _, path := range []string{"/a b/guard", "/año/g", "/it's/g", "/$HOME `x` \"q\" \\/g", "/a&b;c(d)*/g"} {
		c := Command{Program: path, Host: "claude"}
		out, err := exec.Command("sh", "-c", `printf '%s\n' `+c.String()).Output()
		if want := path + "\nhook\nclaude\n"; err != nil || string(out) != want {
			t.Errorf("%s: got %q, %v", c, out, err)
		}
		if found, ok := c.findCall(c.String()); !ok || !slices.Equal(found.words, []string{path, "hook", "claude"}) {
			t.Errorf("%s is read back as %q", c, found.words)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadAndInstall(t *testing.T, path string) *File {
	t.Helper()
	f, err := Load(path)
	must(t, err)
	must(t, f.Install(guard, events, 30))
	return f
}

func TestSaveKeepsLinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions")
	}
	dir := t.TempDir()
	target, link := filepath.Join(dir, "dot files.json"), filepath.Join(dir, "settings.json")
	must(t, os.Symlink("dot files.json", link))
	var backups []string
	for range 2 {
		must(t, os.WriteFile(target, []byte(usual), 0o600))
		must(t, os.Chmod(target, 0o640))
		backup, err := loadAndInstall(t, link).Save()
		must(t, err)
		backups = append(backups, backup)
	}
	if to, _ := os.Readlink(link); to != "dot files.json" || backups[0] == backups[1] {
		t.Errorf("link to %q, backups %q", to, backups)
	}
	for path, want := range map[string]string{target: installed(t, usual, guard), backups[0]: usual} {
		data, _ := os.ReadFile(path)
		if info, _ := os.Stat(path); string(data) != want || info.Mode().Perm() != 0o640 {
			t.Errorf("%s: mode %v, content:\n%s", path, info.Mode(), data)
		}
	}

	must(t, os.Remove(target))
	_, err := loadAndInstall(t, link).Save()
	must(t, err)
	if _, err := os.Stat(target); err != nil {
		t.Errorf("a dangling link was not written through: %v", err)
	}
}

func TestSaveRefuses(t *testing.T) {
	for want, spoil := range map[string]func(string) error{
		"read-only":       func(path string) error { return os.Chmod(path, 0o400) },
		"another program": func(path string) error { return os.WriteFile(path, []byte(`{"new":1}`), 0o600) },
	} {
		path := filepath.Join(t.TempDir(), "settings.json")
		must(t, os.WriteFile(path, []byte(usual), 0o600))
		f := loadAndInstall(t, path)
		must(t, spoil(path))
		if _, err := f.Save(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzInstall checks that any file that is accepted can be installed to, twice,
// and uninstalled from, and that nothing outside "hooks" changes on the way.
func FuzzInstall(f *testing.F) {
	for _, text := range layouts {
		f.Add(text)
	}
	f.Add(withEntries(entry("/old/centinela-pipe hook claude"), "// c\n"+entry("centinela-pipe hook claude")))
	f.Add(`{"hooks":{"a":1},"hooks":{"Stop":[{"hooks":[{"args":["hook","claude"],"command":"/x/centinela-pipe"}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := parse([]byte(text))
		if err != nil {
			return
		}
		rest := func() (members []string) {
			for _, c := range children(file.doc.root) {
				if c.name != "hooks" {
					members = append(members, file.doc.text[c.start:c.value.EndOffset])
				}
			}
			return members
		}
		before := rest()
		if err := file.Install(guard, events, 30); err != nil {
			if !strings.Contains(err.Error(), "must be in") {
				t.Fatal(err)
			}
			return
		}
		once := file.doc.text
		if err := file.Install(guard, events, 30); err != nil || file.doc.text != once || len(file.Hooks(guard)) < len(events) {
			t.Fatalf("second install: %v\n%s\n%s", err, once, file.doc.text)
		}
		if _, err := file.Uninstall(guard); err != nil || !slices.Equal(rest(), before) {
			t.Fatalf("uninstall: %v\n%s", err, file.doc.text)
		}
	})
}

// Gemini CLI, Codex and Copilot CLI start hooks through PowerShell on Windows.
func TestCommandStartsInEveryShell(t *testing.T) {
	if runtime.GOOS == "windows" || testing.Short() {
		t.Skip("the stand-in for the program is a shell script, and PowerShell is slow to start")
	}
	var script, want string
	for _, folder := range []string{"Program Files (x86)", "O'Neill", "a$b `c`", "José y “Ana”, ‘los dos’", "a&b;c#d%e!"} {
		c := Command{Program: filepath.Join(t.TempDir(), folder, "centinela-pipe"), Host: "gemini", Flags: []string{"--session", "my work's $1"}}
		if err := errors.Join(os.Mkdir(filepath.Dir(c.Program), 0o700), os.WriteFile(c.Program, []byte("#!/bin/sh\nprintf '%s|' \"$@\"\necho\n"), 0o700)); err != nil {
			t.Fatal(err)
		}
		script, want = script+c.String()+"\n", want+"hook|gemini|--session|my work's $1|\n"
	}
	pwsh := filepath.Join(cmp.Or(os.Getenv("CENTINELA_POWERSHELL"), "/usr"), "bin", "pwsh")
	for _, argv := range [][]string{{"sh", "-c"}, {"bash", "-c"}, {"zsh", "-fc"}, {pwsh, "-NoProfile", "-NonInteractive", "-Command"}} {
		t.Run(filepath.Base(argv[0]), func(t *testing.T) {
			if _, err := exec.LookPath(argv[0]); err != nil && os.Getenv("CENTINELA_TEST_ALL") != "1" {
				t.Skip(err)
			}
			cmd := exec.Command(argv[0], append(argv[1:], script)...)
			cmd.Env = append(os.Environ(), "HOME="+t.TempDir(), "POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
			if out, err := cmd.CombinedOutput(); string(out) != want {
				t.Errorf("%s\ngave %s%v", script, out, err)
			}
		})
	}
}

func TestLiberties(t *testing.T) {
	for name, want := range map[string]Liberty{
		"usual": 0, "Latin-1": 0, "CRLF and BOM": ByteOrderMark, "comments": Comments, "only a comment": Comments, "trailing comma": Comments | TrailingCommas,
	} {
		if got := mustParse(t, layouts[name]).Liberties(); got != want {
			t.Errorf("%s takes %q", name, got)
		}
	}
}

func TestPlugin(t *testing.T) {
	const source = "// ours\n" + commandLead + `["centinela-pipe", "hook", "x"];` + "\nrun();\n"
	path := filepath.Join(t.TempDir(), "plugins", "ours.ts")
	change := func(edit func(*Plugin) error) []Hook {
		t.Helper()
		p, err := LoadPlugin(path, source, events)
		if err == nil {
			err = edit(p)
		}
		if err == nil && p.Changed() {
			_, err = p.Save()
		}
		if err != nil {
			t.Fatal(err)
		}
		return p.Hooks(guard)
	}
	odd := Command{Program: `/a "b";` + "\n/centinela-pipe", Host: "x", Flags: []string{"--observe"}}
	change(func(p *Plugin) error { return p.Install(odd, nil, 0) })
	change(func(p *Plugin) error { *p.text += "more();\n"; return nil })
	if hooks := change(func(*Plugin) error { return nil }); len(hooks) != len(events) || !hooks[0].Outdated || hooks[0].Words[0] != odd.Program {
		t.Errorf("after an edit: %+v", hooks)
	}
	if hooks := change(func(p *Plugin) error { return p.Install(guard, nil, 0) }); hooks[0].Outdated || hooks[0].Command != guard.Program+" hook claude --observe" {
		t.Errorf("installed again: %+v", hooks[0])
	}
	change(func(p *Plugin) error { _, err := p.Uninstall(guard); return err })
	if _, err := os.Stat(path); err == nil {
		t.Error("the plugin is still there")
	}
}

func FuzzPlugin(f *testing.F) {
	f.Add(commandLead+`["a","hook","x"];`+"\n", "/opt/centinela-pipe")
	f.Fuzz(func(t *testing.T, text, program string) {
		p := &Plugin{draft{text: &text}, commandLead + `["a","hook","x"];` + "\n", events}
		if c := (Command{Program: program, Host: "x"}); p.Install(c, nil, 0) == nil && (p.Hooks(c) == nil || p.Hooks(c)[0].Outdated) {
			t.Errorf("wrote %q", text)
		}
	})
}
