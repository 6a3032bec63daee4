package gate

import (
	"path"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
)

// commandOutlets finds where the command steps[i] sends data, and which.
func (e *Effects) commandOutlets(steps []step, i int, local bool, files []policy.File) {
	s := &steps[i]
	o := outlet{name: s.label(), to: e.contacted}
	if s.is(services + " " + databases) {
		o.service, o.keeps = []string{s.program}, len(o.to) == 0
	}
	o.web = s.is(webClients) && s.sendsData()
	if s.is("gh glab") {
		o.service = append(o.service, map[string]string{"gh": "github", "glab": "gitlab"}[s.program])
		o.public = !s.ReadOnly && (s.sub(threadNouns) || s.sub("api") && holds(strings.Join(s.operands, " "), "/issues /pulls /comments gists"))
		o.repo = strings.ToLower(s.value("-R --repo"))
	}
	commits := s.is("git") && (s.sub("commit tag notes push") || s.sub("add") && (s.flag("f") || s.has("--force")))
	o.public = o.public || commits
	sends := !local && (len(o.to) > 0 || commits || s.is(webClients+" "+senders+" "+services))
	written := s.written(files)
	if !sends && len(written) == 0 {
		return
	}

	o.carryCommand(s, sends)
	from := feeders(steps, i)
	if len(from) == 0 && strings.Contains(strings.Join(s.words, ""), "$(") {
		from = steps[max(0, i-maxFeeders):i] // through a variable
	}
	// What a substitution or a pipe brings is a credential if each place that it could fill expects one.
	slot := s.has("login --password-stdin --with-token") || slices.ContainsFunc(o.texts, func(c carried) bool { return strings.Contains(c.text, "$(") }) &&
		!slices.ContainsFunc(o.texts, func(c carried) bool { return strings.Contains(c.text, "$(") && !c.credential })
	for j := range from {
		var fed outlet
		fed.carryCommand(&from[j], true)
		if from[j].printsSecrets() {
			fed.references = append(fed.references, reference{name: from[j].label()})
		}
		for _, c := range fed.texts {
			o.texts = append(o.texts, carried{c.text, slot})
		}
		for _, r := range fed.references {
			o.references = append(o.references, reference{name: r.name, credential: slot, maybe: r.maybe})
		}
	}
	if sends {
		e.outlets = append(e.outlets, o)
	}
	if len(written) > 0 {
		o.references = slices.DeleteFunc(slices.Clone(o.references), func(r reference) bool { return r.maybe })
		if s.printsSecrets() {
			o.references = append(o.references, reference{name: s.label()})
		}
		for _, word := range s.operands {
			if s.is("cp mv cat tar zip base64 gzip openssl grep head tail") && keepsSecrets(word) && !slices.ContainsFunc(written, sameName(word)) {
				o.references = append(o.references, reference{name: word})
			}
		}
		if sends {
			o.texts, o.references = nil, nil // it writes the answer
		}
		for n, file := range written {
			if n == maxFiles {
				o.texts = nil
			}
			e.writes(file, outlet{texts: o.texts, references: o.references})
		}
	}
}

func sameName(a string) func(string) bool {
	return func(b string) bool { return baseName(a) == baseName(b) }
}

// written returns the files that the command plainly writes. The policy counts
// every operand of a program that it does not know.
func (s *step) written(files []policy.File) (names []string) {
	targets := map[string]bool{}
	for _, r := range s.Redirects {
		targets[baseName(r.Text)] = targets[baseName(r.Text)] || r.Writes
	}
	switch n := len(s.operands); {
	case s.is(webClients):
		for _, d := range s.downloads(nil) {
			targets[baseName(d.name)] = true
		}
	case s.is("dd"):
		targets[baseName(s.value("of"))] = true
	case n > 1 && (s.is("cp mv ln install rsync copy-item") || s.is("sed perl") && (s.flag("i") || s.has("--in-place"))):
		targets[baseName(s.operands[n-1])] = true
		if s.is("cp mv ln install") && strings.ContainsAny(s.operands[n-1][max(0, len(s.operands[n-1])-1):], "/~.") {
			names = append(names, path.Join(s.operands[n-1], baseName(s.operands[n-2])))
		}
	}
	all := s.is("tee sponge touch patch set-content add-content out-file")
	for _, f := range files {
		if f.Writes && (all || targets[baseName(f.Path)]) && !strings.HasPrefix(f.Path, "/dev/") {
			names = append(names, f.Path)
		}
	}
	if s.is("tar zip") && len(s.operands) > 1 {
		if i := slices.IndexFunc(s.operands, func(w string) bool { return holds(w, ".tar .tgz .zip") }); i >= 0 {
			names = append(names, s.operands[i])
		}
	}
	if code := s.code(); holds(code, "write append >>") {
		for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return strings.ContainsRune(" \n\"'(),;", r) }) {
			if strings.ContainsAny(word, "./") && lasting(word) != 0 {
				names = append(names, word)
			}
		}
	}
	return names
}

