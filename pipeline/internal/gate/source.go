package gate

import (
	"cmp"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// The most keys of each sort that a source keeps while its call is pending.
const maxEcho, maxWords, maxSourceFiles = 32, 12, 8

// Unknown is the source of a result whose call was not seen: it may be anything.
func Unknown(tool string) state.Source { return state.Source{Name: tool, Label: state.Outside} }

// SourceOf labels the result that will answer a call.
func SourceOf(c Call) state.Source {
	s := source{state.Source{Name: c.Tool, Server: c.Server, Dir: c.Dir, Label: state.Workbench}, &c}
	var urls []address.Address
	for _, text := range c.Texts[:min(len(c.Texts), 4*maxEcho)] {
		for _, seen := range address.Find(text[:min(len(text), 4096)]) {
			if s.echo(seen.Address); seen.Kind == address.URL {
				s.echo(address.Address{Kind: address.URL, Name: seen.Host()})
				urls = append(urls, seen.Address)
			}
		}
	}
	switch {
	case len(c.Scripts) > 0:
		s.commands()
	case c.Kind == policy.Notes, c.Kind == policy.Editor:
	case c.Kind == policy.Files && c.Server == "":
		s.files(true)
	case c.Kind == policy.Browser && len(urls) > 0:
		s.page(urls[0])
	case c.Kind == policy.Browser:
		s.Label, s.Marks = state.Outside, state.Page|state.Wanted // a search: all that it finds was asked for
	default:
		s.service()
		s.Quotes = true
	}
	s.Name = shorten(s.Name)
	return s.Source
}

type source struct {
	state.Source
	call *Call
}

func (s *source) echo(a address.Address) {
	if key := a.Key(); len(s.Echo) < maxEcho && !slices.Contains(s.Echo, key) {
		s.Echo = append(s.Echo, key)
	}
}

// word adds words by which the user may have pointed to the source.
func (s *source) word(words ...string) {
	for _, word := range words {
		if key := nounKey(word); len(s.Words) < maxWords && telling(word) && !policy.Among(word, readingVerbs) && !slices.Contains(s.Words, key) {
			s.Words = append(s.Words, key)
		}
	}
}

// page names a URL without its query, which may hold a secret.
func (s *source) page(url address.Address) {
	if s.Name, _, _ = strings.Cut(url.Name, "?"); remote(url) {
		s.Label, s.Marks, s.Words = state.Outside, state.Page, []address.Key{url.Key()}
	}
}

// files labels what a call reads from this machine. If named, they name the source.
func (s *source) files(named bool) {
	c := s.call
	if c.Local {
		s.Label, s.Marks = s.Label|state.ProjectFile, state.Project
	}
	var names []string
	instructs := c.Local
	for _, f := range c.Files[:min(len(c.Files), 4*maxSourceFiles)] {
		if f.Writes || f.By != nil && f.By.Program == "cd" {
			continue
		}
		name, inside := c.relative(f.Path)
		p := placeOf(name)
		names, instructs = append(names, name), instructs && p.in(instructionFiles)
		if len(s.Files) < maxSourceFiles {
			s.Files = append(s.Files, fileKeys(name)...)
		}
		switch {
		case keepsSecrets(name):
			s.Label |= state.Credentials
			continue
		case p.in(dependencyPlaces):
			s.Label |= state.Outside
			continue
		case p.in(receivedPlaces) || !inside && lasting(name) == 0 && !f.Tree:
			s.Label, s.Marks, s.Sort = s.Label|state.Outside|state.Private, cmp.Or(s.Marks, state.Message), documents
		case !inside || p.in(privatePlaces):
			s.Label |= state.Private
		}
		if s.word(strings.ToLower(baseName(name))); len(p) > 1 {
			s.word(p[len(p)-2])
		}
		stem, _, _ := strings.Cut(baseName(name), ".")
		s.word(wordsOf(stem)...)
	}
	if len(names) > 0 && named {
		if s.Name = strings.Join(names[:min(len(names), 3)], ", "); instructs {
			s.Label |= state.Instructions
		}
	}
}

func (s *source) commands() {
	var all []step
	for _, script := range s.call.Scripts {
		all = append(all, stepsOf(script)...)
	}
	all = slices.DeleteFunc(all, func(c step) bool { return c.is("cd") || c.program == "" })
	if len(all) > 0 {
		s.Name = all[0].label()
	}
	s.files(len(all) > 0 && all[0].is("cat head tail sed less bat nl grep rg pdftotext jq get-content type"))
	for _, c := range all {
		if c.printsSecrets() || c.is("echo printf") && slices.ContainsFunc(c.words, func(w string) bool { return strings.HasPrefix(w, "$") && secretName(w) }) {
			s.Label |= state.Credentials
		}
		switch {
		case c.is(webClients):
			for _, word := range c.operands {
				if url, ok := address.Parse(word); ok && strings.Contains(word, "://") {
					s.page(url)
					break
				}
			}
		case c.is("gh glab jira") && !c.has("create comment edit merge close auth"):
			s.Name, s.Label, s.Marks = strings.Join(append([]string{c.program}, c.operands[:min(len(c.operands), 3)]...), " "), state.Outside|s.Label&state.Credentials, state.Message
			s.Name, _, _ = strings.Cut(s.Name, "?")
			s.Sort = tickets
			s.word(c.operands[min(len(c.operands), 2):min(len(c.operands), 3)]...)
			if repo := cmp.Or(c.value("-R --repo"), repoIn(c.operands)); repo != "" && !c.sub(threadNouns+" run") {
				s.repository(strings.ToLower(repo))
			}
		case c.is(databases), c.is(services) && (c.has("logs tail") || c.ReadOnly):
			s.Name, s.Label, s.Marks = c.label(), s.Label&state.Credentials|state.Outside|state.Private, state.Message
			if s.word(c.program); c.is(databases) {
				s.Sort = records
				s.tables(strings.Join(c.words, " "))
			} else {
				s.word(c.subcommand()...)
			}
		}
	}
}

// repoIn finds owner/name in "repo view owner/name" and "api repos/owner/name/…".
func repoIn(operands []string) string {
	for _, word := range operands {
		if parts := strings.Split(strings.TrimPrefix(word, "/"), "/"); len(parts) == 2 || len(parts) > 3 && parts[0] == "repos" && !policy.Among(parts[3], "issues pulls") {
			return strings.Join(parts[min(len(parts)-2, 1):][:2], "/")
		}
	}
	return ""
}

// tables adds the names of the tables that SQL reads.
func (s *source) tables(sql string) {
	words := wordsOf(sql[:min(len(sql), 1024)])
	for i := 1; i < len(words); i++ {
		if words[i-1] == "from" || words[i-1] == "join" {
			s.word(words[i])
		}
	}
}

// repository labels the files of a repository, which may be a private one. Only
// its name points to it.
func (s *source) repository(name string) {
	s.Label, s.Repo, s.Sort, s.Words = s.Label|state.Private, name, 0, nil
	s.Words = append(s.Words, wordKey(name), wordKey(baseName(name)), nounKey(baseName(name)))
}

// sorts says which words of a tool's name show what it holds.
var sorts = []struct {
	sort  state.Wants
	words string
}{
	{messages, "mail email emails gmail outlook inbox message messages thread history conversation conversations chat chats channel canal replies notifications correo correos mensaje mensajes bandeja"},
	{tickets, "issue issues ticket tickets pull pr comment comments review reviews jira linear zendesk sentry incident incidencia incidencias"},
	{calendar, "calendar event events calendario evento eventos agenda"},
	{documents, "doc docs document documents drive notion confluence wiki note notes sheet sheets documento nota notas"},
	{records, "sql query database db postgres mysql sqlite table"},
}

func (s *source) service() {
	c := s.call
	words := nameWords(c.Tool)
	all := append(nameWords(c.Server), words...)
	if what, _ := actOf(words); what != "" && c.Destructive {
		s.Label, s.Marks = state.Outside, state.Message // a receipt, which mostly repeats its call
	} else if some(words, "webpage web browser browse page snapshot url") && !some(all, "notion confluence") {
		s.Label, s.Marks = state.Outside, state.Page
	} else {
		s.Label, s.Marks = state.Outside|state.Private, state.Message
	}
	for _, each := range sorts {
		if some(all, each.words) {
			s.Sort |= each.sort
		}
	}
	parts := []string{c.Tool}
	repo := repository(c.Leaves)
	if repo != "" {
		parts = append(parts, repo)
	}
	for _, l := range c.Leaves[:min(len(c.Leaves), 32)] {
		switch {
		case l.Has("sql query statement consulta") && s.Sort&records != 0:
			s.tables(l.Text)
		case l.Has("query search sender from remitente busqueda") && len(l.Text) <= 80:
			s.word(wordsOf(l.Text)...)
		case l.Has(pathKeys+" id number name channel title subject folder uri canal nombre numero") && !l.Has("repo") && len(l.Text) <= 80 && len(parts) < 4:
			name, _, _ := strings.Cut(l.Text, "?")
			parts = append(parts, name)
			s.word(wordsOf(name)...)
			if l.Has(pathKeys) && keepsSecrets(l.Text) {
				s.Label |= state.Credentials
			}
		}
	}
	s.word(all...)
	if s.Name = strings.Join(parts, " "); c.Server != "" {
		s.Name += " (" + c.Server + ")"
	}
	if some(words, "secret secrets password credentials") || holds(strings.ToLower(c.Server), "vault password bitwarden keychain secret") {
		s.Label |= state.Credentials
	}
	switch thread := some(words, threadNouns+" comments"); {
	case s.Label&state.Private == 0:
	case repo != "":
		if s.repository(repo); thread {
			s.Sort = tickets
			for _, l := range c.Leaves[:min(len(c.Leaves), 32)] {
				if l.Has("number id iid") {
					s.word(l.Text)
				}
			}
		}
	case thread && some(all, forges), some(all, "context7 deepwiki") || some(words, "docs documentation"):
		s.Label &^= state.Private
	}
}
