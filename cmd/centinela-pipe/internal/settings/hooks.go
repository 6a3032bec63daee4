package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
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
	// Limit names the member that keeps the hook from guarding every call, if any.
	Limit string

	call                 call
	groups, group, entry *hujson.Value
}

// Hooks returns the entries that run the guard for c.Host, wherever its program is.
func (f *File) Hooks(c Command) (all []Hook) {
	events := member(f.doc.root, "hooks")
	for _, event := range children(events) {
		if !is(event.value, '[') || event.value != member(events, event.name) {
			continue
		}
		for _, group := range children(event.value) {
			for _, entry := range children(member(group.value, "hooks")) {
				line := commandLine(entry.value)
				if found, ok := c.findCall(line); ok {
					all = append(all, Hook{
						Event: event.name, Line: f.doc.line(entry.value), Command: line, Words: found.words,
						Limit: limit(group.value, entry.value),
						call:  found, groups: event.value, group: group.value, entry: entry.value,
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

// Setting returns the string, number or boolean at a path of member names, or "".
func (f *File) Setting(path ...string) string {
	v := f.doc.root
	for _, name := range path {
		v = member(v, name)
	}
	return textOf(v)
}

// Install makes each event run c, with a timeout in the host's own unit. An
// entry that is there already keeps what the user made of it, and only has its
// program brought up to date.
func (f *File) Install(c Command, events []string, timeout int) error {
	for _, event := range events {
		if err := f.install(c, event, timeout); err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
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
		return fmt.Errorf("line %d: %q must be in %c %c; correct it and try again", f.doc.line(v), name, empty[0], empty[1])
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

// Uninstall removes the guard's hooks for c.Host, and whatever that leaves
// empty. It returns those that it left because they run something else too.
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
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
}
