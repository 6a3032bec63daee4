package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

const repository = "../.."

// cleanEnvironment returns an environment with the program on its path, and nothing of
// the user's.
func cleanEnvironment(t testing.TB) []string {
	home := t.TempDir()
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_CONFIG_HOME=" + home, "XDG_STATE_HOME=" + home, "LANG=C.UTF-8", "GORACE=" + os.Getenv("GORACE")}
}

// eachPage calls visit with the path and text of the README and each page under docs.
func eachPage(t *testing.T, visit func(t *testing.T, path, text string)) {
	pages, _ := filepath.Glob(repository + "/docs/*.md")
	for _, path := range append(pages, repository+"/README.md") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { visit(t, path, string(text)) })
	}
}

// blocks returns the fenced blocks of a page whose info string matches info.
func blocks(text, info string) (found []string) {
	for _, m := range regexp.MustCompile("(?ms)^```"+info+"\n(.*?)^```").FindAllStringSubmatch(text, -1) {
		found = append(found, m[1])
	}
	return found
}

// A block marked "sh run" needs nothing but the repository's samples.
func TestManualCommandsRun(t *testing.T) {
	gatewaytest.Program(t, "bash")
	eachPage(t, func(t *testing.T, _, text string) {
		folder, env := t.TempDir(), cleanEnvironment(t)
		if err := os.CopyFS(filepath.Join(folder, "docs/samples"), os.DirFS(repository+"/docs/samples")); err != nil {
			t.Fatal(err)
		}
		for _, script := range blocks(text, "sh run") {
			cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
			cmd.Dir, cmd.Env = folder, env
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%s%v\n%s", script, err, out)
			}
		}
	})
}

// The other blocks need a host, a server or the reader's own files, so their
// commands and flags are only parsed.
func TestManualCommandsExist(t *testing.T) {
	eachPage(t, func(t *testing.T, _, text string) {
		for _, script := range blocks(text, "sh(?: run)?") {
			file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
			if err != nil {
				t.Fatalf("%s%v", script, err)
			}
			syntax.Walk(file, func(node syntax.Node) bool {
				if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == programName {
					wantKnown(t, call.Args[1:])
				}
				return true
			})
		}
	})
}

func wantKnown(t *testing.T, words []*syntax.Word) {
	var args []string
	for _, word := range words {
		args = append(args, word.Lit())
	}
	cmd, rest, err := choose(args)
	if err != nil {
		t.Errorf("%v: %v", args, err)
		return
	}
	parser, err := cmd.parser(io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := parser.Parse(rest); err != nil && (strings.Contains(err.Error(), "unknown flag") || strings.Contains(err.Error(), "unexpected")) {
		t.Errorf("%v: %v", args, err)
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#\s]+)(#[^)]*)?\)`)
	eachPage(t, func(t *testing.T, path, text string) {
		for _, m := range link.FindAllStringSubmatch(text, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), m[1])); err != nil {
				t.Error(err)
			}
		}
	})
}
