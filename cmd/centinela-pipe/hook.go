package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/hook"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/host"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:      "hook",
		summary:   "Answer one hook event of an agent.",
		summaryES: "Responde a un evento de hook de un agente.",
		examples: `
# The host runs this itself, once "centinela-pipe install claude" has registered it.
#es Lo ejecuta el propio agente, una vez registrado con "centinela-pipe install claude".
centinela-pipe hook claude < event.json

# In a repository that you do not trust, wrap its own files too.
#es En un repositorio que no es de confianza, pon también sus archivos entre marcadores.
centinela-pipe hook claude --wrap all < event.json`,
		grammar:          func() any { return new(hookCommand) },
		vars:             hostNames,
		shortcut:         plainHook,
		neverUsageStatus: true,
	})
}

// plainHook is the command as install registers it: a host, and no flags.
func plainHook(args []string) runner {
	if len(args) != 1 || host.Named(args[0]) == nil {
		return nil
	}
	c := &hookCommand{hostArgument: hostArgument{args[0]}, Deadline: hookDeadline}
	c.Engine = "words"
	return c
}

const (
	// hookDeadline is how long a hook works on an event, and hookGrace how long
	// it then tries to record that it failed.
	hookDeadline, hookGrace = 7 * time.Second, time.Second
	// hookHeapLimit is the heap, beyond an event and its text, from which a hook
	// collects garbage. An ordinary event is answered before that could pay.
	hookHeapLimit = 48 << 20
)

var hostNames = kong.Vars{"hosts": strings.Join(host.Names(), ", ")}

// hostArgument names an agent's program.
type hostArgument struct {
	Host string `arg:"" enum:"${hosts}" help:"One of: ${hosts}." es:"Uno de estos: ${hosts}."`
}

type hookCommand struct {
	hostArgument `embed:""`

	Wrap     string        `enum:",external,all" default:"" placeholder:"external|all" help:"Leave clean reads of the project's own files unwrapped (the default), or wrap all." es:"Deja sin marcadores las lecturas limpias de archivos del proyecto (por defecto), o los pone en todas."`
	Deadline time.Duration `default:"7s" help:"After this long, a call asks and a result taints. Keep it well under the host's timeout." es:"Pasado este tiempo, una llamada pregunta y un resultado pone el turno en alerta. Debe ser bastante menor que el timeout del agente."`

	sessionFlags `embed:""`
}

// A hookRun is the work on one event. What it has learnt of the settings is
// there for whoever must answer in its place.
type hookRun struct {
	*app
	command *hookCommand
	options atomic.Pointer[pipeline.Options]
}

// Run succeeds whenever it can print a reply: hosts read none after a failure.
func (c *hookCommand) Run(a *app) error {
	// No recover catches a fatal error of the runtime, whose usual status, 2,
	// hosts take as an order to block.
	debug.SetTraceback("crash")
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(hookHeapLimit)

	deadline := time.Now().Add(c.Deadline)
	late := lang.Errorf("it ran out of time (%v)", "se le ha agotado el tiempo (%v)", c.Deadline)
	event := host.Named(c.Host).Read(readUntil(a.stdin, deadline, late))
	run := &hookRun{app: a, command: c}
	run.options.Store(new(c.bareOptions()))
	// The work changes its event, and may go on doing so after the deadline.
	copied := *event
	reply, err := run.within(max(time.Until(deadline), min(c.Deadline, hookGrace)), late, func(r *host.Reply) { run.answer(&copied, r) })
	if err != nil {
		reply = run.fail(event, err)
	}
	_, err = a.stdout.Write(event.Encode(reply))
	return err
}

// readUntil returns a reader of r that fails with late from the deadline on.
// At its end, the heap is given room for what was read.
func readUntil(r io.Reader, deadline time.Time, late error) io.Reader {
	out, in := io.Pipe()
	go func() {
		defer time.AfterFunc(time.Until(deadline), func() { in.CloseWithError(late) }).Stop()
		size, err := io.Copy(in, r)
		debug.SetMemoryLimit(hookHeapLimit + 2*size)
		in.CloseWithError(err)
	}()
	return out
}

// within returns the reply that work makes, unless it panics or takes too long.
func (run *hookRun) within(limit time.Duration, late error, work func(*host.Reply)) (*host.Reply, error) {
	reply, done := new(host.Reply), make(chan error, 1)
	go func() {
		defer func() {
			if p := recover(); p != nil {
				fmt.Fprintf(run.stderr, "%s: internal error, please report it: %v\n%s", programName, p, debug.Stack())
				// The panic's own text could quote a result.
				done <- lang.Errorf("internal error, please report it", "error interno; por favor, notifícalo")
			}
		}()
		work(reply)
		done <- nil
	}()
	select {
	case err := <-done:
		return reply, err
	case <-time.After(limit):
		return nil, late
	}
}

