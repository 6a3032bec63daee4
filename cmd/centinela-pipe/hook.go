package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/agent"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/hook"
	"centinela.example/centinela-pipe/pipeline"
)

func init() {
	register(command{
		name:    "hook",
		summary: "Answer one hook event of Claude Code, Gemini CLI or Codex CLI.",
		examples: `
# The host runs this itself, once "centinela-pipe install claude" has registered it.
centinela-pipe hook claude < event.json

# In a repository that you do not trust, wrap its own files too.
centinela-pipe hook claude --wrap all < event.json`,
		grammar:          func() any { return new(hookCommand) },
		shortcut:         plainHook,
		neverUsageStatus: true,
	})
}

// plainHook is the command as install registers it: a host, and no flags.
func plainHook(args []string) runner {
	if len(args) != 1 || hook.Named(args[0]) == nil {
		return nil
	}
	c := &hookCommand{hostArgument: hostArgument{args[0]}}
	c.Engine = "words"
	return c
}

// hookHeapLimit is the heap from which a hook starts to collect garbage.
const hookHeapLimit = 256 << 20

// hostArgument names an agent's program.
type hostArgument struct {
	Host string `arg:"" enum:"claude,gemini,codex" help:"claude, gemini or codex."`
}

type hookCommand struct {
	hostArgument `embed:""`

	Wrap string `enum:",external,all" default:"" placeholder:"external|all" help:"Leave clean reads of the project's own files unwrapped (the default), or wrap all."`

	sessionFlags `embed:""`
}

// Run succeeds whenever it can print a reply: hosts read none after a failure.
func (c *hookCommand) Run(a *app) error {
	// No recover catches a fatal error of the runtime, whose usual status, 2,
	// hosts take as an order to block.
	debug.SetTraceback("crash")
	// An ordinary event is answered before a collection could pay for itself.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(hookHeapLimit)

	event := hook.Named(c.Host).Read(a.stdin)
	var reply hook.Reply
	c.answer(a, event, &reply)
	_, err := a.stdout.Write(reply.Encode(event))
	return err
}

func (c *hookCommand) answer(a *app, event *hook.Event, reply *hook.Reply) {
	guard := hook.Guard{
		Project:    os.Getenv("CLAUDE_PROJECT_DIR"),
		Unattended: strings.HasPrefix(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "sdk"),
	}
	defer func() {
		if p := recover(); p != nil {
			fmt.Fprintf(a.stderr, "%s: internal error, please report it: %v\n%s", programName, p, debug.Stack())
			// The panic's own text could quote a result.
			guard.Fail(event, reply, errors.New("internal error, please report it"))
		}
	}()

	options, wrap, settingsErr := c.settings(a, event)
	guard.Lang, guard.WrapAll = options.Lang, wrap == "all"
	if settingsErr != nil {
		guard.FellBack(reply, settingsErr)
	}
	var late struct {
		sync.Mutex
		events []pipeline.Event
	}
	options.OnEvent = func(e pipeline.Event) {
		late.Lock()
		defer late.Unlock()
		late.events = append(late.events, e)
	}
	session, err := startSession(a, options)
	if err != nil {
		guard.Fail(event, reply, err)
		return
	}
	guard.Session = session
	guard.Handle(event, reply)

	if err := session.Close(); err != nil {
		reply.Tell(programName + ": " + err.Error())
	}
	late.Lock()
	defer late.Unlock()
	for _, e := range late.events {
		reply.Notice(e)
	}
}

// settings returns usable options even with an error: a mistake in one setting
// must not leave the agent unguarded.
func (c *hookCommand) settings(a *app, event *hook.Event) (o pipeline.Options, wrap string, err error) {
	c.Dir, c.GateOnly = event.Dir, event.Kind == hook.Call || event.Kind == hook.Start || event.Kind == hook.Other
	c.VouchTools, c.ShortLived = true, true
	o, cfg, err := c.options(a)
	if err != nil {
		var stateErr error
		if o, cfg, stateErr = c.stateFlags.options(a); stateErr != nil {
			usual, _ := pipeline.DefaultStateDir()
			o, cfg = pipeline.Options{
				Name:     cmp.Or(c.Session, os.Getenv("CENTINELA_SESSION")),
				StateDir: cmp.Or(c.StateDir, os.Getenv("CENTINELA_STATE_DIR"), usual),
				Lang:     localeLang(),
			}, nil
		}
	}
	if wrap = c.Wrap; cfg != nil && wrap == "" {
		wrap = cfg.Wrap
	}
	switch {
	case strings.HasPrefix(event.Conversation, hook.CanaryPrefix):
		o.Name, o.Audit = event.Conversation, nil
	case o.Name == "" && !o.Disabled:
		o.Name = agent.HookSession(o.StateDir, agent.Visit{Conversation: event.Conversation})
	}
	return o, wrap, err
}
