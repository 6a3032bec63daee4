package policy

import (
	"path"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// scriptFiles finds the paths of a script's commands. Where it cannot tell what
// one does, it looks for the guard's names in all that could reach it.
func (j *judgement) scriptFiles(script *shell.Script) {
	for _, source := range script.Unread {
		j.Guarded = j.Guarded || j.namesGuard(source, true)
	}
	commands := script.Commands
	// reach[i] is the most that a command is let do with the text of commands[i].
	const reads, changes = 1, 2
	reach, variables := make([]int, len(commands)), 0
	written := map[string]int{}
	from := [3][]int{reads: make([]int, len(commands)+1), changes: make([]int, len(commands)+1)}
	doubt := func(i, level int) {
		from[level][commands[i].From]++
		from[level][i+1]--
	}
	for i := range commands {
		c := &commands[i]
		j.outside = j.outside || c.Remote || slices.ContainsFunc(c.Dirs, func(dir shell.Word) bool { return dir.Text == "~" })
		j.Guarded = j.Guarded || j.freesAgent(c)
		note := func(word string, access shell.Access) {
			if !j.touch(word, access, c) {
				level := reads
				if access >= shell.Writes {
					level = changes
				}
				doubt(i, level)
				variables = max(variables, level)
			}
		}
		for word, access := range c.Paths() {
			note(word, access)
			if at, ok := written[path.Base(word)]; ok && c.Runs() {
				doubt(at, changes) // a script that was written to be run
			}
		}
		if at, ok := written[c.Program]; ok {
			doubt(at, changes)
		}
		for _, r := range c.Redirects {
			if !r.Writes {
				note(r.Text, shell.Reads)
				continue
			}
			note(r.Text, shell.Writes)
			written[path.Base(r.Text)] = i
		}
		if c.Program == "kill" && j.work < maxWork {
			// It is given numbers, which the commands before it looked up by name.
			for _, finder := range commands[c.From:i] {
				j.work += 16 * (1 + len(finder.Args))
				j.Guarded = j.Guarded || slices.ContainsFunc(finder.Args, func(w shell.Word) bool { return strings.Contains(w.Text, "centinela") })
			}
		}
		if c.Runs() || c.Computed {
			doubt(i, changes)
			variables = changes
		}
		// What xargs is given comes from the folders that were searched before it.
		if slices.Contains(c.Via, "xargs") && c.From < i && j.work < maxWork {
			access := shell.Reads
			for _, a := range c.Paths() {
				if a >= shell.Writes {
					access = shell.Writes
				}
			}
			j.work += 16 * len(commands[c.From].Args)
			for _, word := range commands[c.From].Found() {
				note(word, access)
			}
		}
	}
	var open [3]int
	for i := range commands {
		c := &commands[i]
		for _, level := range []int{reads, changes} {
			if open[level] += from[level][i]; open[level] > 0 {
				reach[i] = level
			}
		}
		if len(c.Env) > 0 && c.Program == "" || c.Program == "read" || c.Program == "set" {
			// A variable may carry its value to any command, so look at what fed it too.
			for at := i; variables > 0 && at >= c.From && j.work < maxWork; at-- {
				reach[at] = max(reach[at], variables)
				j.work++
			}
		}
	}
	for i, level := range reach {
		if c := &commands[i]; level > 0 && !j.Guarded {
			words := slices.Concat([]string{c.Input}, c.Env)
			for w := range c.Words() {
				words = append(words, w.Text)
			}
			if c.Computed {
				words = append(words, c.Path)
			}
			j.Guarded = j.namesGuard(strings.Join(words, " "), level == changes)
		}
	}
}
