// Package config merges the settings of the managed file, the user's, a project's,
// variables and flags. docs/configuration.md lists the keys.
//
// An administrator's managed file is a floor: what it sets, the rest can only make
// stricter. A project's file comes with a repository that anyone may have written,
// so all that precedes it is its floor. No fault in either stops the guard.
package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// ProjectFile is the name of a project's file.
const ProjectFile = ".centinela.yaml"

// Config is the settings in force. Paths from its files are absolute.
type Config struct {
	NoGuard      bool
	Threshold    *float64
	Lang         string
	StateDir     string
	Taint        string // "once" or "turn"
	NoProvenance bool
	RulesOff     []string // the gate's
	Observe      bool
	Wrap         string   // "external" or "all"
	Rules        []string // files of rules
	Allow        []string // phrases that are never evidence
	Audit        Audit
	Policy       pipeline.Policy
	Gateway      Gateway

	// Managed is the managed file, if there is one, and ManagedFault what is wrong with it.
	Managed      string
	ManagedFault error
	// Path is the user's file, whether or not it exists.
	Path string
	// Project is the project's file, if there is one.
	Project string
	// Warnings say what of the files was ignored, without quoting it.
	Warnings []error

	managed        *floor // or nil
	given, refused []given
}

// Audit is where the audit log goes.
type Audit struct {
	File    string
	Content bool
}

// Gateway is how to reach a scoring gateway.
type Gateway struct {
	URL, TokenFile, CAFile string
	Wait                   time.Duration
	Insecure               bool
	// NoScore sends it no results.
	NoScore bool
	// Report sends it the audit log's lines, and ReportContent their excerpts too.
	Report, ReportContent bool
	// TrustFalseAlarms takes the false alarms that its administrator has accepted.
	TrustFalseAlarms bool
}

// DefaultPath returns where the user's file is looked for, or "" if the
// environment names no home.
func DefaultPath() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) && runtime.GOOS == "windows" {
		dir = os.Getenv("APPDATA")
	}
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "centinela-pipe", "config.yaml")
}

// LoadUser reads the managed file and the user's, which must exist if path names
// it. With an error it still returns the settings without the user's file.
func LoadUser(path string) (c *Config, err error) {
	c = loadManaged()
	named := path != ""
	if !named {
		path = DefaultPath()
	}
	if path == "" {
		return c, nil
	}
	if c.Path, err = filepath.Abs(path); err != nil {
		return c, err
	}
	if err = c.read(c.Path, User, c.managed); !named && errors.Is(err, fs.ErrNotExist) {
		err = misnamed(c.Path)
	}
	return c, err
}

// Load is LoadUser, and then reads the file of the project that dir lies in.
func Load(path, dir string) (*Config, error) {
	c, err := LoadUser(path)
	if c.Project = findProject(dir); c.Project != "" && c.Project != c.Path {
		if err := c.read(c.Project, Project, c.projectFloor()); err != nil {
			c.Warnings = append(c.Warnings, lang.Errorf("%w; the project's file is ignored", "%w; se ignora el archivo del proyecto", err))
		}
	}
	return c, err
}

// misnamed catches a file that its author believes to be in force.
func misnamed(path string) error {
	for _, other := range []string{strings.TrimSuffix(path, ".yaml") + ".yml", path + ".txt"} {
		if _, err := os.Stat(other); err == nil {
			return lang.Errorf("%s is not read: rename it to %s", "%s no se lee: cámbiale el nombre a %s", other, filepath.Base(path))
		}
	}
	return nil
}

// findProject looks in dir and the folders above it, up to a repository's root.
func findProject(dir string) string {
	dir, err := filepath.Abs(dir)
	for err == nil {
		path := filepath.Join(dir, ProjectFile)
		if _, err := os.Lstat(path); err == nil {
			return path
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || filepath.Dir(dir) == dir {
			break
		}
		dir = filepath.Dir(dir)
	}
	return ""
}
