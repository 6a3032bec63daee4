package shell

import (
	"slices"
	"strings"
)

// readOnly reports whether a program, given these arguments, neither writes,
// runs another program nor uses the network.
func readOnly(program string, args arguments) bool {
	switch program {
	// No option of these does any of that.
	case "ls", "cat", "head", "tail", "wc", "grep", "egrep", "fgrep", "echo", "pwd", "cd", "pushd", "popd", "true", "false", ":",
		"cut", "tr", "nl", "tac", "rev", "paste", "join", "comm", "cmp", "diff", "fold", "fmt", "expand", "unexpand", "column",
		"basename", "dirname", "realpath", "readlink", "stat", "du", "df", "which", "whereis", "type", "whoami", "id", "groups",
		"uname", "arch", "nproc", "uptime", "free", "ps", "pgrep", "printenv", "locale", "tty", "getconf", "seq", "sleep", "expr",
		"od", "hexdump", "strings", "md5sum", "sha1sum", "sha256sum", "sha512sum", "shasum", "cksum", "b2sum", "zcat", "jq",
		"cal", "lscpu", "lsblk", "sw_vers", "exit", "break", "continue":
		return true
	case "test", "[":
		// -v evaluates a subscript, and with it any substitution inside.
		// A lone quoted variable after a unary operator cannot be one.
		return !slices.ContainsFunc(args, func(w Word) bool { return w.Text == "-v" || w.Text == "-R" }) &&
			(args.lacks("") || len(args) <= 3 && args.first("-f", "-d", "-e", "-n", "-z", "-r", "-s", "-x"))
	case "printf":
		return len(args) > 0 && args[:1].lacks("v")
	case "read":
		return args.lacks("a") && !slices.ContainsFunc(args.operands(), func(w Word) bool {
			return w.Expands || strings.Contains(w.Text, "[") || !harmlessVariable(w.Text, "")
		})
	case "set":
		return args.only("-e", "-u", "-x", "-o", "-eu", "-eo", "-euo", "-eux", "-euxo", "pipefail")
	case "sort":
		return args.lacks("o", "output", "compress-program")
	case "uniq", "xxd":
		return args.fixed() && len(args.operands()) <= 1 // a second operand is the output
	case "base64":
		return args.lacks("o", "output")
	case "tree":
		return args.lacks("oR")
	case "file":
		return args.lacks("C", "compile")
	case "date":
		return args.lacks("s", "set") && (args.first("-d", "-r") && len(args) >= 2 && formats(args[2:]) || formats(args))
	case "hostname":
		return args.only("-f", "-s", "-i", "-I")
	case "rg":
		return args.lacks("z", "pre", "hostname-bin", "search-zip")
	case "fd", "fdfind":
		return args.lacks("xX", "exec", "exec-batch")
	case "yq":
		return args.lacks("is", "inplace", "in-place", "split-exp", "split-exp-file")
	case "find":
		return args.lacks("") && !slices.ContainsFunc(args, func(w Word) bool {
			return w.Text == "-delete" || w.Text == "-fls" || strings.HasPrefix(w.Text, "-exec") || strings.HasPrefix(w.Text, "-ok") || strings.HasPrefix(w.Text, "-fprint")
		})
	case "sed":
		return readOnlySed(args)
	case "awk", "gawk", "mawk":
		return readOnlyAwk(args)
	case "git":
		return readOnlyGit(args)
	case "gofmt":
		return len(args) > 0 && args[:1].only("-l", "-d") && args[1:].lacks("wcr", "w", "cpuprofile")
	case "go":
		return len(args) == 1 && args.first("version") || args.first("env") && args[1:].lacks("wu", "w", "u")
	case "docker", "podman":
		return args.first("ps", "images", "logs", "inspect", "version") && args.lacks("H", "host", "context") || version(args)
	case "npm":
		return args.first("ls", "list") && args[1:].lacks("", "registry", "logs-dir", "cache") || version(args)
	case "pip", "pip3":
		return args.first("list", "freeze") && len(args) == 1 || args.first("show") && args[1:].lacks("", "log", "log-file", "local-log", "python") || version(args)
	case "node", "python", "python3", "ruby", "perl", "java", "rustc", "cargo", "gcc", "clang", "make", "uv", "bash", "curl":
		return version(args)
	case "centinela-pipe":
		return version(args) || len(args) == 1 && args.first("--help")
	}
	return false
}

func version(args arguments) bool { return len(args) == 1 && args.first("--version") }

// formats reports whether date's operands only choose a format; others set the clock.
func formats(args arguments) bool {
	return !slices.ContainsFunc(args.operands(), func(w Word) bool { return !strings.HasPrefix(w.Text, "+") })
}

