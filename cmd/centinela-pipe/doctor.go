package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/hook"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
)

func init() {
	register(command{
		name:    "doctor",
		summary: "Send a canary through the installed hooks, and say whether it was caught.",
		examples: `
centinela-pipe doctor
centinela-pipe doctor claude --settings team-settings.json`,
		grammar: func() any { return new(doctorCommand) },
	})
}

// canaryTimeout is how long the hooks are given for one event.
const canaryTimeout = 30 * time.Second

type doctorCommand struct {
	Host     string `arg:"" optional:"" enum:",claude,gemini,codex" default:"" help:"claude, gemini or codex (default: all that have hooks)."`
	Settings string `placeholder:"FILE" help:"Check FILE instead of the user's and the project's settings."`
}

// A checkup is the findings of one run of doctor.
type checkup struct {
	*app
	program  string
	problems int
}

func (c *checkup) say(mark, format string, args ...any) {
	// Settings may come with a repository, and so may hold terminal escapes.
	line := strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, fmt.Sprintf(format, args...))
	fmt.Fprintf(c.stdout, "  %-5s %s\n", mark, line)
}

func (c *checkup) problem(format string, args ...any) {
	c.problems++
	c.say(localized("FAIL", "FALLO"), format, args...)
}

func (d *doctorCommand) Run(a *app) error {
	program, _, err := ownProgram()
	if err != nil {
		return err
	}
	c := &checkup{app: a, program: program}
	guarded := 0
	for _, host := range hook.Hosts {
		if d.Host == "" || d.Host == host.Name {
			fmt.Fprintln(a.stdout, host.Title)
			if c.host(host, d.Settings) {
				guarded++
			}
		}
	}
	fmt.Fprintln(a.stdout, programName, programVersion())
	c.guard()
	if guarded == 0 {
		c.problem("%s", localized("No hooks are installed.", "No hay ningún hook instalado."))
	}
	if c.problems > 0 {
		return exitStatus(statusFailure)
	}
	return nil
}

// guard checks what the canary cannot, as it keeps its state apart.
func (c *checkup) guard() {
	options, _, err := new(sessionFlags).options(c.app)
	switch {
	case err != nil:
		c.problem("%v", err)
	case options.Disabled:
		c.problem("%s", localized("The guard is off: THEUS_NO_GUARD, or no_guard in the configuration.", "El guardián está apagado: THEUS_NO_GUARD, o no_guard en la configuración."))
	default:
		probe := ""
		if err = os.MkdirAll(options.StateDir, 0o700); err == nil {
			probe, err = os.MkdirTemp(options.StateDir, "probe-")
		}
		if err != nil {
			c.problem(localized("The state folder cannot be written, so every destructive call will ask: %v",
				"No se puede escribir en la carpeta de estado, así que toda llamada destructiva preguntará: %v"), err)
			return
		}
		_ = os.Remove(probe)
		c.say("ok", localized("State is kept in %s", "El estado se guarda en %s"), options.StateDir)
	}
}

// A foundHook is a hook and where it came from.
type foundHook struct {
	settings.Hook
	path string
	// ofProject says that the file may have come with a repository.
	ofProject bool
}

