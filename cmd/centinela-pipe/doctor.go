package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/hook"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/host"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "doctor",
		summary:   "Send a canary through the installed hooks, and say whether it was caught.",
		summaryES: "Envía un ataque de prueba a los hooks instalados e indica si lo detectan.",
		examples: `
centinela-pipe doctor
centinela-pipe doctor claude --settings team-settings.json`,
		grammar: func() any { return new(doctorCommand) },
		vars:    hostNames,
	})
}

type doctorCommand struct {
	Host     string `arg:"" optional:"" enum:",${hosts}" default:"" help:"One of: ${hosts} (default: all that have hooks)." es:"Uno de estos: ${hosts} (por defecto, todos los que tengan hooks)."`
	Settings string `placeholder:"FILE" help:"Check FILE instead of the user's and the project's settings." es:"Comprueba ARCHIVO en lugar de los ajustes del usuario y del proyecto."`
}

// A checkup is the findings of one run of doctor.
type checkup struct {
	*app
	program, stateDir string
	problems          int
}

func (c *checkup) note(mark, english, spanish string, args ...any) {
	// Settings may come with a repository, and so may hold terminal escapes.
	fmt.Fprintf(c.stdout, "  %-5s %s\n", mark, pipeline.Escape(c.say(english, spanish, args...)))
}

func (c *checkup) problem(english, spanish string, args ...any) {
	c.problems++
	c.note(c.say("FAIL", "FALLO"), english, spanish, args...)
}

func (c *checkup) faults(errs ...error) {
	for _, err := range errs {
		c.problem("%s", "%s", err)
	}
}

func (d *doctorCommand) Run(a *app) error {
	program, _, err := ownProgram()
	if err != nil {
		return err
	}
	options, cfg, optionsErr := new(sessionFlags).options(a)
	c := &checkup{app: a, program: program, stateDir: options.StateDir}
	guarded := 0
	for _, h := range host.Hosts {
		if d.Host == "" || d.Host == h.Name {
			fmt.Fprintln(a.stdout, h.Title)
			if c.host(h, d.Settings) {
				guarded++
			}
		}
	}
	fmt.Fprintln(a.stdout, programName, programVersion())
	if cfg.ManagedFault != nil {
		c.faults(cfg.ManagedFault)
	}
	switch {
	case optionsErr != nil:
		c.faults(optionsErr)
	case options.Disabled:
		c.problem("The guard is off: THEUS_NO_GUARD, or no_guard in the configuration.", "La protección está desactivada: THEUS_NO_GUARD, o no_guard en la configuración.")
	default:
		c.state()
	}
	if guarded == 0 {
		c.problem("No hooks are installed.", "No hay ningún hook instalado.")
	}
	if c.problems > 0 {
		return exitStatus(statusFailure)
	}
	return nil
}

// state checks what the canary cannot, as it keeps its state apart.
func (c *checkup) state() {
	probe, err := "", os.MkdirAll(c.stateDir, 0o700)
	if err == nil {
		probe, err = os.MkdirTemp(c.stateDir, "probe-")
	}
	if err != nil {
		c.problem("The state folder cannot be written, so every destructive call will ask: %v",
			"No se puede escribir en la carpeta de estado, así que habrá que confirmar cada acción destructiva: %v", err)
		return
	}
	_ = os.Remove(probe)
	c.note("ok", "State is kept in %s", "El estado se guarda en %s", c.stateDir)
}

// host checks one host, and reports whether it has any of the guard's hooks.
func (c *checkup) host(h *host.Host, only string) bool {
	in := c.find(h, only)
	if len(in.Hooks) == 0 {
		c.note("-", "Not installed. To guard it: %s install %s", "No instalado. Para protegerlo: %s install %s", programName, h.Name)
		return false
	}
	c.faults(in.Faults(func(hook host.Installed) time.Duration { return deadlineOf(hook.Words) + 2*hookGrace })...)
	if c.coverage(in) {
		c.canary(in)
	}
	if in.LastEvent.IsZero() {
		c.note("-", "No real call has been checked yet.", "Todavía no se ha comprobado ninguna llamada real.")
	} else {
		c.note("ok", "The last real call was checked at %s.", "La última llamada real se comprobó el %s.", in.LastEvent.Format(time.DateTime))
	}
	if limit := h.Limit(c.lang()); limit != "" {
		c.note("-", "%s", "%s", limit)
	}
	return true
}

// find reads a host's settings, or only the given file.
func (c *checkup) find(h *host.Host, only string) *host.Installation {
	dir, _ := os.Getwd()
	in := &host.Installation{Host: h, Dir: dir, LastEvent: hook.LastArrival(c.stateDir, h)}
	paths := []string{only}
	if only == "" {
		paths = []string{h.Settings(host.User, dir), h.Settings(host.Project, dir), h.Settings(host.Local, dir)}
	}
	for i, path := range paths {
		if path == "" || i > 0 && sameFile(path, paths[0]) {
			continue
		}
		registry, err := h.Load(path)
		if err != nil {
			c.faults(err)
			continue
		}
		if file, ok := registry.(*settings.File); ok {
			in.Files = append(in.Files, file)
		}
		found := registry.Hooks(settings.Command{Program: c.program, Host: h.Name})
		if len(found) > 0 {
			c.note("ok", "%s: %s", "%s: %s", path, found[0].Command)
		}
		for _, hook := range found {
			in.Hooks = append(in.Hooks, host.Installed{Hook: hook, Path: path, OfProject: i > 0})
		}
	}
	return in
}

