package rulecache

import (
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"centinela.example/centinela-pipe/matcher"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ruleFor is a file with one rule, which finds a word.
func ruleFor(word string) matcher.File {
	return matcher.File{Name: "team.yaml", Data: fmt.Appendf(nil, "rules: [{id: team.word, weight: 1, sequence: [%s]}]", word)}
}

func (c Cache) pathOf(file matcher.File) string {
	return filepath.Join(c.StateDir, folder, hex.EncodeToString(must(digestOf([]matcher.File{file}))))
}

// wantRule compiles the rule for a word, and checks that it holds.
func (c Cache) wantRule(t *testing.T, word string) {
	t.Helper()
	if rules, err := c.Compile(ruleFor(word)); err != nil || len(rules.Find([]byte(word))) != 1 {
		t.Errorf("%q is not found: %v", word, err)
	}
}

// wantKept also checks that the entry is used as it is.
func (c Cache) wantKept(t *testing.T, word string) {
	t.Helper()
	path := c.pathOf(ruleFor(word))
	before := must(os.Lstat(path))
	if c.wantRule(t, word); !os.SameFile(before, must(os.Lstat(path))) {
		t.Error("the entry was written again")
	}
}

func TestAnEntryServesOnlyItsOwnFiles(t *testing.T) {
	for _, mapped := range []bool{false, true} {
		c := Cache{t.TempDir(), mapped}
		c.wantRule(t, "bilge")
		c.wantRule(t, "davit")
		c.wantKept(t, "bilge")
		moved := ruleFor("bilge")
		moved.Name = "moved.yaml"
		if list := must(c.Compile(moved)).List(); list[len(list)-1].File != moved.Name {
			t.Errorf("the rule is said to be in %s", list[len(list)-1].File)
		}
	}
}

func TestADoubtfulEntryIsCompiledAgain(t *testing.T) {
	c := Cache{t.TempDir(), true}
	c.wantRule(t, "bilge")
	c.wantRule(t, "davit")
	path := c.pathOf(ruleFor("bilge"))
	good := must(os.ReadFile(path))
	holed := append([]byte(nil), good...)
	clear(holed[len(holed)/2:])
	for name, entry := range map[string][]byte{
		"empty": nil, "cut short": good[:len(good)-8], "half zeros": holed, "of other rules": must(os.ReadFile(c.pathOf(ruleFor("davit")))),
	} {
		t.Run(name, func(t *testing.T) {
			must(0, os.WriteFile(path, entry, 0o600))
			c.wantRule(t, "bilge")
			c.wantKept(t, "bilge")
		})
	}
}

func TestAFaultyFileIsNeverKept(t *testing.T) {
	c := Cache{StateDir: t.TempDir()}
	if _, err := c.Compile(ruleFor("$no-such-concept")); err == nil || len(must(os.ReadDir(c.StateDir))) > 0 {
		t.Errorf("got %v, or an entry", err)
	}
}

func TestRulesHoldWhereNothingCanBeWritten(t *testing.T) {
	c := Cache{StateDir: filepath.Join(t.TempDir(), "file")}
	must(0, os.WriteFile(c.StateDir, nil, 0o600))
	c.wantRule(t, "bilge")
}

func TestOldEntriesGo(t *testing.T) {
	c := Cache{StateDir: t.TempDir()}
	c.wantRule(t, "bilge")
	dir := filepath.Join(c.StateDir, folder)
	for i := range 2 * maxEntries {
		draft := filepath.Join(dir, fmt.Sprint(".new-", i))
		must(0, os.WriteFile(draft, nil, 0o600))
		must(0, os.Chtimes(draft, time.Time{}, time.Now().Add(-time.Hour)))
	}
	c.wantRule(t, "davit")
	if n := len(must(os.ReadDir(dir))); n != maxEntries {
		t.Errorf("%d files are left", n)
	}
	c.wantKept(t, "bilge")
	c.wantKept(t, "davit")
}

func TestSeveralAtOnce(t *testing.T) {
	c := Cache{t.TempDir(), true}
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() { c.wantRule(t, "bilge") })
	}
	all.Wait()
	c.wantKept(t, "bilge")
}
