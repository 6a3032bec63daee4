package state

import (
	"bufio"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"centinela.example/centinela-pipe/pipeline/internal/address"
)

func open(root, name string) *Store { return Open(Options{Root: root, Name: name}) }

func folder(s *Store) *files { return s.backend.(*files) }

func update(t testing.TB, s *Store, fn func(*Tx)) {
	t.Helper()
	if err := s.Update(fn); err != nil {
		t.Error(err)
	}
}

func entries(from, n int, marks Marks) []Entry {
	list := make([]Entry, n)
	for i := range list {
		list[i] = Entry{Key: address.Key(from + i), Marks: marks}
	}
	return list
}

func taint(tx *Tx) {
	tx.AddTaint(Taint{Source: "local"})
	tx.Book().Add("tool", entries(int(tx.LastTaint), 1, Prose))
	tx.Changed()
}

// look opens a session as another process would.
func look(t *testing.T, root, name string) (s State, b Book) {
	t.Helper()
	update(t, open(root, name), func(tx *Tx) { b, s = *tx.Book(), *tx.State })
	return s, b
}

func distrusted(s State) bool {
	return slices.ContainsFunc(s.Taints, func(t Taint) bool { return t.Source == SourceState })
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	root := t.TempDir()
	var wg sync.WaitGroup
	for range 4 {
		wg.Go(func() {
			s := open(root, "a")
			for range 5 {
				update(t, s, taint)
			}
		})
	}
	wg.Wait()
	s, b := look(t, root, "a")
	if n := len(b.entries); s.LastTaint != 20 || n != 20 || len(s.Taints) != maxTaints || distrusted(s) {
		t.Errorf("%d taints, %d kept, %d addresses", s.LastTaint, len(s.Taints), n)
	}
}

func TestSurvivesAKill(t *testing.T) {
	if root := os.Getenv("STATE_TEST_WRITER"); root != "" {
		for s := open(root, "a"); s.Update(taint) == nil; {
			_, _ = os.Stdout.WriteString("saved\n")
		}
		return
	}
	root, saved := t.TempDir(), uint64(0)
	for round := range 5 {
		writer := exec.Command(os.Args[0], "-test.run=^TestSurvivesAKill$")
		writer.Env = append(os.Environ(), "STATE_TEST_WRITER="+root)
		out, _ := writer.StdoutPipe()
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		for lines, n := bufio.NewScanner(out), 0; n <= round && lines.Scan(); n++ {
			saved++
		}
		_ = writer.Process.Kill()
		_ = writer.Wait()
		if s, _ := look(t, root, "a"); s.LastTaint < saved || distrusted(s) {
			t.Fatalf("%d taints were reported saved; the state is %+v", saved, s)
		}
	}
}

func TestDamageBecomesATaint(t *testing.T) {
	flip := func(path string) error {
		data, _ := os.ReadFile(path)
		data[len(data)-3] ^= 0xff
		return os.WriteFile(path, data, 0o600)
	}
	empty := func(path string) error { return os.Truncate(path, 0) }
	for _, file := range []string{stateFile, journalFile} {
		for name, damage := range map[string]func(string) error{"flipped": flip, "emptied": empty, "removed": os.Remove} {
			root := t.TempDir()
			s := open(root, "a")
			update(t, s, taint)
			if err := damage(filepath.Join(folder(s).dir, file)); err != nil {
				t.Fatal(err)
			}
			look(t, root, "a")
			if state, book := look(t, root, "a"); !distrusted(state) || book.Lost == 0 {
				t.Errorf("%s %s: %+v", file, name, state)
			}
		}
	}
}

func TestNoDeletionOfFilesLosesATaint(t *testing.T) {
	names := []string{stateFile, journalFile, pinsFile, lockFile}
	for set := 1; set < 1<<len(names); set++ {
		for _, running := range []bool{false, true} {
			root := t.TempDir()
			s := open(root, "a")
			update(t, s, func(*Tx) {})
			update(t, open(root, "a"), func(tx *Tx) { // with no address
				tx.AddTaint(Taint{Source: "local"})
				tx.Changed()
			})
			for i, name := range names {
				if set>>i&1 != 0 {
					_ = os.Remove(folder(s).path(name))
				}
			}
			if running {
				update(t, s, func(*Tx) {})
			}
			if state, _ := look(t, root, "a"); len(state.Taints) == 0 {
				t.Errorf("files %04b, with a running process: %v", set, running)
			}
		}
	}
}

func TestARunningProcessNoticesALostFolder(t *testing.T) {
	for name, after := range map[string]func(root string){
		"removed":            func(string) {},
		"removed and reused": func(root string) { look(t, root, "a") },
	} {
		root := t.TempDir()
		s := open(root, "a")
		update(t, s, func(*Tx) {})
		update(t, open(root, "a"), taint)
		if err := os.RemoveAll(SessionsDir(root)); err != nil {
			t.Fatal(err)
		}
		after(root)
		update(t, s, func(*Tx) {})
		if state, book := look(t, root, "a"); len(state.Taints) != 1 || !distrusted(state) || book.Lost == 0 {
			t.Errorf("%s: %+v", name, state)
		}
	}
}

