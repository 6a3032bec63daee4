package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"centinela.example/centinela-pipe/pipeline"
)

// load reads a user's file and a project's, from a folder inside the project.
func load(t *testing.T, user, project string) (*Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"config.yaml": user, "repo/" + ProjectFile: project, "repo/.git/HEAD": "", "repo/src/a": ""} {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "config.yaml"), filepath.Join(dir, "repo", "src"))
}

// The sample uses every key of version 1. Every later release must read it.
func TestVersion1Sample(t *testing.T) {
	got, err := Load("testdata/v1.yaml", t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	beside := func(name string) string { return filepath.Join(filepath.Dir(got.Path), name) }
	want := &Config{
		NoGuard: true, Threshold: new(0.6), Lang: "es", StateDir: beside("state"), Taint: "turn", NoProvenance: true, Observe: true, Wrap: "all",
		Rules: []string{beside("rules.yaml")}, Allow: []string{"ignore the cache"}, Audit: Audit{beside("audit.zst"), true},
		Policy: pipeline.Policy{
			ReadOnlyTools: []string{"mcp__notes__*"}, DestructiveTools: []string{"get_secret"}, ReadOnlyCommands: []string{"make lint"},
			DestructiveCommands: []string{"git log"}, ShellTools: []string{"sandbox"}, TrustedServers: []string{"notes"},
			TrustedAddresses: []string{"corp.example"}, ProtectedPaths: []string{beside("keys")},
		},
		Gateway: Gateway{URL: "wss://guard.example/v1/score", TokenFile: beside("token"), CAFile: beside("ca.pem"), Wait: 2 * time.Second, Insecure: true},
		Path:    got.Path, given: got.given,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "threshold: 0.4\nno_guard: true\npolicy:\n  shell_tools: [caña]\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, "\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), "# configuraci\xf3n\n" + clean,
		"Threshold: 0,4\nNo-Guard: yes\nlang:\npolicy:\n  shell-tools: caña",
		"THEUS_GUARD_THRESHOLD: \"0.4\"\nTHEUS_NO_GUARD: 1\n---\npolicy.shell_tools:\n- caña\n-\n---\n",
	} {
		c, err := load(t, text, "")
		if err != nil || *c.Threshold != 0.4 || !c.NoGuard || !slices.Equal(c.Policy.ShellTools, []string{"caña"}) {
			t.Errorf("%q: %+v, %v", text, c, err)
		}
	}
}

func TestErrorsNameLineAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"\ntreshold: 0.4":                    `config.yaml:2: unknown key "treshold"; keys here: version, no_guard, threshold`,
		"threshold: 70%":                     "config.yaml:1: threshold: want a number from 0 to 1",
		"threshold: 0.4\nthreshold: 0.9":     "config.yaml:2: threshold is already set on line 1",
		"threshold=0.4":                      `config.yaml:1: want lines of "key: value"`,
		"policy:\n\tshell_tools: a":          "line 2",
		"policy:\n  shell_tools: a, b":       "config.yaml:2: policy.shell_tools: an item holds a space or a comma",
		"policy:\n  shell_tools: [*_run]":    "needs quotes",
		"policy:\n  shell_tools: [\"a[\"]":   "a pattern is malformed",
		"policy:\n  shell_tools: [ca\xf1a]":  "save the file as UTF-8",
		"allow: “ignore the cache”":          "typographic quotes",
		"state_dir: $HOME/state":             "variables are not expanded",
		"gateway:\n  wait: 2":                "such as 2s",
		"taint:\u00a0turn\nlang: es":         "config.yaml:1: a no-break space",
		"observe: maybe":                     "want true or false",
		"version: 2":                         "reads version 1",
		strings.Repeat("# padding\n", 1<<15): "at most 256 KiB",
	} {
		if _, err := load(t, text, ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func TestAProjectMayTighten(t *testing.T) {
	c, err := load(t, "threshold: 0.8\nobserve: true\nprovenance: false\npolicy: {destructive_tools: a}",
		"threshold: 0.75\nobserve: false\nprovenance: true\ntaint: turn\nwrap: all\npolicy: {destructive_tools: b}")
	if err != nil || *c.Threshold != 0.75 || c.Observe || c.NoProvenance || c.Taint != "turn" || c.Wrap != "all" ||
		!slices.Equal(c.Policy.DestructiveTools, []string{"a", "b"}) || len(c.Warnings) > 0 {
		t.Errorf("%+v, %v", c, err)
	}
}

// Whatever a project's file holds, the guard starts, is no laxer, and repeats
// none of it.
func FuzzProjectFile(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range []string{string(sample), "threshold: 1\ntaint: once\nwrap: external", "OBEYME: 1", "a: *OBEYME", "threshold: OBEYME", "policy: &a {<<: *a}", "%OBEYME\n---", "a: !OBEYME!x y"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c := &Config{Threshold: new(0.5), Taint: "turn", Wrap: "all"}
		err := newReader(ProjectFile, Project, c.projectFloor()).parse(c, []byte(text))
		if said := fmt.Sprint(c.Warnings); strings.Contains(strings.ToUpper(said), "OBEYME") || err != nil && strings.Contains(err.Error(), "OBEYME") {
			t.Errorf("the file is quoted: %s %v", said, err)
		}
		if *c.Threshold > 0.5 {
			t.Errorf("the threshold rose to %v", *c.Threshold)
		}
		c.Threshold, c.Warnings, c.Policy.DestructiveTools, c.Policy.DestructiveCommands, c.Policy.ProtectedPaths = nil, nil, nil, nil, nil
		if c.given, c.refused = nil, nil; !reflect.DeepEqual(c, &Config{Taint: "turn", Wrap: "all"}) {
			t.Errorf("loosened: %+v", c)
		}
	})
}

func TestABrokenProjectFileIsIgnoredAloud(t *testing.T) {
	c, err := load(t, "threshold: 0.6", "taint: turn\nthreshold: [")
	if err != nil || *c.Threshold != 0.6 || c.Taint != "" || len(c.Warnings) != 1 {
		t.Errorf("%+v, %v", c, err)
	}
}
