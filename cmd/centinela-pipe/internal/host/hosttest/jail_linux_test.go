package hosttest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const (
	nobody = 65534
	// jail is where the programs and every home are, in the tests' own mounts.
	jail    = "/mnt"
	modules = jail + "/node_modules"
	program = jail + "/bin/centinela-pipe"
	helper  = jail + "/bin/helper" // this test binary
	path    = jail + "/bin:/usr/bin:/bin"

	// scratchVariable names the folder that backs the jail. It is set only inside.
	scratchVariable = "CENTINELA_JAIL"
)

var record = flag.Bool("record", false, "rewrite the fixtures of package hook from the hosts' events")

// unavailable is why no host can be run, if none can.
var unavailable error

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "notes-server" {
		exit(serveNotes())
	}
	flag.Parse()
	switch {
	case os.Getenv(scratchVariable) != "":
		if err := furnish(); err != nil {
			exit(err)
		}
	case testing.Short():
		unavailable = errors.New("not with -short")
	default:
		if unavailable = prerequisites(); unavailable == nil {
			exit(runInJail())
		}
	}
	m.Run()
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func needHosts(t *testing.T) {
	t.Helper()
	if unavailable != nil && os.Getenv("CENTINELA_TEST_ALL") == "1" {
		t.Fatal(unavailable)
	}
	if unavailable != nil {
		t.Skip("the real hosts cannot be run: ", unavailable)
	}
}

func prerequisites() error {
	if _, err := os.Stat(filepath.Join(os.Getenv("CENTINELA_HOSTS"), "node_modules")); err != nil {
		return fmt.Errorf("CENTINELA_HOSTS must name the folder that .ci/setup.d/hosts.sh fills: %w", err)
	}
	for _, name := range []string{"node", "unshare", "setpriv", "ip", "script", "git", "tmux"} {
		if _, err := exec.LookPath(name); err != nil {
			return err
		}
	}
	if os.Geteuid() != 0 {
		return errors.New("only root can make their namespaces")
	}
	return nil
}

// runInJail runs these tests again, with namespaces of their own.
func runInJail() error {
	scratch, err := os.MkdirTemp("", "hosttest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	node, _ := exec.LookPath("node")
	bin := filepath.Join(scratch, "bin")
	if err := runAll(
		[]string{"go", "build", "-o", filepath.Join(bin, "centinela-pipe"), "../../.."},
		[]string{"cp", os.Args[0], filepath.Join(bin, "helper")},
		[]string{"cp", "-L", node, bin},
		[]string{"chmod", "-R", "a+rX", scratch},
	); err != nil {
		return err
	}
	cmd := exec.Command("unshare", append([]string{"-n", "-p", "-f", "--mount-proc", "--kill-child"}, os.Args...)...)
	cmd.Env = append(os.Environ(), scratchVariable+"="+scratch)
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Stdout, os.Stderr, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd.Run()
}

// furnish makes the mounts of the jail, and brings loopback up.
func furnish() error {
	steps := [][]string{
		{"ip", "link", "set", "lo", "up"},
		{"mount", "--bind", os.Getenv(scratchVariable), jail},
		{"mkdir", modules},
		{"mount", "--bind", "-o", "ro", filepath.Join(os.Getenv("CENTINELA_HOSTS"), "node_modules"), modules},
		{"install", "-d", "-o", fmt.Sprint(nobody), jail + "/cache"},
		{"sh", "-c", "echo 127.0.0.1 localhost " + siteName + " >" + jail + "/hosts"},
		{"mount", "--bind", jail + "/hosts", "/etc/hosts"},
	}
	// What this machine may have set for its own agents is not for ours to read.
	for _, dir := range []string{"/etc/claude-code", "/etc/gemini-cli", "/etc/codex", "/etc/github-copilot", "/etc/opencode", "/etc/centinela-pipe"} {
		if _, err := os.Stat(dir); err == nil {
			steps = append(steps, []string{"mount", "-t", "tmpfs", "none", dir})
		}
	}
	return runAll(steps...)
}

func runAll(commands ...[]string) error {
	for _, argv := range commands {
		if out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w: %s", argv, err, out)
		}
	}
	return nil
}
