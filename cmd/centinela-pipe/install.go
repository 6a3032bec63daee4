package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/hook"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/settings"
)

func init() {
	register(command{
		name:    "install",
		summary: "Add the guard's hooks to the settings of Claude Code, Gemini CLI or Codex CLI.",
		examples: `
centinela-pipe install claude

# See the change first.
centinela-pipe install gemini --dry-run

# For this project and you alone, with flags for the hook.
centinela-pipe install claude --scope local -- --wrap all --lang es`,
		grammar: func() any { return new(installCommand) },
	})
	register(command{
		name:    "uninstall",
		summary: "Take the guard's hooks out of a host's settings.",
		examples: `
centinela-pipe uninstall claude
centinela-pipe uninstall codex --scope project --dry-run`,
		grammar: func() any { return new(uninstallCommand) },
	})
}

// settingsFlags choose one settings file of a host.
type settingsFlags struct {
	hostArgument `embed:""`

	Scope    string `enum:"user,project,local" default:"user" help:"The settings of the user, of the project in this folder, or local: yours alone in this project."`
	Settings string `placeholder:"FILE" help:"Change FILE instead."`
	DryRun   bool   `help:"Show the change without making it."`
}

func (f *settingsFlags) load() (*settings.File, error) {
	host := hook.Named(f.Host)
	shared, local := host.ProjectSettings(".")
	switch {
	case f.Settings != "":
		return settings.Load(f.Settings)
	case f.Scope == "project":
		return settings.Load(shared)
	case f.Scope == "local" && local == "":
		return nil, usagef("%s has no local settings: use --scope project", host.Title)
	case f.Scope == "local":
		return settings.Load(local)
	}
	path, err := host.UserSettings()
	if err != nil {
		return nil, fmt.Errorf("cannot find the settings of %s (%w): name them with --settings", host.Title, err)
	}
	return settings.Load(path)
}

// save writes a changed file, or shows what that would do.
func (f *settingsFlags) save(a *app, file *settings.File, done string) error {
	if f.DryRun {
		fmt.Fprintln(a.stdout, file.Diff()+localized("Nothing was written (--dry-run).", "No se ha escrito nada (--dry-run)."))
		return nil
	}
	backup, err := file.Save()
	if err != nil {
		return err
	}
	fmt.Fprintf(a.stdout, done+"\n", file.Path)
	if backup != "" {
		fmt.Fprintf(a.stdout, localized("Backup: %s\n", "Copia de seguridad: %s\n"), backup)
	}
	return nil
}

// localized goes by the locale alone, so that it works whatever the
// configuration holds.
func localized(english, spanish string) string { return inLang(localeLang(), english, spanish) }

// ownProgram returns the path by which a host is to run this program. The one
// on the PATH is preferred, since a package manager keeps it across upgrades.
func ownProgram() (path string, onPath bool, err error) {
	if path, err = os.Executable(); err != nil {
		return "", false, fmt.Errorf("cannot find this program's own file: %w", err)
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

	HookFlags []string `arg:"" optional:"" help:"Flags for the hook, after --."`
}

func (c *installCommand) Run(a *app) error {
	parser, err := commands["hook"].parser(io.Discard)
	if err != nil {
		return err
	}
	if _, err := parser.Parse(slices.Concat([]string{c.Host}, c.HookFlags)); err != nil {
		return usagef("flags for the hook: %v", err)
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
	file, err := c.load()
	if err != nil {
		return err
	}
	host := hook.Named(c.Host)
	if err := file.Install(settings.Command{Program: program, Host: c.Host, Flags: c.HookFlags}, host.Events(), host.Timeout); err != nil {
		return err
	}
	if !file.Changed() {
		fmt.Fprintf(a.stdout, localized("The hooks are already in %s.\n", "Los hooks ya están en %s.\n"), file.Path)
		return nil
	}
	if err := c.save(a, file, localized("Installed the hooks in %s.", "Hooks instalados en %s.")); err != nil || c.DryRun {
		return err
	}
	fmt.Fprintf(a.stdout, localized("Restart %s, and check with: %s doctor\n", "Reinicia %s y compruébalo con: %s doctor\n"), host.Title, programName)
	if c.Host == "codex" {
		fmt.Fprintln(a.stdout, codexTrustNote())
	}
	return nil
}

func codexTrustNote() string {
	return localized("Codex CLI skips a new or changed hook until you trust it under /hooks.",
		"Codex CLI omite un hook nuevo o modificado hasta que confíes en él desde /hooks.")
}

type uninstallCommand struct {
	settingsFlags `embed:""`
}

func (c *uninstallCommand) Run(a *app) error {
	program, _, err := ownProgram()
	if err != nil {
		return err
	}
	file, err := c.load()
	if err != nil {
		return err
	}
	left, err := file.Uninstall(settings.Command{Program: program, Host: c.Host})
	switch {
	case err != nil:
	case file.Changed():
		err = c.save(a, file, localized("Removed the hooks from %s.", "Hooks retirados de %s."))
	case len(left) == 0:
		fmt.Fprintf(a.stdout, localized("The guard has no hooks in %s.\n", "El guardián no tiene hooks en %s.\n"), file.Path)
	}
	if err == nil && len(left) > 0 {
		return fmt.Errorf("%s: line %d: this hook runs something besides the guard, so it was left: edit it by hand", file.Path, left[0].Line)
	}
	return err
}
