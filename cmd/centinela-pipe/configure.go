package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
)

// configure reads the files, and puts the variables and flags over them. With an
// error, which is a usage error, it returns all that was sound.
func (f *stateFlags) configure(a *app) (cfg *config.Config, err error) {
	if path := cmp.Or(f.Config, os.Getenv("CENTINELA_CONFIG")); f.NoProject {
		cfg, err = config.LoadUser(path)
	} else {
		cfg, err = config.Load(path, f.Dir)
	}
	if err != nil {
		err = usagef("%w", err)
	} else {
		a.langWith(func() string { return cfg.Lang })
	}
	if strings.TrimSpace(os.Getenv(scoringTokenVariable)) != "" {
		cfg.StandIn("gateway.token_file", config.Origin{Layer: config.Variable, Where: scoringTokenVariable})
	}
	return cfg, cmp.Or(err, a.language.check(),
		fromFlag(cfg, "lang", "--lang", a.language.flag),
		fromVariable(cfg, "state_dir", "CENTINELA_STATE_DIR"),
		fromFlag(cfg, "state_dir", "--state-dir", f.StateDir),
		fromFlag(cfg, "audit.file", "--audit", f.Audit),
		fromFlag(cfg, "audit.content", "--audit-content", ifGiven(f.AuditContent)),
	)
}

func (f *sessionFlags) configure(a *app) (*config.Config, error) {
	cfg, err := f.stateFlags.configure(a)
	switchErr := fromVariable(cfg, "no_guard", "THEUS_NO_GUARD")
	if switchErr != nil {
		switchErr = usage("THEUS_NO_GUARD is %q: want 1 to turn the guard off, or 0", "THEUS_NO_GUARD no admite %q: pon 1 para desactivar la protección, o 0", os.Getenv("THEUS_NO_GUARD"))
	}
	thresholdErr := fromVariable(cfg, "threshold", "THEUS_GUARD_THRESHOLD")
	if f.Threshold != "" {
		thresholdErr = fromFlag(cfg, "threshold", "--threshold", f.Threshold)
	}
	return cfg, cmp.Or(switchErr, err, thresholdErr,
		fromFlag(cfg, "taint", "--taint", f.Taint),
		provenanceFrom(cfg, f.Provenance),
		fromFlag(cfg, "observe", "--observe", ifGiven(f.Observe)),
		fromFlag(cfg, "wrap", "--wrap", f.WrapFlag),
		fromFlag(cfg, "rules", "--rules", f.Rules...),
		f.override(cfg),
	)
}

func provenanceFrom(cfg *config.Config, flag *bool) error {
	switch {
	case flag == nil:
		return nil
	case *flag:
		return fromFlag(cfg, "provenance", "--provenance", "true")
	}
	return fromFlag(cfg, "provenance", "--no-provenance", "false")
}

func fromFlag(cfg *config.Config, key, flag string, values ...string) error {
	return override(cfg, key, config.Origin{Layer: config.Flag, Where: flag}, values...)
}

func fromVariable(cfg *config.Config, key, variable string) error {
	return override(cfg, key, config.Origin{Layer: config.Variable, Where: variable}, strings.TrimSpace(os.Getenv(variable)))
}

func override(cfg *config.Config, key string, from config.Origin, values ...string) error {
	if err := cfg.Override(key, from, values...); err != nil {
		return usage("%s is %q: %w", "%s no admite %q: %w", from.Where, values[0], err)
	}
	return nil
}

// ifGiven is the value of a flag that can only switch something on.
func ifGiven(flag bool) string {
	if flag {
		return "true"
	}
	return ""
}

func (a *app) warn(warnings []error) {
	for _, warning := range warnings {
		fmt.Fprintf(a.stderr, "%s: %s\n", programName, a.lang().Error(warning))
	}
}
