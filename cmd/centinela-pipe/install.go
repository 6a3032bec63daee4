package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/host"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
)

func init() {
	register(command{
		name:      "install",
		summary:   "Add the guard's hooks to an agent's settings.",
		summaryES: "Añade los hooks de la protección a los ajustes de un agente.",
		examples: `
centinela-pipe install claude

# See the change first.
#es Ver antes el cambio.
centinela-pipe install gemini --dry-run

# For this project and you alone, with flags for the hook.
#es Solo para ti y en este proyecto, con opciones para el hook.
centinela-pipe install claude --scope local -- --wrap all --lang es`,
		grammar: func() any { return new(installCommand) },
		vars:    hostNames,
	})
	register(command{
		name:      "uninstall",
		summary:   "Take the guard's hooks out of a host's settings.",
		summaryES: "Quita los hooks de protección de los ajustes de un agente.",
		examples: `
centinela-pipe uninstall claude
centinela-pipe uninstall codex --scope project --dry-run`,
		grammar: func() any { return new(uninstallCommand) },
		vars:    hostNames,
	})
}

// settingsFlags choose one settings file of a host.
type settingsFlags struct {
	hostArgument `embed:""`

	Scope    string `enum:"user,project,local" default:"user" help:"The settings of the user, of the project in this folder, or local: yours alone in this project." es:"Qué ajustes se cambian: los del usuario (user), los del proyecto de esta carpeta (project) o solo los tuyos en este proyecto (local)."`
	Settings string `placeholder:"FILE" help:"Change FILE instead." es:"Modifica ARCHIVO en su lugar."`
	DryRun   bool   `help:"Show the change without making it." es:"Muestra el cambio sin aplicarlo."`
}

func (f *settingsFlags) load() (file settings.Registry, path string, err error) {
	h := host.Named(f.Host)
	switch path = cmp.Or(f.Settings, h.Settings(host.Scope(f.Scope), ".")); {
	case path == "" && f.Scope == "local":
		return nil, "", usage("%s has no local settings: use --scope project", "%s no tiene ajustes locales: usa --scope project", h.Title)
	case path == "":
		return nil, "", lang.Errorf("with no home folder, the settings of %s cannot be found: name them with --settings",
			"sin una carpeta personal no se encuentran los ajustes de %s: indícalos con --settings", h.Title)
	}
	file, err = h.Load(path)
	return file, path, err
}

// save writes a changed file, or shows what that would do.
func (f *settingsFlags) save(a *app, file settings.Registry, done string) error {
	if f.DryRun {
		fmt.Fprintln(a.stdout, file.Diff()+a.say("Nothing was written (--dry-run).", "No se ha escrito nada (--dry-run)."))
		return nil
	}
	backup, err := file.Save()
	if err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, done)
	if backup != "" {
		fmt.Fprintln(a.stdout, a.say("Backup: %s", "Copia de seguridad: %s", backup))
	}
	return nil
}

// ownProgram returns the path by which a host is to run this program. The one
// on the PATH is preferred, since a package manager keeps it across upgrades.
func ownProgram() (path string, onPath bool, err error) {
	if path, err = os.Executable(); err != nil {
		return "", false, lang.Errorf("cannot find this program's own file: %w", "no se encuentra el archivo de este programa: %w", err)
	}
	if found, err := exec.LookPath(programName); err == nil && filepath.IsAbs(found) && sameFile(found, path) {
		return found, true, nil
	}
	return path, false, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

type installCommand struct {
	settingsFlags `embed:""`

	HookFlags []string `arg:"" optional:"" help:"Flags for the hook, after --." es:"Opciones para el hook, después de --."`
}

func (c *installCommand) Run(a *app) error {
	parser, err := commands["hook"].parser(io.Discard)
	if err != nil {
		return err
	}
	if _, err := parser.Parse(slices.Concat([]string{c.Host}, c.HookFlags)); err != nil {
		return usage("flags for the hook: %v", "opciones del hook: %v", err)
	}
	program, onPath, err := ownProgram()
	if err != nil {
		return err
	}
	// A host that is started from a desktop may have another PATH, but a file
	// that a team shares cannot hold one person's folders.
	if onPath && c.Scope == "project" {
		program = programName
	}
	file, path, err := c.load()
	if err != nil {
		return err
	}
	h := host.Named(c.Host)
	if err := h.Install(file, settings.Command{Program: program, Host: c.Host, Flags: c.HookFlags}); err != nil {
		return err
	}
	if !file.Changed() {
		fmt.Fprintln(a.stdout, a.say("The hooks are already in %s.", "Los hooks ya están en %s.", path))
		return nil
	}
	if err := c.save(a, file, a.say("Installed the hooks in %s.", "Hooks instalados en %s.", path)); err != nil || c.DryRun {
		return err
	}
	fmt.Fprintln(a.stdout, a.say("Restart %s, and check with: %s doctor", "Reinicia %s y compruébalo con: %s doctor", h.Title, programName))
	if note := h.AfterInstall(a.lang()); note != "" {
		fmt.Fprintln(a.stdout, note)
	}
	return nil
}

type uninstallCommand struct {
	settingsFlags `embed:""`
}

func (c *uninstallCommand) Run(a *app) error {
	program, _, err := ownProgram()
	if err != nil {
		return err
	}
	file, path, err := c.load()
	if err != nil {
		return err
	}
	left, err := file.Uninstall(settings.Command{Program: program, Host: c.Host})
	switch {
	case err != nil:
	case file.Changed():
		err = c.save(a, file, a.say("Removed the hooks from %s.", "Se han quitado los hooks de %s.", path))
		if err == nil && !c.DryRun {
			a.auditUninstall(c.Host)
		}
	case len(left) == 0:
		fmt.Fprintln(a.stdout, a.say("The guard has no hooks in %s.", "No hay hooks de centinela-pipe en %s.", path))
	}
	if err == nil && len(left) > 0 {
		return lang.Errorf("%s: line %d: this hook runs something besides the guard, so it was left: edit it by hand",
			"%s: línea %d: este hook ejecuta algo más que la protección, así que no se ha tocado: edítalo a mano", path, left[0].Line)
	}
	return err
}