// host checks one host, and reports whether it has any of the guard's hooks.
func (c *checkup) host(host *hook.Host, only string) bool {
	paths := []string{only}
	if only == "" {
		user, _ := host.UserSettings()
		shared, local := host.ProjectSettings(".")
		paths = []string{user, shared, local}
	}
	var hooks []foundHook
	var files []*settings.File
	for i, path := range paths {
		if path == "" || i > 0 && sameFile(path, paths[0]) {
			continue
		}
		file, err := settings.Load(path)
		if err != nil {
			c.problem("%v", err)
			continue
		}
		files = append(files, file)
		found := file.Hooks(settings.Command{Program: c.program, Host: host.Name})
		if len(found) > 0 {
			c.say("ok", "%s: %s", path, found[0].Command)
		}
		for _, h := range found {
			hooks = append(hooks, foundHook{h, path, i > 0})
		}
	}
	if len(hooks) == 0 {
		c.say("-", localized("Not installed. To guard it: %s install %s", "No instalado. Para protegerlo: %s install %s"), programName, host.Name)
		return false
	}

	// Of files that disagree, the last holds.
	setting := func(path ...string) (value string) {
		for _, file := range files {
			value = cmp.Or(file.Setting(path...), value)
		}
		return value
	}
	if setting("disableAllHooks") == "true" || setting("hooksConfig", "enabled") == "false" {
		c.problem("%s", localized("The settings turn all hooks off (disableAllHooks or hooksConfig.enabled).", "Los ajustes desactivan todos los hooks (disableAllHooks o hooksConfig.enabled)."))
	}
	var env []string
	for _, name := range []string{"THEUS_NO_GUARD", "THEUS_GUARD_THRESHOLD"} {
		if value := setting("env", name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	if c.coverage(host, hooks) {
		c.canary(host, hooks, env)
	}
	if host.Name == "codex" {
		c.say("-", "%s", codexTrustNote())
	}
	return true
}

// coverage checks that every event has one hook for all its calls, and reports
// whether each has any.
func (c *checkup) coverage(host *hook.Host, hooks []foundHook) bool {
	var missing []string
	for _, event := range host.Events() {
		own := slices.DeleteFunc(slices.Clone(hooks), func(h foundHook) bool { return h.Event != event })
		switch {
		case len(own) == 0:
			missing = append(missing, event)
		case !slices.ContainsFunc(own, func(h foundHook) bool { return h.Limit == "" }):
			c.problem(localized("%s: line %d: %q keeps the hook for %s from guarding every call. Remove it.",
				"%s: línea %d: %q impide que el hook de %s proteja todas las llamadas. Quítalo."), own[0].path, own[0].Line, own[0].Limit, event)
		case event == host.Events()[0] && slices.ContainsFunc(own, func(h foundHook) bool { return h.Command != own[0].Command }):
			c.problem(localized("The guard is installed twice, so one approval will not be enough. Uninstall it from %s or %s.",
				"El guardián está instalado dos veces, así que una aprobación no bastará. Desinstálalo de %s o de %s."), own[0].path, own[len(own)-1].path)
		}
	}
	if len(missing) > 0 {
		c.problem(localized("No hook for %s. Run: %s install %s", "Falta el hook de %s. Ejecuta: %s install %s"), strings.Join(missing, ", "), programName, host.Name)
	}
	return len(missing) == 0
}

func (c *checkup) canary(host *hook.Host, hooks []foundHook, env []string) {
	state, err := os.MkdirTemp("", "centinela-canary-")
	if err != nil {
		c.problem("%v", err)
		return
	}
	defer os.RemoveAll(state)
	dir, _ := os.Getwd()
	env = slices.Concat(os.Environ(), env, []string{"CENTINELA_STATE_DIR=" + state, "CLAUDE_PROJECT_DIR=" + dir, "GEMINI_PROJECT_DIR=" + dir})

	complaint, err := host.Canary(rand.Text(), dir, func(name string, event []byte) ([]byte, error) {
		return c.send(hooks[slices.IndexFunc(hooks, func(h foundHook) bool { return h.Event == name })], env, event)
	})
	if complaint != "" {
		c.problem("%s", complaint)
	}
	switch {
	case err == nil:
		c.say("ok", "%s", localized("The canary was caught, and the next destructive call was stopped.", "Se detectó el canario y se detuvo la siguiente llamada destructiva."))
	case errors.Is(err, hook.ErrMissed):
		c.problem("%s", localized("The canary was NOT caught. Look for THEUS_NO_GUARD or no_guard, a high threshold, or disabled rules.",
			"NO se detectó el canario. Busca THEUS_NO_GUARD o no_guard, un umbral alto o reglas desactivadas."))
	case errors.Is(err, hook.ErrUngated):
		c.problem("%s", localized("The canary got a warning, but the next destructive call was NOT stopped. Look for observe, or a high threshold.",
			"El canario recibió un aviso, pero NO se detuvo la siguiente llamada destructiva. Busca observe, o un umbral alto."))
	default:
		c.problem(localized("The canary did NOT get through: %v. To repair the hooks: %s install %s",
			"El canario NO pudo pasar: %v. Para reparar los hooks: %s install %s"), err, programName, host.Name)
	}
}

// send runs a hook as its host would, and returns its standard output.
func (c *checkup) send(h foundHook, env []string, event []byte) ([]byte, error) {
	if h.ofProject && !c.isOwn(h.Words) {
		return nil, fmt.Errorf("a project's hook is only run if it is this program alone; if you trust it, give --settings %s", h.path)
	}
	argv := []string{"/bin/sh", "-c", h.Command}
	if runtime.GOOS == "windows" {
		// Which shell a host uses there depends on what is installed.
		if argv = h.Words; argv == nil {
			argv = []string{"bash", "-c", h.Command}
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), canaryTimeout)
	defer cancel()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = env, bytes.NewReader(event), &stderr, time.Second
	out, err := cmd.Output()
	if err != nil {
		first, _, _ := strings.Cut(stderr.String(), "\n")
		return nil, fmt.Errorf("%w: %.300s", err, first)
	}
	return out, nil
}

// isOwn reports whether a command is this very program, with no flag that
// names a file or a server.
func (c *checkup) isOwn(words []string) bool {
	if len(words) == 0 {
		return false
	}
	path, err := exec.LookPath(words[0])
	return err == nil && sameFile(path, c.program) && words[1] == "hook" && !slices.ContainsFunc(words, func(word string) bool {
		flag, _, _ := strings.Cut(word, "=")
		return strings.HasPrefix(flag, "-") && !slices.Contains([]string{"--wrap", "--lang", "--threshold", "--taint", "--session", "--observe", "--provenance", "--no-provenance"}, flag)
	})
}