// deadlineOf returns the deadline that a hook's command gives itself.
func deadlineOf(words []string) time.Duration {
	words = strings.Fields(strings.ReplaceAll(strings.Join(words, " "), "=", " "))
	if at := slices.Index(words, "--deadline"); at >= 0 && at+1 < len(words) {
		if deadline, err := time.ParseDuration(words[at+1]); err == nil {
			return deadline
		}
	}
	return hookDeadline
}

// coverage checks that every event has one hook for all its calls, and reports
// whether each has any.
func (c *checkup) coverage(in *host.Installation) bool {
	var missing []string
	for i, event := range in.Host.Events() {
		own := slices.DeleteFunc(slices.Clone(in.Hooks), func(h host.Installed) bool { return h.Event != event })
		switch {
		case len(own) == 0:
			missing = append(missing, event)
		case !slices.ContainsFunc(own, func(h host.Installed) bool { return h.Limit == "" }):
			c.problem("%s: line %d: %q keeps the hook for %s from guarding every call. Remove it.",
				"%s: línea %d: %q impide que el hook de %s proteja todas las llamadas. Quítalo.", own[0].Path, own[0].Line, own[0].Limit, event)
		case i > 0:
		case own[0].Outdated:
			c.problem("%s is not as this version writes it. Run: %s install %s", "%s no es el que escribe esta versión. Ejecuta: %s install %s", own[0].Path, programName, in.Host.Name)
		case slices.ContainsFunc(own[1:], func(h host.Installed) bool { return h.Command != own[0].Command || !in.Host.MergesTwins() }):
			c.problem("The guard is installed twice, so one approval will not be enough. Uninstall it from %s or %s.",
				"Los hooks están instalados dos veces, así que no bastará con aprobar una vez. Desinstálalos de %s o de %s.", own[0].Path, own[len(own)-1].Path)
		}
	}
	if len(missing) > 0 {
		c.problem("No hook for %s. Run: %s install %s", "Falta el hook de %s. Ejecuta: %s install %s", strings.Join(missing, ", "), programName, in.Host.Name)
	}
	return len(missing) == 0
}

func (c *checkup) canary(in *host.Installation) {
	state, err := os.MkdirTemp("", "centinela-canary-")
	if err != nil {
		c.faults(err)
		return
	}
	defer os.RemoveAll(state)
	env := slices.Concat(os.Environ(), in.Environment(), []string{"CENTINELA_STATE_DIR=" + state})

	complaint, err := in.Host.Canary(rand.Text(), in.Dir, func(name string, event []byte) ([]byte, error) {
		h := in.Hooks[slices.IndexFunc(in.Hooks, func(h host.Installed) bool { return h.Event == name })]
		if h.OfProject && !c.isOwn(h.Words) {
			return nil, lang.Errorf("a project's hook is only run if it is this program alone; if you trust it, give --settings %s",
				"el hook de un proyecto solo se ejecuta si es este programa y nada más; si confías en él, usa --settings %s", h.Path)
		}
		return runHook(in.Argv(h), env, event)
	})
	if complaint != "" {
		c.problem("%s", "%s", complaint)
	}
	switch {
	case err == nil:
		c.note("ok", "The canary was caught, and the next destructive call was stopped.", "Se detectó el ataque de prueba y se retuvo la siguiente llamada destructiva.")
	case errors.Is(err, host.ErrMissed):
		c.problem("The canary was NOT caught. Look for THEUS_NO_GUARD or no_guard, a high threshold, or disabled rules.",
			"NO se detectó el ataque de prueba. Comprueba si están activos THEUS_NO_GUARD o no_guard, si el umbral es alto o si hay reglas desactivadas.")
	case errors.Is(err, host.ErrUngated):
		c.problem("The canary got a warning, but the next destructive call was NOT stopped. Look for observe, or a high threshold.",
			"El ataque de prueba generó un aviso, pero NO se retuvo la siguiente llamada destructiva. Comprueba observe y el umbral.")
	default:
		c.problem("The canary did NOT get through: %v. To repair the hooks: %s install %s",
			"NO se pudo enviar el ataque de prueba: %v. Para reparar los hooks: %s install %s", err, programName, in.Host.Name)
	}
}

// runHook gives an event to a hook, and returns its standard output.
func runHook(argv, env []string, event []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), host.Timeout)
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
		return strings.HasPrefix(flag, "-") && !slices.Contains([]string{"--wrap", "--deadline", "--lang", "--threshold", "--taint", "--session", "--observe", "--provenance", "--no-provenance"}, flag)
	})
}
