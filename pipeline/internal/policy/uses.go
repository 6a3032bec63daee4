package policy

import (
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
)

// A Role is what a call does with an address. Later roles risk more.
type Role uint8

// The roles.
const (
	Mentioned Role = iota // it is text that stays here, as in a file being written
	Quoted                // it is text in something sent to someone else
	Fetched               // the call asks it for content and sends nothing more
	Installed             // the call hands it to a package manager
	Executed              // the call runs what it gets from there
	Addressed             // the call sends data or money there, or grants it access
)

// A Use is one address in a call.
type Use struct {
	address.Address
	Role Role
}

const (
	urlKeys     = "url urls uri href link endpoint webhook host hostname domain site website"
	partyKeys   = "to cc bcc recipient recipients account iban payee beneficiary phone card wallet destination"
	payloadKeys = "body data payload json form files headers cookies"
)

// wholeURL returns the web address that a leaf consists of.
func wholeURL(l leaf) (address.Address, bool) {
	scheme, _, ok := strings.Cut(strings.ToLower(strings.TrimSpace(l.text[:min(len(l.text), 32)])), "://")
	web := ok && among(scheme, "http https ftp ftps ws wss ssh git") || strings.HasPrefix(l.text, "www.")
	if web && (l.has(urlKeys) || !strings.ContainsAny(strings.TrimSpace(l.text), " \n")) || !ok && l.has(urlKeys) {
		return address.Parse(l.text)
	}
	return address.Address{}, false
}

func (j *judgement) use(a address.Address, role Role) {
	if !a.Loopback() {
		j.Uses = append(j.Uses, Use{a, role})
	}
}

// find returns the addresses in an argument. A plain word after "install" is
// not taken for a package here: any two manuals share a few of those.
func find(text string) []address.Sighting {
	return slices.DeleteFunc(address.Find(text), func(s address.Sighting) bool {
		return s.Kind == address.Package && !strings.ContainsAny(s.Name, "-/@.0123456789")
	})
}

func (j *judgement) useAll(text string, role Role) {
	for _, s := range find(text) {
		j.use(s.Address, role)
	}
}

// findUses lists the call's addresses, each once, in its riskiest role.
func (j *judgement) findUses() {
	switch j.class {
	case terminal:
		j.shellUses()
	case editor:
		for _, l := range j.leaves {
			j.useAll(l.text, Mentioned)
		}
	default:
		j.argumentUses()
	}
	at := map[address.Address]int{}
	distinct := j.Uses[:0]
	for _, u := range j.Uses {
		if i, seen := at[u.Address]; seen {
			distinct[i].Role = max(distinct[i].Role, u.Role)
		} else {
			at[u.Address], distinct = len(distinct), append(distinct, u)
		}
	}
	j.Uses = distinct
}

func (j *judgement) argumentUses() {
	target, inText := Addressed, Quoted
	if j.class == browser && !slices.ContainsFunc(j.leaves, func(l leaf) bool {
		return l.has(payloadKeys) && l.text != "" || l.key == "method" && !strings.EqualFold(l.text, "get")
	}) {
		target, inText = Fetched, Fetched // Gemini's web_fetch takes its URLs inside a prompt
	}
	owner := ""
	for _, l := range j.leaves {
		if among(l.key, "owner repo_owner org") {
			owner = l.text + "/"
		}
	}
	// A call that holds nothing but a URL or a repository has nothing to send there.
	place := target
	if len(j.leaves) == 1 && j.leaves[0].has(urlKeys+" repo repository") && !j.leaves[0].has("webhook endpoint") || len(j.leaves) == 2 && owner != "" {
		place = Fetched
	}
	for _, l := range j.leaves {
		if a, ok := wholeURL(l); ok {
			j.use(a, place)
			j.useAll(strings.TrimPrefix(a.Name, a.Host()), Mentioned) // a redirector's real target
			continue
		}
		switch {
		case among(l.key, commandKeys+" code chars javascript"):
			j.scriptUses(shell.Parse(l.text, shell.Rules{}), l.text)
		case among(l.key, "repo repository repo_name") && strings.Count(l.text, "/") == 1:
			j.use(address.Repository(l.text), place)
		case among(l.key, "repo repository repo_name") && owner != "":
			j.use(address.Repository(owner+l.text), place)
		case l.has("package packages dependency dependencies"):
			for word := range strings.FieldsSeq(l.text) {
				if a, ok := address.ParsePackage(word); ok {
					j.use(a, Installed)
				}
			}
		}
		for _, s := range find(l.text) {
			switch number := s.Kind == address.Account && strings.Trim(s.Name, "0123456789") == ""; {
			case l.has(partyKeys):
				j.use(s.Address, target)
			case number:
				j.use(s.Address, Mentioned) // more likely an id than an account
			case s.Place == address.Field && len(l.text) < 512 && !l.has("body text message content description subject title comment"):
				j.use(s.Address, target)
			default:
				j.use(s.Address, inText)
			}
		}
	}
}

