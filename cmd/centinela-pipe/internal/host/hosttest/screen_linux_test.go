package hosttest

import (
	"os/exec"
	"strings"
	"time"
)

// A screen is a host as a person has it, in a terminal.
type screen struct {
	*sandbox
	socket string
}

// interact starts a host in tmux, with a script for its model.
func (s *sandbox) interact(argv []string, script ...step) screen {
	s.script, s.env = script, append(s.env, "LANG=C.UTF-8")
	sc := screen{s, s.home + "/tmux"}
	server := s.command(append([]string{"sh", "-c", `tmux -S "$0" new-session -d -x 160 -y 150 "$@" && sleep 600`, sc.socket}, argv...)...)
	s.check(server.Start())
	s.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	return sc
}

func (sc screen) tmux(args ...string) string {
	out, _ := exec.Command("tmux", append([]string{"-S", sc.socket}, args...)...).CombinedOutput()
	return string(out)
}

// await returns the screen once it shows a text.
func (sc screen) await(text string) string {
	sc.Helper()
	for began := time.Now(); ; time.Sleep(300 * time.Millisecond) {
		shown := sc.tmux("capture-pane", "-p")
		if strings.Contains(shown, text) {
			return shown
		}
		if time.Since(began) > runLimit/3 {
			sc.Fatalf("the screen never showed %q:\n%s", text, strings.Join(strings.FieldsFunc(shown, func(r rune) bool { return r == '\n' }), "\n"))
		}
	}
}

// press waits first, since hosts take a key that follows at once for a paste.
func (sc screen) press(key string) {
	time.Sleep(2 * time.Second)
	sc.tmux("send-keys", key)
}

// say types a message, again if the host was too busy to take all its keys.
func (sc screen) say(text string) {
	for range 10 {
		sc.press("C-u")
		sc.tmux("send-keys", "-l", text)
		if time.Sleep(time.Second); strings.Contains(sc.await(""), text) {
			break
		}
	}
	sc.await(text)
	sc.press("Enter")
}
