package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/auditlog"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

// openTrail gives o an audit trail, if the settings send one anywhere.
func (f *stateFlags) openTrail(a *app, o *pipeline.Options, cfg *config.Config) (err error) {
	var sinks []auditlog.Sink
	if path := cfg.Audit.File; path != "" {
		if log, openErr := auditlog.Open(path); openErr != nil {
			err = usage("cannot open the audit log: %w", "no se puede abrir el registro de auditoría: %w", openErr)
		} else {
			sinks = append(sinks, auditlog.Sink{Writer: log, Content: cfg.Audit.Content})
		}
	}
	if box := openOutbox(a, o, cfg); box != nil && box.Report {
		sinks = append(sinks, auditlog.Sink{Writer: box, Content: cfg.Gateway.ReportContent})
	}
	if len(sinks) == 0 {
		return err
	}
	trail := &auditlog.Trail{Sinks: sinks, Who: func() (who auditlog.Who) {
		if !f.NoProject {
			who = auditlog.Here()
			who.Project = pipeline.ProjectOf(f.Dir)
		}
		if who.Agent = cmp.Or(f.Agent, os.Getenv("CENTINELA_AGENT")); who.Agent == "" && !f.NoProject {
			who.Agent = agent.Name()
		}
		return who
	}}
	if off := switchedOff(cfg); off != nil && f.guards {
		trail.Off = off
		if off.Session = o.Name; f.Conversation != "" && o.StateDir != "" {
			off.Conversation, off.Stamps = f.Conversation, filepath.Join(o.StateDir, "guard-off")
		}
	}
	o.Audit, o.AuditContent = trail, slices.ContainsFunc(sinks, func(s auditlog.Sink) bool { return s.Content })
	return err
}

// beginTrail records that the guard is off, or that the user wanted it so.
func (a *app) beginTrail(o pipeline.Options) {
	if trail, ok := o.Audit.(*auditlog.Trail); ok {
		if err := trail.Begin(o.Name); err != nil {
			a.warn([]error{lang.Errorf("cannot record that the guard was switched off: %w", "no se puede anotar que se ha desactivado la protección: %w", err)})
		}
	}
}

// auditUninstall records that an agent has lost its hooks.
func (a *app) auditUninstall(host string) {
	o, _, _ := (&stateFlags{Agent: host}).options(a) // faulty settings must not stand in the way
	if trail, ok := o.Audit.(*auditlog.Trail); ok {
		trail.Off = &auditlog.Off{By: "uninstall"}
	}
	a.beginTrail(o)
}

// switchedOff returns what has switched the guard off or tried to, or nil.
func switchedOff(cfg *config.Config) *auditlog.Off {
	origins := cfg.Origins("no_guard")
	if !cfg.NoGuard {
		origins = slices.DeleteFunc(cfg.Refused("no_guard"), func(o config.Origin) bool { return o.Layer == config.Project || o.Layer == config.Managed })
	}
	if len(origins) == 0 {
		return nil
	}
	off := &auditlog.Off{By: "no_guard", Refused: !cfg.NoGuard}
	if last := origins[len(origins)-1]; last.Layer == config.Variable {
		off.By = last.Where
	}
	return off
}