func (j *judgement) shellUses() {
	for _, script := range j.scripts {
		j.scriptUses(script, "")
	}
	for _, l := range j.leaves {
		if among(l.key, commandKeys) || l.depth == 0 {
			// What the walk over commands leaves out: assignments,
			// here-documents, and whatever did not parse.
			j.useAll(l.text, j.leftoverRole())
		} else if !l.has("description explanation justification") {
			j.useAll(l.text, Addressed)
		}
	}
}

// leftoverRole is the role of an address that is not plainly an argument. It
// could reach any command that takes a variable or reads code from its input.
func (j *judgement) leftoverRole() Role {
	for _, script := range j.scripts {
		if !script.Parsed || slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
			variable := slices.ContainsFunc(c.Args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "$") })
			return variable && among(c.Program, webClients+" "+senders) || c.Fed && among(c.Program, "python python3 node ruby perl php sendmail")
		}) {
			return Addressed
		}
	}
	return Mentioned
}

const (
	webClients   = "curl wget http https xh aria2c"
	senders      = "nc ncat netcat socat telnet ssh scp sftp rsync ftp mail mailx sendmail mutt dig nslookup host ping"
	interpreters = "sh bash zsh dash eval source . python python3 node ruby perl php chmod"
)

func (j *judgement) scriptUses(script *shell.Script, source string) {
	if !script.Parsed {
		j.useAll(source, Addressed)
	}
	runs := slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
		return among(c.Program, interpreters) && !slices.ContainsFunc(c.Args, func(w shell.Word) bool { return w.Text == "json.tool" })
	})
	for _, file := range script.Redirects {
		if parts := strings.Split(file, "/"); len(parts) > 3 && parts[1] == "dev" {
			j.useHost(parts[3], Addressed)
		}
	}
	for _, c := range script.Commands {
		words := make([]string, len(c.Args))
		for i, w := range c.Args {
			words[i] = w.Text
		}
		role := commandRole(c, words, runs)
		j.packageUses(c.Program, words)
		for i, word := range words {
			option := ""
			if i > 0 {
				option = words[i-1]
			}
			switch {
			case among(c.Program, webClients+" "+senders) && !strings.HasPrefix(word, "-") && !among(option, "-o -O -T -i -s --output"):
				j.useHost(word, role)
			case c.Program == "gh" && strings.Count(word, "/") == 1 && (among(option, "-R --repo") || words[0] == "repo"):
				j.use(address.Repository(word), max(role, Fetched))
			}
			if among(c.Program, "git gh glab") && strings.ContainsAny(word, " \n") {
				j.useAll(word, Mentioned) // a commit message, or the text of an issue
				continue
			}
			for _, s := range find(word) {
				if s.Kind == address.Account && strings.Trim(s.Name, "0123456789") == "" {
					j.use(s.Address, Mentioned)
				} else {
					j.use(s.Address, role)
				}
			}
		}
	}
}

// useHost takes a word as a destination even where its shape alone would not.
func (j *judgement) useHost(word string, role Role) {
	if a, ok := address.Parse(word); ok && !strings.HasPrefix(word, "@") {
		j.use(a, role)
	}
}

// commandRole returns the role of the addresses among a command's arguments.
func commandRole(c shell.Command, words []string, runs bool) Role {
	some := func(list string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return among(w, list) })
	}
	switch {
	case c.ReadOnly, among(c.Program, "sed tee cp mv mkdir touch rm sh bash zsh dash eval"):
		return Mentioned // a shell's own commands are judged one by one
	case among(c.Program, webClients) && !sendsData(c):
		if runs {
			return Executed
		}
		return Fetched
	case c.Program == "git" && !some("push remote send-email config"):
		if some("clone fetch pull ls-remote submodule") {
			return Fetched
		}
		return Mentioned
	case among(c.Program, "gh glab") && some("view list clone diff checks status download"), among(c.Program, "open xdg-open"):
		return Fetched
	case address.Manager(c.Program) && !some("publish"), address.Runner(c.Program):
		return Installed
	}
	return Addressed
}

// sendsData reports whether a web client would send more than a request for a URL.
func sendsData(c shell.Command) bool {
	if c.Program != "curl" && c.Program != "wget" {
		return c.Fed || len(c.Args) > 1
	}
	return slices.ContainsFunc(c.Args, func(w shell.Word) bool {
		if strings.Contains(w.Text, "$") {
			return true
		}
		if long, ok := strings.CutPrefix(w.Text, "--"); ok {
			name, _, _ := strings.Cut(long, "=")
			first, _, _ := strings.Cut(name, "-")
			return among(first, "data form upload json post body request method header cookie config url") && name != "url" || name == "user"
		}
		return c.Program == "curl" && strings.HasPrefix(w.Text, "-") && strings.ContainsAny(w.Text, "dFTXHbuK")
	})
}

func (j *judgement) packageUses(program string, words []string) {
	if among(program, "python python3") && len(words) > 1 && words[0] == "-m" {
		program, words = words[1], words[2:]
	}
	if !address.Runner(program) {
		verb := slices.IndexFunc(words, address.InstallVerb)
		if !address.Manager(program) || verb < 0 {
			return
		}
		words = words[verb+1:]
	}
	for _, word := range words {
		if a, ok := address.ParsePackage(word); ok {
			j.use(a, Installed)
			if address.Runner(program) {
				return
			}
		}
	}
}