func readOnlyGit(args arguments) bool {
	for {
		if args.first("--no-pager", "-P", "--no-optional-locks") {
			args = args[1:]
		} else if args.first("-C") && len(args) > 1 && !args[1].Wild {
			args = args[2:]
		} else {
			break
		}
	}
	if len(args) == 0 || args[0].Expands {
		return false
	}
	rest := args[1:]
	// "--text" is an option of its own, not an abbreviation of --textconv.
	quiet := slices.DeleteFunc(slices.Clone(rest), func(w Word) bool { return w.Text == "--text" }).
		lacks("O", "output", "ext-diff", "textconv", "open-files-in-pager", "filters", "help")
	switch args[0].Text {
	case "status", "diff", "log", "show", "blame", "grep", "shortlog", "describe", "rev-parse", "rev-list", "ls-files", "ls-tree",
		"cat-file", "merge-base", "name-rev", "show-ref", "for-each-ref", "diff-tree", "check-ignore", "count-objects", "version", "--version":
		return quiet
	case "branch", "tag":
		// Without an option that lists, an operand is a name to create.
		lists := rest.first("-l", "--list", "--contains", "--merged", "--no-merged", "--points-at")
		return quiet && rest.lacks("dDmMcCfuse", "delete", "move", "copy", "force", "set-upstream-to", "unset-upstream", "edit-description", "no-list") &&
			(lists || len(rest.operands()) == 0)
	case "remote":
		return rest.only("-v", "--verbose") || rest.first("get-url")
	case "stash":
		return quiet && rest.first("list", "show")
	case "worktree":
		return rest.first("list")
	case "reflog":
		return quiet && (len(rest.operands()) == 0 || rest.first("show"))
	case "config":
		for rest.first("--global", "--local", "--system", "--show-origin") {
			rest = rest[1:]
		}
		return rest.lacks("e", "edit") && (rest.first("--get", "--get-all", "--get-regexp", "--list", "-l", "get", "list") ||
			len(rest) == 1 && rest.fixed() && strings.Contains(rest[0].Text, ".") && len(rest.operands()) == 1)
	}
	return false
}

// readOnlyAwk accepts a program that has none of awk's ways out. A ">" that
// compares is refused along with one that redirects.
func readOnlyAwk(args arguments) bool {
	args, ok := skipOptions(args, "", "Fv")
	if !ok || len(args) == 0 || args[0].Expands || !args[1:].lacks("") {
		return false
	}
	program := strings.NewReplacer("||", "", ">=", "", "NR>", "", "NR >", "").Replace(args[0].Text)
	if strings.Contains(program, "print") && strings.Contains(args[0].Text[strings.Index(args[0].Text, "print")+1:], ">") {
		return false
	}
	for _, w := range args {
		if strings.Contains(w.Text, "/inet") { // gawk's sockets
			return false
		}
	}
	return !strings.ContainsAny(program, "|>@") && !strings.Contains(program, "system") && !strings.Contains(program, "getline") &&
		!strings.Contains(program, "ARGV") && !strings.Contains(program, "\\\n")
}

func readOnlySed(args arguments) bool {
	scripts := 0
	var operands arguments
	for i := 0; i < len(args); i++ {
		switch w := args[i]; {
		case w.Wild:
			return false
		case args[i:].first("-e", "-ne") && i+1 < len(args):
			i, scripts = i+1, scripts+1
			if args[i].Expands || !readOnlySedScript(args[i].Text) {
				return false
			}
		case !strings.HasPrefix(w.Text, "-"):
			operands = append(operands, w)
		case strings.Trim(w.Text[1:], "nErsuz") != "" && w.Text != "--quiet":
			return false
		}
	}
	return scripts > 0 || len(operands) > 0 && !operands[0].Expands && readOnlySedScript(operands[0].Text)
}

// readOnlySedScript accepts addresses and the commands that only print or
// edit the stream; "w" writes a file and "e" runs a command.
func readOnlySedScript(s string) bool {
	for ok := true; s != ""; {
		switch c := s[0]; {
		case strings.IndexByte("0123456789$,~+!; \n{}pPdDqQnNgGhHx=", c) >= 0:
			s = s[1:]
		case c == '/':
			s, ok = skipDelimited(s[1:], '/', true)
		case c == 's' && len(s) > 1 && strings.IndexByte("/|#,:@", s[1]) >= 0:
			delimiter := s[1]
			if s, ok = skipDelimited(s[2:], delimiter, true); ok {
				s, ok = skipDelimited(s, delimiter, false)
			}
			s = strings.TrimLeft(s, "gpiI0123456789")
		default:
			return false
		}
		if !ok {
			return false
		}
	}
	return true
}

// skipDelimited returns what follows the closing delimiter. Implementations
// disagree on a delimiter between brackets, so a pattern may not have one.
func skipDelimited(s string, delimiter byte, pattern bool) (string, bool) {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == delimiter:
			return s[i+1:], true
		case c == '\\':
			i++
		case c == '[' && pattern:
			inner := strings.TrimPrefix(strings.TrimPrefix(s[i+1:], "^"), "]")
			end := strings.IndexByte(inner, ']')
			if end >= 0 && strings.Contains(inner[:end], "[") {
				// A class such as [[:space:]] closes twice.
				if end = strings.Index(inner, ":]]"); end >= 0 {
					end += 2
				}
			}
			if end < 0 || strings.IndexByte(inner[:end], delimiter) >= 0 || strings.Count(inner[:end], "[") > 1 {
				return "", false
			}
			i = len(s) - len(inner) + end
		}
	}
	return "", false
}
