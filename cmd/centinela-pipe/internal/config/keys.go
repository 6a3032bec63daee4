package config

import (
	"path"
	"slices"
	"strings"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// A key is one setting. set reads its value into the configuration; it returns
// errLoosens, and changes nothing, for a value that a project may not give.
type key struct {
	name string
	set  func(v value) error
}

var errLoosens = lang.Errorf("a project's file may only make the guard stricter", "el archivo de un proyecto solo puede reforzar la protección")

// keys returns the settings, bound to c.
func (c *Config) keys() []key {
	p := &c.Policy
	return append([]key{
		{"version", func(v value) error {
			if text, err := v.text(); err != nil || text != "1" {
				return lang.Errorf("this centinela-pipe reads version 1", "este centinela-pipe solo lee la versión 1")
			}
			return nil
		}},
		{"no_guard", toggle(&c.NoGuard, true)},
		{"threshold", c.setThreshold},
		{"lang", userOnly(func(v value) error {
			text, err := v.text()
			if err != nil {
				return err
			}
			l, err := lang.Parse(text)
			c.Lang = string(l)
			return err
		})},
		{"state_dir", userOnly(file(&c.StateDir))},
		{"taint", choice(&c.Taint, "once", "turn")},
		{"provenance", toggle(&c.NoProvenance, false)},
		{"observe", toggle(&c.Observe, true)},
		{"wrap", choice(&c.Wrap, "external", "all")},
		{"rules", userOnly(files(&c.Rules))},
		{"allow", userOnly(list(&c.Allow))},
		{"audit.file", userOnly(file(&c.Audit.File))},
		{"audit.content", userOnly(toggle(&c.Audit.Content, true))},
		{"policy.read_only_tools", userOnly(patterns(&p.ReadOnlyTools))},
		{"policy.destructive_tools", patterns(&p.DestructiveTools)},
		{"policy.read_only_commands", userOnly(commands(&p.ReadOnlyCommands, false))},
		{"policy.destructive_commands", commands(&p.DestructiveCommands, true)},
		{"policy.shell_tools", userOnly(patterns(&p.ShellTools))},
		{"policy.sql_tools", userOnly(patterns(&p.SQLTools))},
		{"policy.trusted_servers", userOnly(names(&p.TrustedServers))},
		{"policy.trusted_addresses", userOnly(names(&p.TrustedAddresses))},
		{"policy.protected_paths", protectedPaths(&p.ProtectedPaths)},
		{"gateway.url", userOnly(func(v value) (err error) {
			c.Gateway.URL, err = v.text()
			return err
		})},
		{"gateway.wait", userOnly(func(v value) error {
			text, _ := v.text()
			wait, err := time.ParseDuration(strings.NewReplacer(",", ".", " ", "").Replace(text))
			if err != nil || wait < 0 {
				return lang.Errorf("want a time with its unit, such as 2s or 500ms", "debe ser una duración con su unidad, como 2s o 500ms")
			}
			c.Gateway.Wait = wait
			return nil
		})},
		{"gateway.token_file", userOnly(file(&c.Gateway.TokenFile))},
		{"gateway.ca_file", userOnly(file(&c.Gateway.CAFile))},
		{"gateway.insecure", userOnly(toggle(&c.Gateway.Insecure, true))},
	}, c.ruleKeys()...)
}

// ruleKeys returns a switch for each of the gate's rules.
func (c *Config) ruleKeys() (keys []key) {
	for _, rule := range pipeline.GateRules() {
		keys = append(keys, key{"gate." + rule, func(v value) error {
			off := slices.Contains(c.RulesOff, rule)
			err := toggle(&off, false)(v)
			if c.RulesOff = slices.DeleteFunc(slices.Clone(c.RulesOff), func(name string) bool { return name == rule }); off {
				c.RulesOff = append(c.RulesOff, rule)
			}
			return err
		}})
	}
	return keys
}

func (c *Config) setThreshold(v value) error {
	text, err := v.text()
	if err != nil {
		return err
	}
	t, err := pipeline.ParseThreshold(text)
	current := pipeline.DefaultThreshold
	if c.Threshold != nil {
		current = *c.Threshold
	}
	switch {
	case err != nil:
		return lang.Errorf("want a number from 0 to 1, such as 0.7 (lower asks for more confirmations)", "debe ser un número entre 0 y 1, como 0.7 (cuanto más bajo, más confirmaciones)")
	case v.project && t > current:
		return errLoosens
	}
	c.Threshold = &t
	return nil
}

func userOnly(set func(value) error) func(value) error {
	return func(v value) error {
		if v.project {
			return errLoosens
		}
		return set(v)
	}
}

// toggle sets *lax when the key has the value laxWhen.
func toggle(lax *bool, laxWhen bool) func(value) error {
	return func(v value) error {
		text, _ := v.text()
		on, err := ParseBool(text)
		switch {
		case err != nil:
			return err
		case v.project && on == laxWhen && !*lax:
			return errLoosens
		}
		*lax = on == laxWhen
		return nil
	}
}

func choice(to *string, lax, strict string) func(value) error {
	return func(v value) error {
		text, _ := v.text()
		switch text = strings.ToLower(text); {
		case text != lax && text != strict:
			return lang.Errorf("want %s or %s", "debe ser %s o %s", lax, strict)
		case v.project && text == lax && *to == strict:
			return errLoosens
		}
		*to = text
		return nil
	}
}

func list(to *[]string) func(value) error {
	return func(v value) error {
		items, err := v.list()
		*to = slices.Concat(*to, items)
		return err
	}
}

// names is a list whose items hold no spaces or commas, so that several on one
// line are refused instead of becoming one that never matches.
func names(to *[]string) func(value) error {
	return func(v value) error {
		items, _ := v.list()
		if slices.ContainsFunc(items, func(item string) bool { return strings.ContainsAny(item, " ,;") }) {
			return lang.Errorf("an item holds a space or a comma: write several as [one, two]", "un elemento lleva un espacio o una coma: si son varios, escríbelos como [uno, dos]")
		}
		return list(to)(v)
	}
}

func patterns(to *[]string) func(value) error {
	return func(v value) error {
		items, _ := v.list()
		for _, item := range items {
			if _, err := path.Match(item, ""); err != nil {
				return lang.Errorf("a pattern is malformed: write a tool's name, with * for any text", "hay un patrón mal formado: escribe el nombre de una herramienta, con * en lugar de cualquier texto")
			}
		}
		return names(to)(v)
	}
}

func file(to *string) func(value) error {
	return func(v value) error {
		text, err := v.text()
		if err == nil {
			*to, err = v.path(text)
		}
		return err
	}
}

func files(to *[]string) func(value) error {
	return func(v value) error {
		items, err := v.list()
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = v.path(items[i])
		}
		*to = slices.Concat(*to, items)
		return err
	}
}

// ParseBool reads a switch as people write it in a file or a variable.
func ParseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "1", "true", "yes", "on", "sí", "si":
		return true, nil
	case "0", "false", "no", "off":
		return false, nil
	}
	return false, lang.Errorf("want true or false (or 1 or 0)", "debe ser true o false (o bien 1 o 0)")
}
