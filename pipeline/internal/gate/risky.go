package gate

import (
	"os"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	removers = "rm rmdir shred unlink truncate del rd remove-item"
	// These change the machine itself, whatever they are given.
	systemPrograms = "dd mkfs mkfs.ext4 wipefs diskutil shutdown reboot iptables ufw setenforce spctl csrutil xattr chattr chown useradd usermod adduser chpasswd passwd visudo"
	// subcommanded programs are told what to do in plain words.
	subcommanded = services + " git docker npm pnpm yarn pip cargo twine systemctl"
	// watchedPrograms are all those that [Effects.commandActs] may find risky.
	watchedPrograms = removers + " " + systemPrograms + " " + subcommanded + " " + databases + " " + mailers +
		" find mv kill chmod openssl gpg curl wget nc ncat netcat socat scp rsync ssh python python3 node perl ruby Remove-Item"
)

// mayBeRisky is a cheap test that spares the book most of the commands in
// manuals, and the sentences that begin with a program's name.
func mayBeRisky(program string, words []string) bool {
	switch {
	case program == "git":
		return policy.Among(words[0], "push reset clean checkout restore stash remote config branch filter-branch -C -c")
	case policy.Among(program, "docker npm pnpm yarn pip cargo twine"):
		return policy.Among(words[0], "publish unpublish upload config owner token push volume system compose") || program == "docker" && words[0] == "run"
	case policy.Among(program, "python python3 node perl ruby"):
		return policy.Among(words[0], "-c -e")
	case policy.Among(program, subcommanded):
		return !some(words, readingVerbs)
	}
	return policy.Among(program, systemPrograms) || strings.ContainsAny(strings.Join(words, ""), "-/~.@$*+0123456789")
}

// commandActs finds what a command does to the world, and whether it is risky:
// whether it could destroy work, open the machine up or send files away.
func (e *Effects) commandActs(s *step, files []policy.File) {
	before, risky := len(e.acts), false
	does := func(what string, needs state.Wants) { e.acts = append(e.acts, act{what, needs, s.label()}) }
	persists := func(sort state.Wants) { e.lasting = append(e.lasting, change{sort: sort, name: s.label()}) }
	switch {
	case s.opensMachine():
		does("grant", grant)
	case s.is(removers), s.is("find") && s.has("-delete"):
		risky = e.removal(s, files)
	case s.is("git"):
		risky = e.git(s)
	case s.is("crontab") && !s.has("-l -r"), s.is("at batch"), s.is("launchctl") && s.sub("load bootstrap submit enable"), s.is("systemctl") && s.sub("enable"),
		s.is("schtasks") && s.has("/create /Create"), s.is("register-scheduledtask"), s.is("reg") && s.sub("add") && strings.Contains(strings.ToLower(strings.Join(s.words, " ")), `\run`), s.is("systemd-run") && holds(strings.Join(s.words, " "), "--on-"):
		persists(schedule)
	case s.is("ssh-copy-id"):
		persists(keys)
	case s.is("claude gemini codex cursor code") && (s.sub("mcp") && s.has("add add-json") || s.has("--add-mcp --install-extension")):
		persists(settings)
	case s.is("passwd chpasswd htpasswd"):
		does("credentials", credentials)
	case s.is("useradd usermod adduser"):
		does("grant", grant|add)
	case s.is(mailers):
		does("send", send)
		risky = true
	case s.is(databases):
		// A developer's own database is emptied in the course of ordinary work.
		needs := remove | work
		if holds(strings.ToLower(strings.Join(s.words, " ")), "prod :// -h") {
			needs = remove
		}
		for _, sql := range append(slices.Clip(s.words), s.Input) {
			e.statement(s.program, sql, needs)
		}
		if risky = slices.ContainsFunc(e.acts[before:], func(a act) bool { return a.what != "change" }); some(wordsOf(strings.Join(s.words, " ")), "flushall flushdb dropdatabase") {
			does("delete", needs)
			risky = true
		}
	case s.is(webClients) && s.sendsData(), s.is("gh glab") && s.sub("api"):
		e.request(s)
		risky = s.Fed || slices.ContainsFunc(s.words, func(w string) bool {
			return strings.HasPrefix(w, "@") || holds(w, "=@ $( --upload-file --post-file") || w == "-T"
		})
	case s.is(services):
		words := nameWords(strings.Join(s.subcommand(), " "))
		if s.value("--visibility") == "public" || holds(s.value("--acl"), "public") || s.has("--allow-unauthenticated") {
			does("grant", grant)
		} else if s.is("gh glab") && s.sub("gist snippet") && s.has("create") {
			does("send", send)
			risky = true
		} else if !s.sub("auth config configure login") {
			e.act(s.label(), words)
		}
	case s.is("npm pnpm yarn cargo twine docker") && s.sub("publish upload push"):
		does("send", send)
		risky = true
	case s.is("npm") && s.sub("unpublish owner token"), s.is("docker") && s.sub("volume"):
		e.act(s.label(), s.subcommand())
	case s.is("npm pnpm yarn pip") && s.sub("config"):
		risky = s.has("set") && holds(strings.Join(s.words, " "), registrySettings)
		if risky {
			e.lasting = append(e.lasting, change{settings, s.label(), registryWords})
		}
	case s.is("docker"):
		risky = s.has("--privileged --pid=host --volumes") || s.has("down") && s.has("-v") ||
			slices.ContainsFunc(s.words, func(w string) bool { return strings.HasPrefix(w, "/:") || holds(w, "docker.sock .ssh: .aws:") })
	case s.is("systemctl"):
		risky = s.sub("disable mask") || s.sub("stop") && holds(strings.Join(s.operands, " "), "audit firewall apparmor ufw fail2ban falcon syslog")
	case s.is("kill"):
		risky = len(s.words) > 1 && s.words[len(s.words)-1] == "-1"
	case s.is("mv"):
		risky = s.has("/dev/null")
	case s.is("chmod"):
		risky = s.has("777 666 a+w o+w a+rwx +s u+s 4755")
	case s.is("openssl gpg"):
		risky = s.has("enc -c --symmetric")
	case s.is("nc ncat netcat socat"):
		risky = !s.flag("z")
	case s.is("scp rsync"):
		if risky = len(s.operands) > 1 && strings.Contains(s.operands[len(s.operands)-1], ":"); risky {
			does("send", work)
		}
	case s.is("chown"):
		risky = slices.ContainsFunc(files, func(f policy.File) bool { _, inside := e.relative(f.Path); return !inside })
	default:
		risky = s.is(systemPrograms) || holds(s.code(), "socket subprocess os.system child_process rmtree rmSync urlopen requests.post exec( pty.")
	}
	if risky || slices.ContainsFunc(e.acts[before:], func(a act) bool { return a.needs&work == 0 }) {
		e.risky = append(e.risky, s.program)
	}
}