// fail answers an event whose handling broke down, with a session if one can be
// had in time.
func (run *hookRun) fail(event *host.Event, cause error) *host.Reply {
	options := *run.options.Load()
	options.Remote, options.OnEvent = nil, nil
	guard := hook.Guard{Lang: lang.Lang(options.Lang)}
	reply, err := run.within(hookGrace, cause, func(r *host.Reply) {
		session, _ := pipeline.New(inConversation(options, event))
		(&hook.Guard{Session: session, Lang: guard.Lang}).Fail(event, r, cause)
	})
	if err != nil {
		reply = new(host.Reply)
		if guard.Fail(event, reply, cause); hook.Unscanned(event) {
			hook.Owe(options.StateDir, event)
		}
	}
	return reply
}

func (run *hookRun) answer(event *host.Event, reply *host.Reply) {
	scans := hook.Scans(event)
	options, wrap := run.settings(event, scans, reply)
	if !options.Disabled {
		if event.Kind == host.Call && !strings.HasPrefix(event.Conversation, host.CanaryPrefix) {
			hook.Arrived(options.StateDir, host.Named(run.command.Host))
		}
		options = inConversation(options, event)
		done := hook.Recall(options.StateDir, event)
		defer done(reply)
		if name := options.Name; !scans && hook.Scans(event) {
			options, wrap = run.settings(event, true, reply)
			options.Name = name
		}
	}
	guard := hook.Guard{Lang: lang.Lang(options.Lang), WrapAll: wrap == "all"}

	var late struct {
		sync.Mutex
		events []pipeline.Event
	}
	options.OnEvent = func(e pipeline.Event) {
		late.Lock()
		defer late.Unlock()
		late.events = append(late.events, e)
	}
	session, err := startSession(run.app, options)
	if err != nil {
		guard.Fail(event, reply, err)
		return
	}
	guard.Session = session
	if event.Kind <= host.Call && hook.Collect(options.StateDir, event) {
		guard.TaintUnscanned(reply, "")
	}
	guard.Handle(event, reply)

	if err := session.Close(); err != nil {
		reply.Tell(programName + ": " + guard.Lang.Error(err))
	}
	late.Lock()
	defer late.Unlock()
	for _, e := range late.events {
		hook.Notice(reply, e)
	}
}

// settings returns usable options even if some are wrong: a mistake in one
// setting must not leave the agent unguarded.
func (run *hookRun) settings(event *host.Event, scans bool, reply *host.Reply) (o pipeline.Options, wrap string) {
	c := run.command
	c.Dir, c.GateOnly, c.VouchTools, c.ShortLived = event.Call.Dir, !scans, true, true
	c.Agent, c.Conversation, c.WrapFlag = c.Host, cmp.Or(event.Conversation, c.Host), c.Wrap
	o, cfg, err := c.options(run.app)
	if err != nil && !o.Disabled {
		reply.Tell(run.say("centinela-pipe: guarding without some settings until this is corrected: %s",
			"centinela-pipe: la protección sigue activa, pero sin algunos ajustes hasta que se corrija esto: %s", err))
	}
	// Hosts hide standard error.
	if event.Kind == host.Start {
		for _, warning := range cfg.ManagedWarnings() {
			reply.Tell(programName + ": " + run.lang().Error(warning))
		}
	}
	o.Policy.SettingsPaths = append(o.Policy.SettingsPaths, host.UserFiles()...)
	run.options.Store(new(o))
	return o, cfg.Wrap
}

// bareOptions are the settings that take no file to learn.
func (c *hookCommand) bareOptions() pipeline.Options {
	usual, _ := pipeline.DefaultStateDir()
	return pipeline.Options{
		Name:     cmp.Or(c.Session, os.Getenv("CENTINELA_SESSION")),
		StateDir: cmp.Or(c.StateDir, os.Getenv("CENTINELA_STATE_DIR"), usual),
		Lang:     string(lang.Choose("", func() string { return "" })),
	}
}

// inConversation names the event's session, unless the user has.
func inConversation(o pipeline.Options, event *host.Event) pipeline.Options {
	switch {
	case strings.HasPrefix(event.Conversation, host.CanaryPrefix):
		o.Name, o.Audit = event.Conversation, nil
	case o.Name == "":
		o.Name = agent.HookSession(o.StateDir, agent.Visit{Conversation: event.Conversation, Parent: event.Parent, ServerArgs: event.ServerArgs()})
	}
	return o
}
