package host

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
)

// setup is where a host's hooks are registered, and how it runs them.
type setup struct {
	// folder returns the user's folder, given their home, and file is the name
	// of their settings there.
	folder func(home string) string
	file   string
	// shared and local are a project's settings: its team's, and one person's.
	shared, local string
	// switches are other files in the user's folder that can turn hooks off.
	switches []string
	// plugin is the source of the file that a host takes in place of hooks.
	plugin string
	// timeoutUnit is what a hook's timeout is counted in.
	timeoutUnit time.Duration
	// afterInstall says what the user must still do.
	afterInstall [2]string
	// limit says what the host gives the guard no way to do.
	limit [2]string
	// mergesTwins says that one command, registered twice, runs once.
	mergesTwins bool

	// shell returns the program that runs a hook's command, but for Windows.
	shell func() string
	// powerShellOnWindows says that commands and hooks run in PowerShell there.
	powerShellOnWindows bool
	// faults returns what keeps the host from calling the hooks that it has.
	faults func(*Installation) []error
	// variables returns what the host adds to a hook's environment.
	variables func(*Installation) []string
	sample    sample
}

// A Scope says whose settings a file holds.
type Scope string

// The scopes.
const (
	User    Scope = "user"
	Project Scope = "project"
	Local   Scope = "local"
)

// under returns a folder function: the variable's value, or else a name in the home.
func under(variable, name string) func(string) string {
	return func(home string) string { return cmp.Or(os.Getenv(variable), filepath.Join(home, name)) }
}

// userFile returns the path of a file in the user's folder, or "" without a home.
func (h *Host) userFile(name string) string {
	home, _ := os.UserHomeDir()
	if home == "" && h.folder("a") != h.folder("b") {
		return ""
	}
	return filepath.Join(h.folder(home), name)
}

// Settings returns the file for the hooks of a scope, or "" if there is none.
func (h *Host) Settings(scope Scope, dir string) string {
	switch {
	case scope == User:
		return h.userFile(h.file)
	case scope == Project:
		return filepath.Join(dir, h.shared)
	case h.local != "":
		return filepath.Join(dir, h.local)
	}
	return ""
}

// UserFiles returns the files of the user through which any host's hooks could
// be switched off, wherever variables have moved them.
func UserFiles() (paths []string) {
	for _, h := range Hosts {
		for _, name := range append([]string{h.file}, h.switches...) {
			if path := h.userFile(name); path != "" {
				paths = append(paths, path)
			}
		}
	}
	return paths
}

// Load reads one of the host's files for hooks.
func (h *Host) Load(path string) (settings.Registry, error) {
	if h.plugin != "" {
		return settings.LoadPlugin(path, h.plugin, h.Events())
	}
	return settings.Load(path)
}

// Install registers a command for every event that the guard needs.
func (h *Host) Install(file settings.Registry, c settings.Command) error {
	return file.Install(c, h.Events(), int(Timeout/h.timeoutUnit))
}

// AfterInstall says what the user must still do, if anything.
func (h *Host) AfterInstall(l lang.Lang) string { return l.Say(h.afterInstall[0], h.afterInstall[1]) }

// Limit says what the host gives the guard no way to do.
func (h *Host) Limit(l lang.Lang) string { return l.Say(h.limit[0], h.limit[1]) }

// MergesTwins reports whether one command, registered twice, runs once.
func (h *Host) MergesTwins() bool { return h.mergesTwins }

// An Installation is the guard's hooks in one host, as found from one folder.
type Installation struct {
	Host *Host
	// Dir is the folder that the agent would be started in.
	Dir   string
	Hooks []Installed
	// Files are the host's settings, each of which overrides those before it.
	Files []*settings.File
	// LastEvent is when the host last had a call checked, if that is known.
	LastEvent time.Time
}

// Installed is a hook and where it was found.
type Installed struct {
	settings.Hook
	Path string
	// OfProject says that the file may have come with a repository.
	OfProject bool
}

