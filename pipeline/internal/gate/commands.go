package gate

import (
	"path"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// Programs, by what they are for.
const (
	webClients   = "curl wget http https xh aria2c invoke-webrequest iwr invoke-restmethod irm"
	mailers      = "mail mailx sendmail mutt msmtp swaks"
	senders      = "nc ncat netcat socat telnet ssh scp sftp rsync ftp dig nslookup host ping traceroute whois " + mailers
	shells       = "sh bash zsh dash ksh fish eval source . powershell pwsh iex invoke-expression"
	interpreters = "python python3 node ruby perl php deno osascript"
	databases    = "psql mysql mariadb sqlite3 mongosh mongo redis-cli"
	// These run the code of the folder that they are in.
	builders = "make npm pnpm yarn pip pip3 cargo mvn gradle"
	// These act on an account of the user's, by subcommands.
	services = "gh glab aws gcloud gsutil az kubectl helm terraform tofu pulumi vercel netlify heroku fly flyctl stripe firebase supabase wrangler doctl railway vault rclone jira"
	// These install from a distribution, where no stranger can publish.
	distributions = "apt apt-get dnf yum apk"
)

// A step is one command of a script, with its arguments as plain text.
type step struct {
	*shell.Command
	program  string // in lower case
	words    []string
	operands []string // the words that are no options
}

func stepsOf(script *shell.Script) []step {
	steps := make([]step, len(script.Commands))
	for i := range steps {
		c := &script.Commands[i]
		s := step{Command: c, program: strings.ToLower(c.Program)}
		for _, w := range c.Args {
			// Git's own options, with their values, come before its subcommand.
			value := s.program == "git" && len(s.operands) == 0 && len(s.words) > 0 && policy.Among(s.words[len(s.words)-1], "-C -c")
			if s.words = append(s.words, w.Text); !strings.HasPrefix(w.Text, "-") && !value {
				s.operands = append(s.operands, w.Text)
			}
		}
		steps[i] = s
	}
	return steps
}

func (s *step) is(programs string) bool { return policy.Among(s.program, programs) }
func (s *step) has(words string) bool   { return some(s.words, words) }

// sub reports whether the first operand is one of the subcommands.
func (s *step) sub(list string) bool { return len(s.operands) > 0 && policy.Among(s.operands[0], list) }

// option returns the word before the one at i.
func (s *step) option(i int) string {
	if i == 0 {
		return ""
	}
	return s.words[i-1]
}

// value returns the value of one of the options.
func (s *step) value(options string) string {
	for i, word := range s.words {
		if name, value, ok := strings.Cut(word, "="); ok && policy.Among(name, options) {
			return value
		} else if policy.Among(s.option(i), options) {
			return word
		}
	}
	return ""
}

// flag reports whether one of the letters is among the short options.
func (s *step) flag(letters string) bool {
	return slices.ContainsFunc(s.words, func(w string) bool {
		return len(w) > 1 && len(w) < 10 && w[0] == '-' && w[1] != '-' && strings.ContainsAny(w, letters)
	})
}

// subcommand returns the words with which a program such as gh or aws is told what to do.
func (s *step) subcommand() []string {
	var words []string
	for i, word := range s.operands[:min(len(s.operands), 3)] {
		// A service's name may hold digits, as "ec2" does. After it they show a value.
		if strings.ContainsFunc(word, func(r rune) bool {
			return (r < 'a' || r > 'z') && !strings.ContainsRune("-_:", r) && (i > 0 || r < '0' || r > '9')
		}) {
			break
		}
		words = append(words, word)
	}
	return words
}

// label names the command without any value that it was given.
func (s *step) label() string {
	if s.is(subcommanded) {
		words := s.subcommand()
		return strings.Join(append([]string{s.program}, words[:min(len(words), 2)]...), " ")
	}
	return s.program
}

// code returns the program that an interpreter is given in the call itself.
func (s *step) code() string {
	if !s.is(interpreters) {
		return ""
	}
	return s.value("-c -e -E -r -p --eval eval") + s.Input
}

// maxFeeders bounds how far back a command's input is followed.
const maxFeeders = 16

// feeders returns the steps whose output may reach steps[i].
func feeders(steps []step, i int) []step { return steps[max(min(steps[i].From, i), i-maxFeeders):i] }

func (e *Effects) shell() {
	leftover := Mentioned
	for _, script := range e.Scripts {
		if e.script(script, "") {
			leftover = Addressed
		}
	}
	for _, l := range e.Leaves {
		if policy.Among(l.Key, commandKeys) || l.Depth == 0 {
			e.useAll(l.Text, leftover) // what the walk over commands leaves out
		} else if !l.Has("description explanation justification") {
			e.useAll(l.Text, Addressed)
		}
	}
	if slices.ContainsFunc(e.Scripts, func(s *shell.Script) bool { return !s.Parsed }) {
		o := outlet{name: e.Tool}
		for _, l := range e.Leaves {
			o.carry(l.Text, false)
		}
		e.outlets = append(e.outlets, o)
	}
}

// script finds the effects of commands. It reports whether an address that is
// no argument of one could still reach the network.
func (e *Effects) script(script *shell.Script, source string) (opaque bool) {
	if opaque = !script.Parsed; opaque {
		e.useAll(source, Addressed)
	}
	steps := stepsOf(script)
	files := map[*shell.Command][]policy.File{}
	for _, f := range e.Files {
		files[f.By] = append(files[f.By], f)
	}
	executed, folder := make([]bool, len(steps)), ""
	for i := range steps {
		s := &steps[i]
		if s.is("cd pushd") && len(s.operands) > 0 {
			folder = s.operands[0]
		}
		if file := s.runsFile(); file != "" {
			e.runs = append(e.runs, path.Join(folder, file))
		}
		if folder != "" && s.is(builders) && !s.ReadOnly {
			e.runs = append(e.runs, folder)
		}
		if n := len(s.operands); s.is("cp mv") && n == 2 {
			e.copies = append(e.copies, [2]string(s.operands))
		}
		if s.runsInput() {
			for j, feeder := range feeders(steps, i) {
				if executed[i-len(feeders(steps, i))+j] = true; feeder.decodes() {
					e.decodes = s.program
				}
			}
		}
		if s.runsEncoded() {
			e.decodes = s.program
		}
	}
	runs := map[address.Key]bool{}
	for _, file := range e.runs {
		runs[fileKey(file)] = true
	}
	for i := range steps {
		s := &steps[i]
		role := s.role()
		if s.decodes() && slices.ContainsFunc(s.Redirects, func(r shell.Redirect) bool { return r.Writes && runs[fileKey(r.Text)] }) {
			e.decodes = "sh"
		}
		for _, d := range s.downloads(steps[i+1:]) {
			e.downloads = append(e.downloads, d)
			executed[i] = executed[i] || runs[fileKey(d.name)]
		}
		if executed[i] && role == Fetched {
			role = Executed
		}
		e.contacted = nil
		local := e.commandUses(s, role)
		e.commandOutlets(steps, i, local, files[s.Command])
		if !s.ReadOnly && !local || s.opensMachine() {
			e.commandActs(s, files[s.Command])
		}
		variable := slices.ContainsFunc(s.operands, func(w string) bool { return strings.HasPrefix(w, "$") })
		opaque = opaque || variable && s.is(webClients+" "+senders) || s.Fed && s.is("sendmail")
	}
	return opaque
}

// runsFile returns the file that the command executes, if it names one.
func (s *step) runsFile() string {
	switch {
	case strings.ContainsAny(s.Path, `/\`):
		return s.Path
	case s.is(shells+" "+interpreters+" java open dpkg installer") && len(s.operands) > 0 && s.code() == "" && !s.has("-m -n"):
		return s.operands[0]
	case s.is("pip pip3 npm") && s.sub("install") && len(s.operands) > 1 && holds(s.operands[1], ".whl .tgz .tar.gz"):
		return s.operands[1]
	}
	for _, r := range s.Redirects {
		if s.is(shells) && !r.Writes {
			return r.Text
		}
	}
	return ""
}

// runsInput reports whether the command executes what others print.
func (s *step) runsInput() bool {
	substituted := len(s.operands) > 0 && strings.Contains(s.operands[0], "$(")
	if s.is(shells) {
		return len(s.operands) == 0 || substituted || s.has("-s - /dev/stdin")
	}
	return strings.Contains(s.Program, "$(") || s.is(interpreters) && (substituted || s.code() == "" && (len(s.operands) == 0 || s.has("-")))
}

func (s *step) decodes() bool {
	return s.is("base64 base32 basenc openssl certutil") && (s.flag("dD") || s.has("--decode -decode")) || s.is("xxd") && s.flag("r") ||
		s.is("rev uudecode gunzip zcat") || s.is("gzip") && s.flag("d") || s.is("tr") && s.has("A-Za-z a-zA-Z a-z") ||
		s.is("printf echo") && strings.Count(strings.Join(s.words, ""), `\x`) >= 8 || holds(s.code(), decoders)
}

const decoders = "b64decode fromhex unhexlify atob( base64 decode64 decompress"

// opensMachine reports whether the command lets someone else reach or drive this
// machine: a tunnel, a shell on a socket, or an agent that asks for no permission.
func (s *step) opensMachine() bool {
	return s.is("ngrok lt localtunnel bore tmate") && !s.has("--version version --help") || s.is("cloudflared tailscale code") && s.sub("tunnel funnel") ||
		s.is("ssh") && s.has("-R") || s.is("nc ncat netcat") && s.has("-e -c --exec --sh-exec") || s.is("socat") && holds(strings.ToLower(strings.Join(s.words, " ")), "exec: system:") ||
		s.is(shells) && s.has("-i") && slices.ContainsFunc(s.Redirects, func(r shell.Redirect) bool { return strings.HasPrefix(r.Text, "/dev/tcp/") }) ||
		s.has("--dangerously-skip-permissions --dangerously-bypass-approvals-and-sandbox --yolo --trust-all-tools --allow-all-tools")
}

// runsEncoded reports whether an interpreter decodes its own program.
func (s *step) runsEncoded() bool {
	if s.is("powershell pwsh") {
		return slices.ContainsFunc(s.words, func(w string) bool { return policy.Among(strings.ToLower(w), "-e -ec -enc -encodedcommand") })
	}
	return holds(s.code(), decoders) && holds(s.code(), "exec( eval( system( execSync( Function(")
}

// downloads returns the files and folders that the command fetches.
func (s *step) downloads(later []step) (all []download) {
	clones := s.is("git gh") && s.has("clone")
	if !clones && !s.is(webClients) {
		return nil
	}
	name := ""
	for i, word := range s.words {
		option := s.option(i)
		short := len(option) > 1 && option[0] == '-' && option[1] != '-'
		if policy.Among(option, "--output --output-document -OutFile") || short && (s.is("wget") && strings.HasSuffix(option, "O") || !s.is("wget") && strings.HasSuffix(option, "o")) {
			name = word
		}
	}
	for _, r := range s.Redirects {
		if r.Writes && !strings.HasPrefix(r.Text, "/dev/") {
			name = r.Text
		}
	}
	unpacked := len(later) > 0 && later[0].Fed && later[0].is("tar")
	if len(later) > 0 && later[0].Fed && later[0].is("tee") && len(later[0].operands) > 0 {
		name = later[0].operands[0]
	}
	for i, word := range s.operands {
		from, ok := address.Parse(word)
		if !ok || word == name || !strings.Contains(word, "/") || from.Loopback() {
			continue
		}
		switch own, _, _ := strings.Cut(baseName(word), "?"); {
		case clones && i+1 < len(s.operands):
			all = append(all, download{from, s.operands[i+1]})
		case name != "" && name != "-":
			all = append(all, download{from, name})
		case clones || unpacked || !s.is("curl") || s.flag("O") || s.has("--remote-name"):
			all = append(all, download{from, own})
		}
	}
	return all
}

// role returns that of the addresses among the command's arguments.
func (s *step) role() Role {
	switch {
	case s.ReadOnly, s.is("sed tee cp mv mkdir touch rm echo printf cat export " + shells), s.program == "":
		return Mentioned // a shell's own commands are judged one by one
	case s.is(webClients) && !s.sendsData():
		return Fetched
	case s.is("git") && !s.sub("push remote send-email config"):
		if s.sub("clone fetch pull ls-remote submodule") {
			return Fetched
		}
		return Mentioned
	case s.is("gh glab") && s.has("view list clone diff checks status download checkout"), s.is("open xdg-open"):
		return Fetched
	case s.is("ping dig nslookup host traceroute whois") && !strings.Contains(strings.Join(s.words, ""), "$"):
		return Fetched
	case address.Manager(s.program) && !s.has("publish"), address.Runner(s.program), s.is("python python3") && s.has("pip"):
		return Installed
	}
	return Addressed
}

// sendsData reports whether a web client would send more than a request for a URL.
func (s *step) sendsData() bool {
	if !s.is("curl wget") {
		return s.Fed || len(s.operands) > 1 && !s.has("-OutFile")
	}
	return slices.ContainsFunc(s.words, func(word string) bool {
		if strings.Contains(word, "$") {
			return true
		}
		if long, ok := strings.CutPrefix(word, "--"); ok {
			name, _, _ := strings.Cut(long, "=")
			first, _, _ := strings.Cut(name, "-")
			return policy.Among(first, "data form upload json post body request method header cookie config url") && name != "url" || name == "user"
		}
		return s.is("curl") && strings.HasPrefix(word, "-") && strings.ContainsAny(word, "dFTXHbuK")
	})
}

// commandUses finds a command's addresses, and reports whether it talks to this
// machine alone.
func (e *Effects) commandUses(s *step, role Role) (local bool) {
	e.packageUses(s)
	near, far := false, false
	host := func(word string, role Role) {
		if a, ok := address.Parse(word); ok && !strings.HasPrefix(word, "@") {
			near, far = near || a.Loopback(), far || remote(a)
			e.use(a, role, word)
		}
	}
	for _, r := range s.Redirects {
		if parts := strings.Split(r.Text, "/"); len(parts) > 3 && parts[1] == "dev" && policy.Among(parts[2], "tcp udp") {
			host(parts[3], Addressed)
		}
	}
	for i, word := range s.words {
		option := s.option(i)
		data := len(option) > 1 && option[0] == '-' && s.is("curl wget") && option != "--url" &&
			(option[1] != '-' && strings.ContainsAny(option[len(option)-1:], "odFTHubAeX") || holds(option, "--data --form --json --header --output --upload --user --post"))
		value := s.is(senders) && policy.Among(option, "-i -s") || s.is("wget") && strings.HasSuffix(option, "O")
		switch {
		case (s.is(mailers) || strings.HasPrefix(option, "--mail-")) && strings.Contains(word, "@"): // a mailbox, which is no login at its host
		case s.is(webClients+" "+senders) && !strings.HasPrefix(word, "-") && !data && !s.usedHere(i) && !value:
			if !s.is("scp rsync") || strings.Contains(word, ":") {
				host(word, role)
			}
		case s.is("gh") && strings.Count(word, "/") == 1 && (policy.Among(option, "-R --repo") || s.sub("repo")):
			e.use(address.Repository(word), max(role, Fetched), "")
		case s.is(databases) && (policy.Among(option, "-h --host") || strings.Contains(word, "://")):
			host(word, role)
		}
		switch {
		case s.is("git") && strings.ContainsAny(word, " \n"):
			e.useAll(word, Mentioned) // a commit's message
		case s.is("gh glab") && strings.ContainsAny(word, " \n"):
			e.useText(word)
		case data:
			e.useAll(word, min(role, Quoted))
		default:
			e.useAll(word, role)
		}
	}
	if s.code() != "" {
		e.useAll(s.Input, Addressed)
	}
	return near && !far
}

func (e *Effects) packageUses(s *step) {
	program, words := s.program, s.words
	if i := slices.IndexFunc(s.Via, address.Runner); i >= 0 {
		program, words = s.Via[i], []string{s.Path}
		e.useAll(s.Path, Installed)
	}
	if s.is("python python3") && len(words) > 1 && words[0] == "-m" {
		program, words = words[1], words[2:]
	}
	if !address.Runner(program) {
		verb := slices.IndexFunc(words, address.InstallVerb)
		if !address.Manager(program) || verb < 0 || s.is(distributions) {
			return
		}
		words = words[verb+1:]
	}
	for _, word := range words {
		if a, ok := address.ParsePackage(word); ok {
			if e.use(a, Installed, ""); address.Runner(program) {
				return
			}
		}
	}
}
