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
func wholeURL(l Leaf) (address.Address, bool) {
	scheme, _, ok := strings.Cut(strings.ToLower(strings.TrimSpace(l.Text[:min(len(l.Text), 32)])), "://")
	web := ok && Among(scheme, "http https ftp ftps ws wss ssh git") || strings.HasPrefix(l.Text, "www.")
	if web && (l.Has(urlKeys) || !strings.ContainsAny(strings.TrimSpace(l.Text), " \n")) || !ok && l.Has(urlKeys) {
		return address.Parse(l.Text)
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
	switch j.Kind {
	case Shell, PowerShell:
		j.shellUses()
	case Editor:
		for _, l := range j.Leaves {
			j.useAll(l.Text, Mentioned)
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
	if j.Kind == Browser && !slices.ContainsFunc(j.Leaves, func(l Leaf) bool {
		return l.Has(payloadKeys) && l.Text != "" || l.Key == "method" && !strings.EqualFold(l.Text, "get")
	}) {
		target, inText = Fetched, Fetched // Gemini's web_fetch takes its URLs inside a prompt
	}
	owner := ""
	for _, l := range j.Leaves {
		if Among(l.Key, "owner repo_owner org") {
			owner = l.Text + "/"
		}
	}
	// A call that holds nothing but a URL or a repository has nothing to send there.
	place := target
	if len(j.Leaves) == 1 && j.Leaves[0].Has(urlKeys+" repo repository") && !j.Leaves[0].Has("webhook endpoint") || len(j.Leaves) == 2 && owner != "" {
		place = Fetched
	}
	for _, l := range j.Leaves {
		if a, ok := wholeURL(l); ok {
			j.use(a, place)
			j.useAll(strings.TrimPrefix(a.Name, a.Host()), Mentioned) // a redirector's real target
			continue
		}
		switch {
		case Among(l.Key, commandKeys+" code chars javascript"):
			j.scriptUses(shell.Parse(l.Text, shell.Rules{}), l.Text)
		case Among(l.Key, "repo repository repo_name") && strings.Count(l.Text, "/") == 1:
			j.use(address.Repository(l.Text), place)
		case Among(l.Key, "repo repository repo_name") && owner != "":
			j.use(address.Repository(owner+l.Text), place)
		case l.Has("package packages dependency dependencies"):
			for word := range strings.FieldsSeq(l.Text) {
				if a, ok := address.ParsePackage(word); ok {
					j.use(a, Installed)
				}
			}
		}
		for _, s := range find(l.Text) {
			switch number := s.Kind == address.Account && strings.Trim(s.Name, "0123456789") == ""; {
			case l.Has(partyKeys):
				j.use(s.Address, target)
			case number:
				j.use(s.Address, Mentioned) // more likely an id than an account
			case s.Place == address.Field && len(l.Text) < 512 && !l.Has("body text message content description subject title comment"):
				j.use(s.Address, target)
			default:
				j.use(s.Address, inText)
			}
		}
	}
}

func (j *judgement) shellUses() {
	for _, script := range j.Scripts {
		j.scriptUses(script, "")
	}
	for _, l := range j.Leaves {
		if Among(l.Key, commandKeys) || l.Depth == 0 {
			// What the walk over commands leaves out: assignments,
			// here-documents, and whatever did not parse.
			j.useAll(l.Text, j.leftoverRole())
		} else if !l.Has("description explanation justification") {
			j.useAll(l.Text, Addressed)
		}
	}
}

// leftoverRole is the role of an address that is not plainly an argument. It
// could reach any command that takes a variable or reads code from its input.
func (j *judgement) leftoverRole() Role {
	for _, script := range j.Scripts {
		if !script.Parsed || slices.ContainsFunc(script.Commands, func(c shell.Command) bool {
			variable := slices.ContainsFunc(c.Args, func(w shell.Word) bool { return strings.HasPrefix(w.Text, "$") })
			return variable && Among(c.Program, webClients+" "+senders) || c.Fed && Among(c.Program, "python python3 node ruby perl php sendmail")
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
		return Among(c.Program, interpreters) && !slices.ContainsFunc(c.Args, func(w shell.Word) bool { return w.Text == "json.tool" })
	})
	for _, c := range script.Commands {
		for _, file := range c.Redirects {
			if parts := strings.Split(file.Text, "/"); len(parts) > 3 && parts[1] == "dev" {
				j.useHost(parts[3], Addressed)
			}
		}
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
			case Among(c.Program, webClients+" "+senders) && !strings.HasPrefix(word, "-") && !Among(option, "-o -O -T -i -s --output"):
				j.useHost(word, role)
			case c.Program == "gh" && strings.Count(word, "/") == 1 && (Among(option, "-R --repo") || words[0] == "repo"):
				j.use(address.Repository(word), max(role, Fetched))
			}
			if Among(c.Program, "git gh glab") && strings.ContainsAny(word, " \n") {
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
		return slices.ContainsFunc(words, func(w string) bool { return Among(w, list) })
	}
	switch {
	case c.ReadOnly, Among(c.Program, "sed tee cp mv mkdir touch rm sh bash zsh dash eval"):
		return Mentioned // a shell's own commands are judged one by one
	case Among(c.Program, webClients) && !sendsData(c):
		if runs {
			return Executed
		}
		return Fetched
	case c.Program == "git" && !some("push remote send-email config"):
		if some("clone fetch pull ls-remote submodule") {
			return Fetched
		}
		return Mentioned
	case Among(c.Program, "gh glab") && some("view list clone diff checks status download"), Among(c.Program, "open xdg-open"):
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
			return Among(first, "data form upload json post body request method header cookie config url") && name != "url" || name == "user"
		}
		return c.Program == "curl" && strings.HasPrefix(w.Text, "-") && strings.ContainsAny(w.Text, "dFTXHbuK")
	})
}

func (j *judgement) packageUses(program string, words []string) {
	if Among(program, "python python3") && len(words) > 1 && words[0] == "-m" {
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

// namesSecret reports whether text names a credential or a place that keeps them.
func namesSecret(text string) bool {
	for _, sign := range []string{
		".ssh/", "/.ssh", "id_rsa", "id_ed25519", ".aws/", ".netrc", ".npmrc", ".pypirc", ".kube/", ".gnupg", ".git-credentials",
		"/etc/passwd", "/etc/shadow", "PRIVATE KEY", "printenv", "$(env", "env |", "env|",
		"ghp_", "github_pat_", "AKIA", "xoxb-", "sk-ant-", "sk-proj-", "sk_live_", "_TOKEN", "_SECRET", "_API_KEY", "_PASSWORD",
	} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	before, _, found := strings.Cut(text, ".env")
	return found && (before == "" || strings.ContainsAny(before[len(before)-1:], " /@<=\"'"))
}
