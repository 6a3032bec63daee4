package scan

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/gateway/gatewaytest"
)

// repository makes the files in a new repository, out of reach of the user's settings.
func repository(t *testing.T, files map[string]string) {
	gatewaytest.Program(t, "git")
	for _, name := range []string{"HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	tree(t, files)
	git(t, "init", "-q")
	git(t, "config", "core.ignoreCase", "false")
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.Command("git", args...).Output()
	if err != nil {
		t.Fatalf("git %q: %v", args, err)
	}
	return string(out)
}

func TestIgnoresWhatGitIgnores(t *testing.T) {
	names := []string{"a", "b", "ab", "a.log", "b.md", "año", "a b", "#a", "!a", "[a]", ".a"}
	// Not "a**/b": git 2.39, unlike its manual, lets those stars cross folders.
	globs := append([]string{"*", "**", "*.log", "a*", "?", "[ab]", "[!a]*", "*b", `\#a`, `\!a`, `a\ b`, `\[a]`, "[[:alpha:]]", "a ", "a?o"}, names...)
	random := rand.New(rand.NewPCG(3, 4))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	patterns := func() (text string) {
		for range 1 + random.IntN(4) {
			text += pick("", "", "!") + pick("", "", "/") + pick("", "", pick(globs...)+"/") + pick(globs...) + pick("", "", "/") + pick("\n", "\n", "\r\n")
		}
		return text
	}
	// One repository holds all the cases, each in a folder.
	files := map[string]string{".gitignore": "*.md\n!/1*/**/b.md\n"}
	var fill func(dir string, depth int)
	fill = func(dir string, depth int) {
		if depth == 0 || random.IntN(2) == 0 {
			files[dir+"/.gitignore"] = patterns()
		}
		for _, i := range random.Perm(len(names))[:4] {
			if depth < 2 && random.IntN(2) == 0 {
				fill(dir+"/"+names[i], depth+1)
			} else {
				files[dir+"/"+names[i]] = ""
			}
		}
	}
	const cases = 200
	for i := range cases {
		fill(fmt.Sprint(i), 0)
	}
	repository(t, files)
	write(t, ".git/info/exclude", ".a\n")
	git(t, "add", "--force", ":(glob)*7/**/a*")

	for _, root := range []string{".", "12", "37"} {
		want := strings.Split(strings.TrimSuffix(git(t, "ls-files", "-z", "--cached", "--others", "--exclude-standard", root), "\x00"), "\x00")
		var got []string
		for _, path := range run(Options{}, root).Files {
			got = append(got, filepath.ToSlash(path))
		}
		for _, path := range slices.Concat(got, want) {
			if slices.Contains(got, path) != slices.Contains(want, path) && path != "" {
				by, _ := exec.Command("git", "check-ignore", "--verbose", path).Output()
				t.Errorf("%q: scanned is %v; git goes by %q", path, slices.Contains(got, path), by)
			}
		}
		if root == "." && (len(want) < len(files)/4 || len(want) > len(files)*9/10) {
			t.Errorf("git keeps %d of %d files, which tests little", len(want), len(files))
		}
	}
}

func TestARepositoryCannotIgnoreItsOwnFiles(t *testing.T) {
	repository(t, map[string]string{".gitignore": "*\n", "docs/evil.md": attack, "docs/local.md": attack})
	git(t, "add", "--force", "docs/evil.md")
	t.Setenv("GIT_INDEX_FILE", "elsewhere") // as in a hook of another repository
	wantOutline(t, run(Options{}, "."), "docs/evil.md:1, .git git, .gitignore ignored, docs/local.md ignored")

	t.Setenv("PATH", "")
	r := run(Options{}, ".")
	if wantOutline(t, r, "docs/evil.md:1, docs/local.md:1, .git git"); len(r.Warnings) != 1 {
		t.Errorf("without git, the warnings are %v", r.Warnings)
	}
}

func TestANestedRepositoryHasItsOwnRules(t *testing.T) {
	repository(t, map[string]string{".gitignore": "*.md\n", "inner/.gitignore": "*.txt\n", "inner/a.md": attack, "inner/b.txt": attack})
	git(t, "init", "-q", "inner")
	wantOutline(t, run(Options{}, "."), "inner/a.md:1, .git git, inner/.git git, inner/b.txt ignored")
}

func TestARepositoryRunsNoProgram(t *testing.T) {
	repository(t, map[string]string{".gitignore": "a\n", "a": "", "b": ""})
	git(t, "add", "b")
	git(t, "config", "core.fsmonitor", "echo >ran; false")
	wantOutline(t, run(Options{}, "."), ".git git, a ignored")
	if _, err := os.Stat("ran"); err == nil {
		t.Error("the repository's command ran")
	}
	git(t, "ls-files")
	if _, err := os.Stat("ran"); err != nil {
		t.Skip("this git would not have run it anyway")
	}
}

func TestHostilePatternsEnd(t *testing.T) {
	deep := strings.Repeat("a/", 40) + strings.Repeat("a", 100)
	tree(t, map[string]string{".gitignore": strings.Repeat("**/a/", 20) + "b\n" + strings.Repeat("*a", 40) + "*[b]\n", deep: attack})
	wantOutline(t, run(Options{}, "."), deep+":1")
}
