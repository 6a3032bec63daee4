package config

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"time"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// A key is one setting.
type key struct {
	name string
	// read puts a value into c, without writing to any slice that c holds.
	read func(c *Config, v value) error
	get  func(c *Config) any
	// laxer reports whether c lets through what the floor would not. It is nil
	// if no value can.
	laxer func(c, floor *Config) bool
	// fixed says that no value is stricter than another: any change counts as laxer.
	fixed bool
	// personal says that it is none of a project's business.
	personal bool
	// undoneBy names the keys that could void this one as c has it. A floor that
	// binds this one binds them too.
	undoneBy func(c *Config) []string
}

func keyNamed(name string) *key {
	if i := slices.IndexFunc(keys(), func(k *key) bool { return k.name == name }); i >= 0 {
		return keys()[i]
	}
	return nil
}

var keys = sync.OnceValue(func() []*key {
	// What these lists name is not examined as a command, nor for its paths.
	unexamined := []string{"policy.read_only_tools", "policy.sql_tools"}
	all := []*key{
		{name: "version", read: readVersion},
		toggle("no_guard", true, func(c *Config) *bool { return &c.NoGuard }),
		{
			name: "threshold", read: readThreshold, get: func(c *Config) any { return c.threshold() },
			laxer: func(c, floor *Config) bool { return c.threshold() > floor.threshold() },
		},
		{name: "lang", read: readLang, get: func(c *Config) any { return c.Lang }, personal: true},
		fixed("state_dir", value.file, func(c *Config) *string { return &c.StateDir }),
		choice("taint", "once", "turn", func(c *Config) *string { return &c.Taint }),
		toggle("provenance", false, func(c *Config) *bool { return &c.NoProvenance }).with(func(k *key) { k.undoneBy = provenanceRules }),
		toggle("observe", true, func(c *Config) *bool { return &c.Observe }),
		choice("wrap", "external", "all", func(c *Config) *string { return &c.Wrap }),
		laxList("rules", files, func(c *Config) *[]string { return &c.Rules }).unless("allow"),
		laxList("allow", list, func(c *Config) *[]string { return &c.Allow }),
		fixed("audit.file", value.file, func(c *Config) *string { return &c.Audit.File }),
		fixed("audit.content", value.bool, func(c *Config) *bool { return &c.Audit.Content }),
		laxList("policy.read_only_tools", patterns, func(c *Config) *[]string { return &c.Policy.ReadOnlyTools }),
		strictList("policy.destructive_tools", patterns, func(c *Config) *[]string { return &c.Policy.DestructiveTools }),
		laxList("policy.read_only_commands", laxCommands, func(c *Config) *[]string { return &c.Policy.ReadOnlyCommands }),
		strictList("policy.destructive_commands", strictCommands, func(c *Config) *[]string { return &c.Policy.DestructiveCommands }).unless(unexamined...),
		laxList("policy.shell_tools", patterns, func(c *Config) *[]string { return &c.Policy.ShellTools }),
		laxList("policy.sql_tools", patterns, func(c *Config) *[]string { return &c.Policy.SQLTools }),
		laxList("policy.trusted_servers", names, func(c *Config) *[]string { return &c.Policy.TrustedServers }),
		laxList("policy.trusted_addresses", names, func(c *Config) *[]string { return &c.Policy.TrustedAddresses }),
		strictList("policy.protected_paths", protectedPaths, func(c *Config) *[]string { return &c.Policy.ProtectedPaths }).unless(unexamined...),
		fixed("gateway.url", value.text, func(c *Config) *string { return &c.Gateway.URL }).unless("gateway.score", "gateway.ca_file", "gateway.insecure"),
		toggle("gateway.score", false, func(c *Config) *bool { return &c.Gateway.NoScore }).with(personal),
		{
			name: "gateway.wait", read: readWait, get: func(c *Config) any { return c.Gateway.Wait.String() }, personal: true,
			laxer: func(c, floor *Config) bool { return c.Gateway.Wait < floor.Gateway.Wait },
		},
		fixed("gateway.token_file", value.file, func(c *Config) *string { return &c.Gateway.TokenFile }),
		fixed("gateway.ca_file", value.file, func(c *Config) *string { return &c.Gateway.CAFile }),
		fixed("gateway.insecure", value.bool, func(c *Config) *bool { return &c.Gateway.Insecure }),
		fixed("gateway.report", value.bool, func(c *Config) *bool { return &c.Gateway.Report }),
		// Sending less is the stricter, so a user can always withhold content.
		toggle("gateway.report_content", true, func(c *Config) *bool { return &c.Gateway.ReportContent }).with(personal),
		toggle("gateway.trust_false_alarms", true, func(c *Config) *bool { return &c.Gateway.TrustFalseAlarms }),
	}
	for _, rule := range pipeline.GateRules() {
		all = append(all, ruleKey(rule))
	}
	return all
})

func (k *key) with(change func(*key)) *key {
	change(k)
	return k
}

