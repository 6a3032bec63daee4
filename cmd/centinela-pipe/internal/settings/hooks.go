package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A Hook is an entry of a settings file that runs the guard. All hosts use
//
//	{"hooks": {EVENT: [{"matcher": …, "hooks": [{"type": "command", "command": …}]}]}}
type Hook struct {
	Event string
	Line  int
	// Command is the entry as a line for a shell.
	Command string
	// Words is the same as a program and its arguments, or nil if it needs a shell.
	Words []string
	// Direct says that the host starts Words with no shell.
	Direct bool
	// Group and Index are its place among the event's hooks, from 0.
	Group, Index int
	Matcher      string
	// Limit names the member that keeps the hook from guarding every call, if any.
	Limit string
	// Outdated is true of a plugin that is not as this release writes it.
	Outdated bool

	call                 call
	groups, group, entry *hujson.Value
}

// Setting returns the string, number or boolean in a member of the entry, or "".
func (h Hook) Setting(name string) string { return textOf(member(h.entry, name)) }

// Hooks implements [Registry].
func (f *File) Hooks(c Command) (all []Hook) {
	events := member(f.doc.root, "hooks")
	for _, event := range children(events) {
		if !is(event.value, '[') || event.value != member(events, event.name) {
			continue
		}
		for i, group := range children(event.value) {
			for j, entry := range children(member(group.value, "hooks")) {
				line := commandLine(entry.value)
				if found, ok := c.findCall(line); ok {
					all = append(all, Hook{
						Event: event.name, Line: f.doc.line(entry.value), Command: line, Words: found.words,
						Direct: found.words != nil && is(member(entry.value, "args"), '['), Group: i, Index: j,
						Matcher: textOf(member(group.value, "matcher")), Limit: limit(group.value, entry.value),
						call: found, groups: event.value, group: group.value, entry: entry.value,
					})
				}
			}
		}
	}
	return all
}

// commandLine reads an entry's command, which with "args" is a bare program.
func commandLine(entry *hujson.Value) string {
	line := textOf(member(entry, "command"))
	if args := member(entry, "args"); is(args, '[') {
		line = shellQuote(line)
		for _, arg := range children(args) {
			line += " " + shellQuote(textOf(arg.value))
		}
	}
	return line
}

func limit(group, entry *hujson.Value) string {
	if !slices.Contains([]string{"", "*", ".*"}, textOf(member(group, "matcher"))) {
		return "matcher"
	}
	for _, name := range []string{"if", "async", "once"} {
		if value := textOf(member(entry, name)); value != "" && value != "false" {
			return name
		}
	}
	return ""
}

// Install implements [Registry]. An entry that is there already keeps what the
// user made of it, and only has its program brought up to date.
func (f *File) Install(c Command, events []string, timeout int) error {
	for _, event := range events {
		if err := f.install(c, event, timeout); err != nil {
			return lang.Errorf("%s: %w", "%s: %w", f.Path, err)
		}
	}
	return nil
}

func (f *File) install(c Command, event string, timeout int) error {
	present := false
	for i, hooks := 0, f.Hooks(c); i < len(hooks); i++ {
		if hooks[i].Event != event {
			continue
		}
		if err := f.update(hooks[i], c); err != nil {
			return err
		}
		present, hooks = true, f.Hooks(c)
	}
	if present {
		return nil
	}
	if err := f.ensure(f.doc.root, "hooks", "{}"); err != nil {
		return err
	}
	if err := f.ensure(member(f.doc.root, "hooks"), event, "[]"); err != nil {
		return err
	}
	group := fmt.Sprintf(`{"hooks":[{"type":"command","command":%s,"timeout":%d}]}`, quote(c.String()), timeout)
	return f.doc.add(member(member(f.doc.root, "hooks"), event), "", group)
}

// ensure gives an object a member of the same kind as empty.
func (f *File) ensure(object *hujson.Value, name, empty string) error {
	switch v := member(object, name); {
	case v == nil:
		return f.doc.add(object, name, empty)
	case is(v, 'n'):
		return f.doc.replace(v, empty)
	case !is(v, hujson.Kind(empty[0])):
		return lang.Errorf("line %d: %q must be in %c %c; correct it and try again", "línea %d: %q debe ir entre %c %c; corrígelo y vuelve a intentarlo", f.doc.line(v), name, empty[0], empty[1])
	}
	return nil
}

func (f *File) update(h Hook, c Command) error {
	// A program that is found through a variable or the PATH was put so on purpose.
	program := h.Command[h.call.start:h.call.end]
	if strings.ContainsAny(program, `/\`) && (h.Words != nil || !strings.ContainsAny(program, "$~")) {
		program = c.program()
	}
	rest := h.Command[h.call.end:]
	if c.Flags != nil {
		rest = strings.TrimPrefix(c.String(), c.program())
	}
	line := h.Command[:h.call.start] + program + rest
	if !h.call.alone || line == h.Command {
		return nil
	}
	command, args := member(h.entry, "command"), member(h.entry, "args")
	if !is(args, '[') {
		return f.doc.replace(command, quote(line))
	}
	updated, _ := c.findCall(line)
	if len(updated.words) == 0 {
		return nil
	}
	for i, word := range updated.words {
		updated.words[i] = quote(word)
	}
	edits := map[*hujson.Value]string{command: updated.words[0], args: "[" + strings.Join(updated.words[1:], ", ") + "]"}
	// The later one goes first, so that the offsets of the other still hold.
	first, second := command, args
	if first.StartOffset < second.StartOffset {
		first, second = second, first
	}
	return errors.Join(f.doc.replace(first, edits[first]), f.doc.replace(second, edits[second]))
}

// Uninstall implements [Registry], and removes whatever it leaves empty.
func (f *File) Uninstall(c Command) (left []Hook, err error) {
	for {
		left = f.Hooks(c)
		at := slices.IndexFunc(left, func(h Hook) bool { return h.call.alone })
		if at < 0 {
			return left, nil
		}
		h := left[at]
		events, entries := member(f.doc.root, "hooks"), member(h.group, "hooks")
		container, v := entries, h.entry
		// Climb for as long as what is being removed is all that there is. A
		// repeated member stays, or the one that it hides would come into force.
		if holdsOne(entries) && !commented(h.group) {
			container, v = h.groups, h.group
			if holdsOne(h.groups) && !repeated(events, h.Event) {
				container, v = events, h.groups
				if holdsOne(events) && !repeated(f.doc.root, "hooks") {
					container, v = f.doc.root, events
				}
			}
		}
		if err := f.doc.remove(container, v); err != nil {
			return nil, lang.Errorf("%s: %w", "%s: %w", f.Path, err)
		}
	}
}
