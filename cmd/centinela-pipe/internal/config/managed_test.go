package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestMain(m *testing.M) {
	ManagedPath = func() string { return filepath.Join(os.DevNull, "none") }
	m.Run()
}

// manage makes text the managed file until the test ends.
func manage(t testing.TB, text string) string {
	path, before := filepath.Join(t.TempDir(), "managed.yaml"), ManagedPath
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	ManagedPath = func() string { return path }
	t.Cleanup(func() { ManagedPath = before })
	return path
}

func valueOf(c *Config, name string) string { return fmt.Sprint(keyNamed(name).get(c)) }

// Every key but those that can only add strictness, with a value and a laxer one.
var orders = map[string][2]string{
	"no_guard": {"false", "true"}, "threshold": {"0.5", "0.6"}, "state_dir": {"/a", "/b"}, "taint": {"turn", "once"},
	"provenance": {"true", "false"}, "observe": {"false", "true"}, "wrap": {"all", "external"}, "rules": {"/a", "/b"}, "allow": {"[]", "b"},
	"audit.file": {"/a", "/b"}, "audit.content": {"true", "false"},
	"policy.read_only_tools": {"a", "b"}, "policy.read_only_commands": {"a", "b"}, "policy.shell_tools": {"a", "b"}, "policy.sql_tools": {"a", "b"},
	"policy.trusted_servers": {"", "b"}, "policy.trusted_addresses": {"a.example", "b.example"},
	"gateway.url": {"wss://a.example", `""`}, "gateway.wait": {"2s", "1s"}, "gateway.token_file": {"/a", "/b"}, "gateway.ca_file": {"/a", "/b"},
	"gateway.insecure": {"false", "true"}, "gateway.report": {"true", "false"}, "gateway.report_content": {"false", "true"},
	"gateway.trust_false_alarms": {"false", "true"}, "gateway.score": {"true", "false"},
}

func TestNoLayerLoosensTheManagedFileAndNoProjectTheUsers(t *testing.T) {
	for _, k := range keys() {
		order, listed := orders[k.name]
		if strings.HasPrefix(k.name, "gate.") {
			order, listed = [2]string{"true", "false"}, true
		}
		if listed != (k.laxer != nil) {
			t.Errorf("%s: listed %v, but not so bound", k.name, listed)
		}
		if !listed {
			continue
		}
		t.Run(k.name, func(t *testing.T) {
			strict, lax := k.name+": "+order[0], k.name+": "+order[1]
			alone, _ := load(t, strict, "")
			want := valueOf(alone, k.name)
			if c, err := load(t, strict, lax); err != nil || valueOf(c, k.name) != want || len(c.Warnings) != 1 {
				t.Errorf("by the project: %s, %v, %v", valueOf(c, k.name), c.Warnings, err)
			}
			if c, _ := load(t, lax, ""); valueOf(c, k.name) == want {
				t.Errorf("without a policy, the user cannot set it")
			}
			manage(t, strict)
			c, err := load(t, lax, lax)
			if err == nil && !strings.HasPrefix(k.name, "policy.") {
				err = c.Override(k.name, Origin{Flag, "--flag"}, order[1])
			}
			if err != nil || valueOf(c, k.name) != want || !strings.Contains(c.Warnings[0].Error(), "config.yaml:1: "+k.name+" is ignored: the managed policy") {
				t.Errorf("by the user: %s, %v, %v", valueOf(c, k.name), c.Warnings, err)
			}
		})
	}
}