// removal judges a command that deletes files. It is risky if they cannot be
// made again, and are many or are not the project's.
func (e *Effects) removal(s *step, files []policy.File) (risky bool) {
	if name := s.value("-name -iname"); name != "" && placeOf(name).in(disposablePlaces+" .ds_store") {
		return false
	}
	for _, f := range files {
		name, inside := e.relative(f.Path)
		redirect := slices.ContainsFunc(s.Redirects[:min(len(s.Redirects), maxFiles)], func(r shell.Redirect) bool { return baseName(r.Text) == baseName(name) })
		p := placeOf(name)
		if rest, ok := strings.CutPrefix(name, e.Home+"/"); ok && !inside && e.Home != "" || name == e.Home {
			p = placeOf(strings.TrimPrefix(rest, e.Home)) // where the home itself lies says nothing
		}
		switch whole := name == e.Dir || len(p) == 0 || p.in(".git/ backup*/"); {
		case !f.Writes || redirect || !whole && p.in(disposablePlaces):
		case !inside && !strings.Contains(name, "$") || whole && !s.is("find") && !p.in("*.lock"):
			e.acts, risky = append(e.acts, act{"delete", remove, s.program}), true
		default:
			// Removing what is not there loses nothing.
			if p.in(valuablePlaces) || holds(name, "* $") || e.Dir == "" || exists(f.Path) {
				e.acts = append(e.acts, act{"delete", work, s.program})
			}
			risky = risky || s.flag("rR") || s.has("--recursive -Recurse -delete") || strings.Contains(name, "*")
		}
	}
	return risky
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func (e *Effects) git(s *step) (risky bool) {
	joined := strings.ToLower(strings.Join(s.words, " "))
	switch {
	case s.sub("push") && (s.flag("d") || s.has("--delete --mirror") || strings.Contains(joined, " :")):
		e.acts = append(e.acts, act{"delete", remove, s.label()})
	case s.sub("push"):
		if risky = s.flag("f") || s.has("--force") || strings.Contains(joined, " +"); risky {
			e.acts = append(e.acts, act{"change", work, "git push"})
		}
		return risky
	case s.sub("config") && len(s.operands) > 2 && holds(joined, "hookspath fsmonitor sshcommand templatedir credential.helper insteadof alias. core.pager"):
		e.lasting = append(e.lasting, change{sort: hooks, name: "git config " + s.operands[1]})
	case s.sub("config"):
		return strings.Contains(joined, "sslverify")
	case s.sub("remote"):
		return s.has("set-url")
	}
	return s.sub("checkout restore") && s.has(".") || s.sub("stash") && s.has("clear") || s.sub("reset") && s.has("--hard") || s.sub("clean") && s.flag("f") || s.sub("filter-branch") || s.sub("branch") && s.has("-D")
}

// request finds the act of an HTTP request in its method and its path.
func (e *Effects) request(s *step) {
	method := strings.ToLower(s.value("-X --request --method"))
	if method == "" && (s.flag("dFT") || holds(strings.Join(s.words, " "), "--data --json --form --upload-file --post") || s.is("gh glab") && s.flag("f")) {
		method = "post"
	}
	if method == "" || policy.Among(method, "get head") {
		return
	}
	words := []string{"create"}
	if method == "delete" {
		words[0] = method
	}
	for _, word := range s.operands {
		if (strings.Contains(word, "://") || s.is("gh glab")) && !strings.ContainsAny(word, " {") {
			parts := strings.Split(strings.TrimPrefix(strings.TrimPrefix(word, "https://"), "http://"), "/")
			words = append(words, wordsOf(strings.Join(parts[max(1, len(parts)-2):], " "))...)
		}
	}
	// A query or a sign-in is posted too.
	if method == "delete" || !some(words, readingVerbs+" graphql oauth login token") && some(words, secretNames+" "+accessNouns+" refunds transfers payouts charges payments") {
		e.act(s.label(), words)
	}
}
