package shell

import (
	"iter"
	"path"
	"slices"
	"strings"
)

// An Access is what a command may do to a path. From Writes on, it changes it.
type Access uint8

// The kinds of access.
const (
	Reads      Access = iota
	Skims             // reads all below it, but for what Git ignores
	Searches          // reads all below it
	Writes            // creates, changes or removes it
	MayReplace        // the program is unknown, and may do anything below it
	Replaces          // writes or removes all below it
)

// Runs reports whether the command's arguments or input may be code, of which
// the script says nothing more.
func (c *Command) Runs() bool { return c.role() == "code" && !c.ReadOnly }

// Unknown reports whether nothing is known of what the command does with its arguments.
func (c *Command) Unknown() bool { return c.role() == "" }

func (c *Command) role() string {
	switch {
	case c.Program == "":
		return "none"
	case c.program != nil && c.program.fields["files"] != "":
		return c.program.fields["files"]
	case c.ReadOnly:
		return "reads"
	case strings.HasPrefix(c.Program, "python"):
		return "code"
	}
	return ""
}

// Words yields the arguments that are not a message for people, such as a commit's.
func (c *Command) Words() iter.Seq[Word] {
	return func(yield func(Word) bool) {
		role := c.role()
		for i, w := range c.Args {
			name, _, attached := strings.Cut(w.Text, "=")
			if !attached || !strings.HasPrefix(name, "--") {
				name = c.Args[max(i-1, 0)].Text
			}
			message := (role == "" || role == "reads") && (among(name, "-m -am -sm --message --body --title --notes --description") || among(c.Program, "gh glab") && among(name, "-b -t"))
			message = message && (role == "reads" || strings.ContainsAny(w.Text, " \n"))
			if !message && !yield(w) {
				return
			}
		}
	}
}

// Paths yields the words that may name files, and what may be done to each.
// They start at each of Dirs.
func (c *Command) Paths() iter.Seq2[string, Access] {
	return func(yield func(string, Access) bool) {
		role := c.role()
		if role == "none" {
			return
		}
		var options, operands []string
		own := *c
		if c.program != nil {
			own.Args = c.own
		}
		for w := range own.Words() {
			name, value, valued := strings.Cut(w.Text, "=")
			switch {
			case !strings.HasPrefix(w.Text, "-"):
				if operands = append(operands, w.Text); valued && role == "" {
					options = append(options, value) // of=FILE
				}
			case valued:
				options = append(options, value)
			case !strings.HasPrefix(name, "--") && len(name) > 2:
				// -oFILE, perhaps at the end of a cluster.
				if rest := strings.TrimLeft(name[1:], letters); rest != "" {
					options = append(options, rest, name[2:])
				}
			}
		}
		has := func(short, long string) bool {
			return slices.ContainsFunc(c.own, func(w Word) bool {
				name, _, _ := strings.Cut(w.Text, "=")
				return among(name, long) || strings.HasPrefix(name, "-") && !strings.HasPrefix(name, "--") && strings.ContainsAny(name, short)
			})
		}
		all := func(access Access, names ...string) bool {
			return !slices.ContainsFunc(names, func(name string) bool { return name != "" && !yield(name, access) })
		}
		access := MayReplace
		switch role {
		case "reads":
			access = Reads
		case "lists":
			// To see that a folder is there is not to read it.
			for i := range operands {
				operands[i] = strings.TrimSuffix(strings.TrimSuffix(operands[i], "/"), "/*")
			}
			access = Reads
		case "edits":
			if access = Reads; has("i", "--in-place --inplace") || !c.ReadOnly {
				access = Writes
			}
			for _, script := range operands {
				if _, file, ok := strings.Cut(script, "w "); ok && !c.ReadOnly && !strings.Contains(file, " ") {
					options = append(options, file) // sed's command to write
				}
			}
		case "writes":
			access = Writes
		case "replaces":
			access = Replaces
		case "compares":
			access = Searches
		case "searches", "skims":
			operands = texts(c.program.read(c.own).operands)
			if !has("ef", "--regexp --file --files") {
				operands = operands[min(1, len(operands)):] // the pattern
			}
			if access = Skims; role == "searches" || has("u", "--no-ignore") {
				access = Searches
			}
			if len(operands) == 0 && (role == "skims" && !c.Fed || has("rR", "--recursive")) {
				operands = []string{"."}
			}
			if has("f", "--file") {
				operands = append(operands, texts(c.own)...)
			}
			options = nil
		case "finds":
			if access = Reads; has("", "-delete") {
				access = Writes
			} else if !c.ReadOnly && !all(Writes, operands[min(1, len(operands)):]...) {
				return
			}
			operands, options = findRoots(c.own), nil
			for i := 0; i < len(operands) && access == Reads; i++ {
				operands[i], _, _ = strings.Cut(operands[i], "/**")
			}
		case "archives":
			if r := c.program.read(c.own); c.ReadOnly {
				access = Reads
			} else if c.Program == "tar" && r.has("-c --create") && !has("", "--remove-files") {
				for _, o := range r.options {
					if among(o.name, "-f --file") && !all(Writes, o.value.Text) {
						return
					}
				}
				access = Searches
			} else if access = Replaces; !has("Cd", "--directory") {
				operands = append(operands, ".")
			}
		case "copies", "moves":
			if len(operands) < 2 || has("t", "--target-directory") && c.Program != "rsync" {
				access = Replaces
				break
			}
			sources, target := operands[:len(operands)-1], operands[len(operands)-1]
			from, to := Searches, Writes
			if role == "moves" {
				from = Replaces
			}
			if role == "moves" || has("rRa", "--recursive --archive") {
				to = Replaces
			}
			folder := len(sources) > 1 || !strings.Contains(strings.TrimLeft(path.Base(target), "."), ".") || strings.HasSuffix(target, "/")
			whole := has("T", "--no-target-directory")
			for _, source := range sources {
				// The target is a folder to copy into, or else the copy itself.
				into := target + "/" + path.Base(source)
				if to == Replaces && (strings.HasSuffix(source, "/") || whole) {
					into = target
				}
				if !all(from, source) || folder && !all(to, into) {
					return
				}
			}
			if access, operands = Writes, []string{target}; to == Replaces && len(sources) == 1 && !strings.HasSuffix(target, "/") && path.Ext(sources[0]) == "" {
				access = MayReplace
			}
		}
		if role == "" && c.Dirs[0].Text != "." {
			operands = append(operands, ".") // it may write where it runs
		}
		_ = all(access, operands...) && all(access, options...)
	}
}

// Found returns patterns for the files that the command may list.
func (c *Command) Found() []string {
	switch {
	case c.role() == "finds":
		return findRoots(c.own)
	case c.role() == "lists" || among(c.Program, "echo printf"):
		return texts(c.Args)
	}
	return nil
}