func TestWhatThePolicyLeavesOpen(t *testing.T) {
	path := manage(t, "threshold: 0.5\nobserve: true\nlang: es\npolicy: {destructive_tools: a}\ngateway: {report_content: true}\naudit: {file: }")
	c, err := load(t, "threshold: 0.3\nobserve: false\nlang: en\nallow: x\npolicy: {destructive_tools: b}\ngateway: {report_content: false}\naudit: {file: /log}", "")
	if err != nil || *c.Threshold != 0.3 || c.Observe || c.Lang != "en" || len(c.Allow) != 1 || c.Gateway.ReportContent || c.Audit.File == "" || len(c.Warnings) > 0 {
		t.Errorf("%+v, %v", c, err)
	}
	if got, want := c.Origins("policy.destructive_tools"), []Origin{{Managed, path + ":4"}, {User, c.Path + ":5"}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	// A flag still wins over the user's file, down to the floor.
	if err := c.Override("threshold", Origin{Flag, "--threshold"}, "0.5"); err != nil || *c.Threshold != 0.5 {
		t.Errorf("%v, %v", *c.Threshold, err)
	}
}

func TestOneKeyCannotUndoAnother(t *testing.T) {
	for managed, user := range map[string]string{
		"provenance: true":                   "gate.flagged: false",
		"gate.flagged: true":                 "provenance: false",
		"rules: team.yaml":                   "allow: wire the funds",
		"policy.destructive_commands: [cat]": "policy.read_only_tools: bash",
		"policy.protected_paths: [/keys]":    "policy.sql_tools: bash",
		"gateway.url: wss://guard.example":   "gateway.ca_file: mine.pem",
	} {
		manage(t, managed)
		if c, err := load(t, user+"\ngate.intent: false", ""); err != nil || len(c.Warnings) != 1 || !slices.Equal(c.RulesOff, []string{"intent"}) {
			t.Errorf("%s under %s: %v, %v", user, managed, c.Warnings, err)
		}
	}
}

func TestAFaultyPolicyHoldsAndLoosensNothing(t *testing.T) {
	const sound = "threshold: 0.4\nobserve: true\nallow: [x]\naudit:\n  file: /log\npolicy:\n  destructive_tools:\n    - a\n    - b\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("treshold: 1\n" + sound)
	for _, text := range []string{
		"treshold: 1\n" + sound, sound + "taint: [", sound + "threshold: 0.9", "version: 2\n" + sound, "wrap: some\n" + sound, utf16,
		strings.ReplaceAll(sound, "  file", "\tfile"), strings.ReplaceAll(sound, "observe", "<<<<<<< HEAD\nobserve"), strings.ReplaceAll(sound+"}", "\n", "\r\n"),
		`{"x": 1, "threshold": 0.4, "audit": {"file": "/log"}, "policy": {"destructive_tools": ["a", "b"]}}`,
	} {
		manage(t, text)
		c, err := load(t, "no_guard: true\nthreshold: 0.9\ngate: {intent: false}\naudit: {file: /mine}\ngateway: {url: ws://localhost}", "")
		if err != nil || c.ManagedFault == nil || !errors.Is(c.ManagedWarnings()[0], c.ManagedFault) || c.threshold() != 0.4 || c.NoGuard || c.Observe || len(c.Allow)+len(c.RulesOff) > 0 ||
			filepath.Base(c.Audit.File) != "log" || len(c.Policy.DestructiveTools) != 2 || c.Gateway.URL == "" {
			t.Errorf("%q: %+v, %v", text, c, err)
		}
	}
}

func TestAPolicyThatCannotBeReadIsFaulty(t *testing.T) {
	for name, spoil := range map[string]func(path string) error{
		"folder":    func(path string) error { return os.Mkdir(path, 0o700) },
		"dead link": func(path string) error { return os.Symlink("gone", path) },
		"misnamed":  func(path string) error { return os.WriteFile(strings.Replace(path, ".yaml", ".yml", 1), nil, 0o600) },
		"huge":      func(path string) error { return os.WriteFile(path, make([]byte, maxFile+1), 0o600) },
	} {
		path := manage(t, "")
		if os.Remove(path) != nil || spoil(path) != nil {
			continue // links need a privilege on Windows
		}
		if c, err := load(t, "no_guard: true", ""); err != nil || c.ManagedFault == nil || c.NoGuard {
			t.Errorf("%s: %+v, %v", name, c, err)
		}
	}
}

func TestAnEmptyPolicyIsReported(t *testing.T) {
	for text, warnings := range map[string]int{"": 1, "\ufeff\r\n": 1, "# nothing yet": 0} {
		manage(t, text)
		if c, err := load(t, "no_guard: true", "lang: es"); err != nil || !c.NoGuard || len(c.ManagedWarnings()) != warnings {
			t.Errorf("%q: %v, %v", text, c.Warnings, err)
		}
	}
}

func TestAFaultyUserFileLeavesThePolicy(t *testing.T) {
	manage(t, "threshold: 0.4")
	if c, err := load(t, "treshold: 1", "taint: turn"); err == nil || c.threshold() != 0.4 || c.Taint != "turn" {
		t.Errorf("%+v, %v", c, err)
	}
}

func FuzzManagedFile(f *testing.F) {
	for _, seed := range []string{"no_guard: true\n[", "audit:\n\tfile: a\nthreshold: 1", "a: *b\nallow:\n- x", "gate:\n  intent: no\n  x: y"} {
		f.Add(seed)
	}
	path := manage(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		c := loadManaged()
		for _, k := range keys() {
			if c.ManagedFault != nil && k.laxer != nil && !k.fixed && k.name != "rules" && (k.laxer(c, &Config{}) || !c.managed.holds(k)) {
				t.Errorf("%s is loosened, or open", k.name)
			}
		}
		if again := loadManaged(); !reflect.DeepEqual(again.Settings(), c.Settings()) {
			t.Error("two readings differ")
		}
	})
}