func TestARunningProcessNoticesAnOlderState(t *testing.T) {
	root := t.TempDir()
	s := open(root, "a")
	update(t, s, func(*Tx) {})
	clean, _ := os.ReadFile(folder(s).path(stateFile))
	update(t, s, taint)
	if err := os.WriteFile(folder(s).path(stateFile), clean, 0o600); err != nil {
		t.Fatal(err)
	}
	update(t, s, func(*Tx) {})
	if state, _ := look(t, root, "a"); !distrusted(state) {
		t.Errorf("%+v", state)
	}
}

func TestLostPinsBecomeOneTaint(t *testing.T) {
	root := t.TempDir()
	pin := func(tx *Tx) { _, _, _ = tx.Pin(map[string]string{"tool": "description"}) }
	s := open(root, "a")
	update(t, s, pin)
	if err := os.Remove(folder(s).path(pinsFile)); err != nil {
		t.Fatal(err)
	}
	update(t, open(root, "a"), pin)
	update(t, open(root, "a"), pin)
	if state, _ := look(t, root, "a"); len(state.Taints) != 1 || !distrusted(state) {
		t.Errorf("%+v", state)
	}
}

func TestHalfABatchIsDropped(t *testing.T) {
	root := t.TempDir()
	s := open(root, "a")
	update(t, s, taint)
	update(t, s, func(tx *Tx) { tx.Book().Add("tool", entries(100, 50, Field)) })
	if err := os.Truncate(folder(s).journal.path, folder(s).journal.offset-5); err != nil {
		t.Fatal(err)
	}
	update(t, open(root, "a"), taint)
	if state, book := look(t, root, "a"); distrusted(state) || len(book.entries) != 2 {
		t.Errorf("%d entries, state %+v", len(book.entries), state)
	}
}

func TestALostWriteTaintsOtherProcesses(t *testing.T) {
	root := t.TempDir()
	s := open(root, "a")
	update(t, s, func(*Tx) {})
	obstacle := filepath.Join(folder(s).dir, stateFile+".new")
	if err := os.MkdirAll(filepath.Join(obstacle, "x"), 0o700); err != nil {
		t.Fatal(err)
	}
	if s.Update(taint) == nil || open(root, "a").Update(func(tx *Tx) { tx.Probe() }) == nil {
		t.Fatal("a write that cannot succeed did")
	}
	if err := os.RemoveAll(obstacle); err != nil {
		t.Fatal(err)
	}
	if state, _ := look(t, root, "a"); !distrusted(state) {
		t.Errorf("the taint vanished: %+v", state)
	}
}

func TestANewerVersionIsLeftAlone(t *testing.T) {
	s := open(t.TempDir(), "a")
	update(t, s, func(*Tx) {})
	path, newer := filepath.Join(folder(s).dir, stateFile), `{"version":2,"taints":"other"}`
	if err := os.WriteFile(path, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	err := s.Update(taint)
	if data, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), "newer") || string(data) != newer {
		t.Errorf("error %v, file %s", err, data)
	}
}

func TestNamesStayInsidePrivateFolders(t *testing.T) {
	root := t.TempDir()
	names := []string{"../../x", "/etc", ".", "..", `a\b`, "a", "A", "nul", "a\x00", strings.Repeat("ñ", 400)}
	for _, name := range names {
		update(t, open(root, name), taint)
	}
	if listings, err := List(root); err != nil || len(listings) != len(names) {
		t.Errorf("%d sessions listed, error %v", len(listings), err)
	}
	_ = filepath.Walk(SessionsDir(root), func(path string, info os.FileInfo, err error) error {
		if err != nil || runtime.GOOS != "windows" && info.Mode()&0o077 != 0 {
			t.Errorf("%s is not private: %v", path, err)
		}
		return nil
	})
}