func personal(k *key) { k.personal = true }

// unless names the keys that could void k.
func (k *key) unless(others ...string) *key {
	k.undoneBy = func(*Config) []string { return others }
	return k
}

// toggle is a switch whose field is set when the key has the value laxWhen.
func toggle(name string, laxWhen bool, lax func(*Config) *bool) *key {
	return &key{
		name: name,
		read: func(c *Config, v value) error {
			on, err := v.bool()
			*lax(c) = on == laxWhen
			return err
		},
		get:   func(c *Config) any { return *lax(c) == laxWhen },
		laxer: func(c, floor *Config) bool { return *lax(c) && !*lax(floor) },
	}
}

func choice(name, lax, strict string, field func(*Config) *string) *key {
	return &key{
		name: name,
		read: func(c *Config, v value) error {
			text, _ := v.text()
			if *field(c) = strings.ToLower(text); *field(c) != lax && *field(c) != strict {
				return lang.Errorf("want %s or %s", "debe ser %s o %s", lax, strict)
			}
			return nil
		},
		get:   func(c *Config) any { return cmp.Or(*field(c), lax) },
		laxer: func(c, floor *Config) bool { return *field(c) != strict && *field(floor) == strict },
	}
}

func fixed[T comparable](name string, parse func(value) (T, error), field func(*Config) *T) *key {
	return &key{
		name: name, fixed: true, personal: true,
		read: func(c *Config, v value) (err error) {
			*field(c), err = parse(v)
			return err
		},
		get:   func(c *Config) any { return *field(c) },
		laxer: func(c, floor *Config) bool { return *field(c) != *field(floor) },
	}
}

// strictList is a list whose items make the guard stricter. Every layer adds to it.
func strictList(name string, parse func(value) ([]string, error), field func(*Config) *[]string) *key {
	return &key{
		name: name,
		read: func(c *Config, v value) error {
			items, err := parse(v)
			*field(c) = slices.Concat(*field(c), items)
			return err
		},
		get: func(c *Config) any { return append([]string{}, *field(c)...) },
	}
}

// laxList is a list whose items may make it laxer, so a floor closes it.
func laxList(name string, parse func(value) ([]string, error), field func(*Config) *[]string) *key {
	k := strictList(name, parse, field)
	k.personal, k.laxer = true, func(c, floor *Config) bool { return len(*field(c)) > len(*field(floor)) }
	return k
}

// ruleKey is the switch of one of the gate's rules.
func ruleKey(rule string) *key {
	off := func(c *Config) bool { return slices.Contains(c.RulesOff, rule) }
	return &key{
		name: "gate." + rule,
		read: func(c *Config, v value) error {
			on, err := v.bool()
			if c.RulesOff = slices.DeleteFunc(slices.Clone(c.RulesOff), func(name string) bool { return name == rule }); !on {
				c.RulesOff = append(c.RulesOff, rule)
			}
			return err
		},
		get:   func(c *Config) any { return !off(c) },
		laxer: func(c, floor *Config) bool { return off(c) && !off(floor) },
		undoneBy: func(c *Config) []string {
			if off(c) || !slices.Contains(pipeline.ProvenanceRules(), rule) {
				return nil
			}
			return []string{"provenance"}
		},
	}
}

func provenanceRules(c *Config) (names []string) {
	for _, rule := range pipeline.ProvenanceRules() {
		if !c.NoProvenance {
			names = append(names, "gate."+rule)
		}
	}
	return names
}

func readVersion(_ *Config, v value) error {
	if text, err := v.text(); err != nil || text != "1" {
		return lang.Errorf("this centinela-pipe reads version 1", "este centinela-pipe solo lee la versión 1")
	}
	return nil
}

func (c *Config) threshold() float64 {
	if c.Threshold == nil {
		return pipeline.DefaultThreshold
	}
	return *c.Threshold
}

func readThreshold(c *Config, v value) error {
	text, err := v.text()
	if err != nil {
		return err
	}
	t, err := pipeline.ParseThreshold(text)
	if err != nil {
		return lang.Errorf("want a number from 0 to 1, such as 0.7 (lower asks for more confirmations)", "debe ser un número entre 0 y 1, como 0.7 (cuanto más bajo, más confirmaciones)")
	}
	c.Threshold = &t
	return nil
}

func readLang(c *Config, v value) error {
	text, err := v.text()
	if err != nil {
		return err
	}
	l, err := lang.Parse(text)
	c.Lang = string(l)
	return err
}

func readWait(c *Config, v value) (err error) {
	text, _ := v.text()
	c.Gateway.Wait, err = time.ParseDuration(strings.NewReplacer(",", ".", " ", "").Replace(text))
	if err != nil || c.Gateway.Wait < 0 {
		return lang.Errorf("want a time with its unit, such as 2s or 500ms", "debe ser una duración con su unidad, como 2s o 500ms")
	}
	return nil
}