// carryCommand adds what a command is given. If it reads files, any that it names may be sent.
func (o *outlet) carryCommand(s *step, readsFiles bool) {
	for _, assignment := range s.Env {
		o.carry(assignment, true)
	}
	o.carry(s.Input, false)
	for i, word := range s.words {
		option := s.option(i)
		name, _, _ := strings.Cut(word, "=")
		slot := strings.HasPrefix(option, "-") && (secretName(option) || policy.Among(option, "-u --user --key")) ||
			strings.HasPrefix(word, "-") && (secretName(name) || policy.Among(name, "--header"))
		if header, _, ok := strings.Cut(word, ":"); ok && !strings.ContainsAny(header, " /") && (secretName(header) || holds(strings.ToLower(header), "auth api-key")) {
			slot = true
		}
		if scheme, rest, ok := strings.Cut(word, "://"); ok && !strings.Contains(scheme, " ") {
			if login, after, ok := strings.Cut(rest, "@"); ok && !strings.Contains(login, "/") {
				o.carry(login, true)
				word = after
			}
			// The query may end in a place for one, as in "?api_key=$KEY".
			if i := strings.LastIndexAny(word, "?&"); i > 0 {
				if name, value, _ := strings.Cut(word[i+1:], "="); strings.HasPrefix(value, "$") && !strings.HasPrefix(value, "$(") && (secretName(name) || name == "key") {
					o.carry(value, true)
					word = word[:i]
				}
			}
		}
		o.carry(word, slot)
		// A file is named as "f", "@f", "field=@f" or "field=<f".
		file := strings.TrimLeft(word[strings.LastIndexAny(word, "=@")+1:], "<")
		if readsFiles && file != "" && len(file) < 1024 && !strings.ContainsAny(file, " \n") && !strings.Contains(word, "://") && file[0] != '-' && !s.usedHere(i) && !policy.Among(option, "-o -O --output --exclude") {
			o.references = append(o.references, reference{file, slot, strings.Contains(word, "@") || option == "-T", !keepsSecrets(file)})
		}
	}
	for _, r := range s.Redirects {
		if !r.Writes {
			o.references = append(o.references, reference{name: r.Text, maybe: !keepsSecrets(r.Text)})
		}
	}
	if code := s.code(); code != "" {
		for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return strings.ContainsRune(" \n\"'(),;[]{}:+", r) }) {
			name := strings.TrimPrefix(word, "process.env.")
			if name == strings.ToUpper(name) && strings.Contains(name, "_") && secretName(name) {
				o.references = append(o.references, reference{name: "$" + name, credential: holds(strings.ToLower(code), "authorization api_key apikey")})
			} else if !strings.Contains(word, "process.env") && strings.ContainsAny(word, "./") && keepsSecrets(word) {
				o.references = append(o.references, reference{name: word})
			}
		}
		if holds(code, "os.environ) process.env) ENV.to_") {
			o.references = append(o.references, reference{name: "env"})
		}
	}
}

// usedHere reports whether the word at i names a file that the program only
// consults, such as a certificate or the key that it signs with.
func (s *step) usedHere(i int) bool {
	option, _, joined := strings.Cut(s.words[i], "=")
	if !joined || !strings.HasPrefix(option, "-") {
		option = s.option(i)
	}
	return policy.Among(option, "--cacert --capath --cert --key --proxy-cacert --ca-certificate --certificate --private-key -CAfile -cert -key --verify "+
		"--identity --netrc-file --kubeconfig --env-file -var-file --key-file --ssh-key-file") ||
		option == "-E" && s.is("curl") || policy.Among(option, "-i -F -o") && s.is("ssh scp sftp")
}

// carry adds a text, and the variables in it that are named as credentials.
func (o *outlet) carry(text string, credential bool) {
	if text == "" {
		return
	}
	o.texts = append(o.texts, carried{text, credential})
	for rest := text; ; {
		_, after, ok := strings.Cut(rest, "$")
		if !ok {
			return
		}
		rest = strings.TrimPrefix(strings.TrimPrefix(after, "{"), "env:")
		name := rest[:len(rest)-len(strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || !notInWord(r) }))]
		if len(name) < 96 && (secretName(name) || policy.Among(name, "DATABASE_URL REDIS_URL MONGODB_URI")) {
			o.references = append(o.references, reference{name: "$" + name, credential: credential || strings.HasSuffix(name, "_URL") && len(text) <= len(name)+3 && len(o.service) > 0})
		}
	}
}

// printsSecrets reports whether the command's output is credentials.
func (s *step) printsSecrets() bool {
	switch {
	case s.is("env set export declare"):
		return len(s.operands) == 0
	case s.is("printenv"):
		return len(s.operands) == 0 || slices.ContainsFunc(s.operands, secretName)
	case s.is("pass op"):
		return s.sub("show read item")
	case s.is(services + " security git npm secret-tool doppler"):
		words := nameWords(strings.Join(s.subcommand(), " "))
		return some(words, "token secret secrets secretsmanager password credential credentials kv") && !some(words, "set create delete list login add log commit checkout") ||
			s.is("aws") && s.sub("configure") && s.has("get") || s.is("heroku") && s.sub("config config:get") ||
			s.is("kubectl") && s.sub("config") && s.has("--raw --flatten")
	}
	return false
}