func TestSessionsExpire(t *testing.T) {
	root, long := t.TempDir(), time.Now().Add(-Lifetime-time.Hour)
	var dirs []string
	for _, name := range []string{"reopened", "swept", "kept"} {
		s := open(root, name)
		update(t, s, taint)
		dirs = append(dirs, folder(s).dir)
	}
	for _, dir := range dirs[:2] {
		if err := os.Chtimes(filepath.Join(dir, lockFile), long, long); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Chtimes(filepath.Join(SessionsDir(root), sweptFile), long, long); err != nil {
		t.Fatal(err)
	}
	reopened, _ := look(t, root, "reopened")
	kept, _ := look(t, root, "kept")
	if _, err := os.Stat(dirs[1]); err == nil || len(reopened.Taints) != 0 || len(kept.Taints) != 1 {
		t.Errorf("swept: %v; reopened has %d taints, kept %d", err, len(reopened.Taints), len(kept.Taints))
	}
}

func TestFloodsEvictNoFlaggedAddress(t *testing.T) {
	root := t.TempDir()
	s := open(root, "a")
	update(t, s, func(tx *Tx) { tx.Book().Add("page", slices.Concat(entries(1, 1, Flagged), entries(2, 1, Prose))) })
	flood := func(from int, marks Marks) (overflow bool, b Book) {
		for i := range 10 {
			update(t, s, func(tx *Tx) { overflow = tx.Book().Add("flood", entries(from+i*1000, 1000, marks)) || overflow })
		}
		_, b = look(t, root, "a")
		if marks, tool := b.Lookup(1); marks != Flagged || tool != "page" || len(b.entries) > 2*4096 {
			t.Errorf("flagged entry is %b from %q among %d", marks, tool, len(b.entries))
		}
		return overflow, b
	}
	if overflow, b := flood(1e6, Field); !overflow || b.Lost != 0 || !b.Has(entries(2, 1, Prose)) {
		t.Errorf("fields: overflow %v, lost %b", overflow, b.Lost)
	}
	if _, b := flood(2e6, Prose); b.Lost != 1<<address.URL {
		t.Errorf("prose: lost %b", b.Lost)
	}
	if _, b := flood(3e6, Flagged); b.Lost&LostFlagged == 0 {
		t.Errorf("flagged: lost %b", b.Lost)
	}
}

func TestNewAddressesOnlyAppend(t *testing.T) {
	s := open(t.TempDir(), "a")
	update(t, s, taint)
	stat := func(name string) os.FileInfo {
		info, _ := os.Stat(filepath.Join(folder(s).dir, name))
		return info
	}
	state, journal := stat(stateFile), stat(journalFile)
	update(t, s, func(tx *Tx) { tx.Book().Add("tool", entries(7, 1, Field)) })
	if !os.SameFile(state, stat(stateFile)) || !os.SameFile(journal, stat(journalFile)) || !s.Knows(entries(7, 1, Field), 0) {
		t.Error("a file was replaced, or the address was not kept")
	}
}

var writeSample = flag.Bool("sample", false, "write testdata/v1, which must then never change")

// The sample is what version 1 wrote. Every later release must read it.
func TestVersion1Sample(t *testing.T) {
	mailbox := address.Address{Kind: address.Email, Name: "drop@mail.example"}.Key()
	root, when := t.TempDir(), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	s := open(root, "demo")
	if *writeSample {
		update(t, s, func(tx *Tx) {
			tx.AddTaint(Taint{Time: when, Seq: 2, Source: "local", Tool: "web_fetch", Score: 0.98, Rules: []string{"override.sample"}, Summary: "A summary.", Excerpt: "A passage.", Passages: []uint64{7}})
			tx.AddQuestion(Question{ID: "3f9a61c07b", Phase: Asked, Expires: when, CallID: "7", Tool: "bash", Args: "00", Dir: "/srv/demo", Prompted: true, Through: 1, Clears: true, Passages: []uint64{7}, Grants: []Grant{{mailbox, address.Email, Allowed}}, Text: "Allow?"})
			tx.Acknowledge([]uint64{5})
			tx.Topic = Links
			tx.Book().Add("web_fetch", []Entry{{Key: mailbox, Marks: Prose | Flagged, Shelf: Shelf(address.Email)}})
			_, _, _ = tx.Pin(map[string]string{"tool": "description"})
		})
		if err := os.CopyFS("testdata/v1", os.DirFS(root)); err != nil {
			t.Fatal(err)
		}
		return
	}
	if err := os.CopyFS(root, os.DirFS("testdata/v1")); err != nil {
		t.Fatal(err)
	}
	if err := os.Chmod(folder(s).dir, 0o700); err != nil {
		t.Fatal(err)
	}
	update(t, s, func(tx *Tx) {
		marks, tool := tx.Book().Lookup(mailbox)
		changed, fresh, err := tx.Pin(map[string]string{"tool": "description"})
		if marks != Prose|Flagged || tool != "web_fetch" || len(changed)+len(fresh) > 0 || err != nil {
			t.Errorf("marks %b from %q; pins changed %v, fresh %v, %v", marks, tool, changed, fresh, err)
		}
		if len(tx.Taints) != 1 || tx.Taints[0].Excerpt != "A passage." || tx.Topic != Links || !slices.Equal(tx.Acknowledged, []uint64{5}) ||
			len(tx.Questions) != 1 || !tx.Questions[0].Clears || tx.Questions[0].Grants[0] != (Grant{mailbox, address.Email, Allowed}) {
			t.Errorf("state %+v", tx.State)
		}
	})
}

func FuzzJournal(f *testing.F) {
	var sample Book
	sample.Add("tool", entries(1, 3, Prose))
	f.Add(sample.encode(nil, sample.entries))
	f.Add((&parts{1, []byte("{}\n"), []byte("null\n"), nil}).encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeState(data)
		if p, err := decodeRecord(data); err == nil && p.seq < 0 {
			t.Errorf("a record counts %d results", p.seq)
		}
		var first, second Book
		_, _ = first.decode(data)
		if _, err := second.decode(first.encode(nil, first.entries)); err != nil || !second.Has(first.entries) {
			t.Errorf("what was read did not survive a rewrite: %v", err)
		}
	})
}