// Faults returns the reasons for which the host would not call the hooks, or
// would not wait for one that takes as long as it may.
func (in *Installation) Faults(patience func(Installed) time.Duration) (faults []error) {
	for _, hook := range in.Hooks {
		if n, err := strconv.ParseFloat(hook.Setting("timeout"), 64); err == nil && n*float64(in.Host.timeoutUnit) < float64(patience(hook)) {
			faults = append(faults, lang.Errorf("%s: line %d: the host would give up on the hook, and go ahead, before the hook's own deadline. Set its timeout to %d.",
				"%s: línea %d: el agente dejaría de esperar al hook, y seguiría adelante, antes de que venza el plazo del propio hook. Pon su timeout en %d.",
				hook.Path, hook.Line, Timeout/in.Host.timeoutUnit))
			break
		}
	}
	return append(faults, in.Host.faults(in)...)
}

// Environment returns what the host would add to a hook's environment.
func (in *Installation) Environment() []string {
	if in.Host.variables == nil {
		return nil
	}
	return in.Host.variables(in)
}

// Argv returns a hook's command as the host would start it.
func (in *Installation) Argv(hook Installed) []string {
	switch h := in.Host; {
	case hook.Direct:
		return hook.Words
	case runtime.GOOS != "windows":
		return []string{h.shell(), "-c", hook.Command}
	case !h.powerShellOnWindows:
		return []string{"bash", "-c", hook.Command}
	}
	program := "pwsh"
	if _, err := exec.LookPath(program); err != nil {
		program = "powershell"
	}
	return []string{program, "-NoProfile", "-NonInteractive", "-Command", hook.Command}
}

// setting returns a value from the last of the files that has it, and that file.
func (in *Installation) setting(path ...string) (value, file string) {
	for _, f := range in.Files {
		if v := f.Setting(path...); v != "" {
			value, file = v, f.Path
		}
	}
	return value, file
}

// also reads more settings, which override the others. A file that cannot be
// read is left out, and returned as a fault.
func (in *Installation) also(paths ...string) (faults []error) {
	for _, path := range paths {
		if file, err := settings.Load(path); err != nil {
			faults = append(faults, err)
		} else {
			in.Files = append(in.Files, file)
		}
	}
	return faults
}

// switchedOff returns a fault if a setting has the value that turns hooks off.
func (in *Installation) switchedOff(off string, path ...string) []error {
	if value, file := in.setting(path...); value == off {
		return []error{offBy(file, path[len(path)-1]+": "+off)}
	}
	return nil
}

func offBy(where, setting string) error {
	return lang.Errorf("The settings turn all hooks off (%s, in %s).", "Los ajustes desactivan todos los hooks (%s, en %s).", setting, where)
}

// malformed returns a fault for each file with hooks that is not JSON as the
// host reads it, but for the liberties that it allows.
func (in *Installation) malformed(allowed settings.Liberty) (faults []error) {
	for _, f := range in.Files {
		if taken := f.Liberties() &^ allowed; taken != 0 && slices.ContainsFunc(in.Hooks, func(h Installed) bool { return h.Path == f.Path }) {
			faults = append(faults, lang.Errorf("%s cannot read %s, which has %w.", "%s no puede leer %s, porque tiene %w.", in.Host.Title, f.Path, taken))
		}
	}
	return faults
}

// onlyOfProject reports whether every hook needs the project to be trusted.
func (in *Installation) onlyOfProject() bool {
	return !slices.ContainsFunc(in.Hooks, func(h Installed) bool { return !h.OfProject })
}

func untrusted(h *Installation) error {
	return lang.Errorf("%s does not trust %s, and so would not load the hooks. Start it there, and trust the folder.",
		"%s no confía en %s, así que no cargaría los hooks. Ábrelo en esa carpeta y márcala como de confianza.", h.Host.Title, h.Dir)
}

// bySystem chooses a path by the operating system.
func bySystem(linux, macOS, windows string) string {
	return cmp.Or(map[string]string{"darwin": macOS, "windows": windows}[runtime.GOOS], linux)
}

// Within reports whether path is dir or lies under it.
func Within(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// resolved returns a path without its symbolic links, if it exists.
func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
