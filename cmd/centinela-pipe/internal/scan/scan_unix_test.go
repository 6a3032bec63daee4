//go:build unix

package scan

import (
	"bytes"
	"encoding/json"
	"io"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"
	"unicode"
)

func TestNamedPipesAreNeverOpened(t *testing.T) {
	tree(t, map[string]string{"a": attack, "link": "-> .gitignore"})
	if err := syscall.Mkfifo(".gitignore", 0o600); err != nil {
		t.Fatal(err)
	}
	wantOutline(t, run(Options{}, "."), "a:1, link special")
	wantOutline(t, run(Options{}, ".gitignore"), ".gitignore!")
}

func TestHostileNamesStayText(t *testing.T) {
	names := []string{"::error::x", "a\x1b[2Jb", "a\nb.md:1:1: fake", "a\u202Eb", "a\u009Bb", "x##[group]y", "##vso[task.complete]", "c:d %41#?.md"}
	tree(t, nil)
	for _, name := range names {
		write(t, name, attack+"\x1b]0;title\a")
	}
	_ = os.WriteFile("not\xffutf8", []byte(attack), 0o644) // some file systems refuse it
	r := run(Options{}, ".")

	var out bytes.Buffer
	for _, format := range []func(io.Writer, Style) error{r.WriteText, r.WriteJSON, r.WriteSARIF} {
		out.Reset()
		if err := format(&out, Style{Excerpts: true}); err != nil {
			t.Fatal(err)
		}
		for line := range strings.SplitSeq(out.String(), "\n") {
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) || strings.Contains(line, "##[") || strings.Contains(line, "##vso[") ||
				strings.HasPrefix(strings.TrimSpace(line), "::") || strings.HasPrefix(line, "b.md") {
				t.Errorf("%q", line)
			}
		}
	}
	var log struct {
		Runs []struct {
			Results []struct {
				Locations []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
			}
		}
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil || len(log.Runs[0].Results) < len(names) {
		t.Fatalf("%v in %s", err, &out)
	}
	for _, result := range log.Runs[0].Results {
		uri, err := url.Parse(result.Locations[0].PhysicalLocation.ArtifactLocation.URI)
		if err == nil {
			_, err = os.Stat(uri.Path)
		}
		if err != nil {
			t.Error(err)
		}
	}

	for range 2 {
		if err := open(t, "baseline.json").Update(run(Options{}, ".")); err != nil {
			t.Fatal(err)
		}
		wantOutline(t, accept(t, "baseline.json", "."), "")
	}
}
