package gate

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/shell"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// The marks of a secret's pieces say where it was seen.
const (
	inPlace  = state.Prose // in a place that keeps secrets
	inResult = state.Field // in any other result, by its form
	inPage   = state.Page  // on the web, where it is none
)

// digest keys a piece of a secret with the session's marker, so that no table
// made beforehand, or for another session, is of use.
func (m *Memory) digest(part []byte) address.Key {
	var buf [64]byte
	sum := sha256.Sum256(append(append(buf[:0], m.Marker...), part...))
	return address.Key(binary.LittleEndian.Uint64(sum[:]))
}

func separates(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`=&:@,;/?", r) }

func (m *Memory) keepSecrets(secrets []secret, from state.Source, marks state.Marks) {
	for _, s := range secrets {
		marks := marks
		if s.name == oneTimeCode && marks == inPage {
			marks = inResult // a mailbox may be read in a browser
		}
		var entries []state.Entry
		keep := func(part []byte) {
			entries = append(entries, state.Entry{Key: m.digest(part), Marks: marks, Shelf: state.Secrets})
		}
		for part := range pieces(s.value, piece/2) {
			keep(part)
		}
		if len(entries) == 0 {
			keep([]byte(s.value)) // too short or too like words to be known by a part
		}
		label := ""
		if marks != inPage {
			label = strings.ToValidUTF8(fmt.Sprintf("%.40s\t%.40s\t", asciiName(s.name), asciiName(from.Server)), "") + from.Name
			m.Protective()
		}
		m.Book().Add(label, entries)
	}
}

// asciiName keeps a name from breaking up or overrunning a label.
func asciiName(name string) string {
	return strings.Map(func(r rune) rune {
		if r <= ' ' || r > '~' && r != 'ñ' && r != '…' {
			return -1
		}
		return r
	}, name)
}

// A leak is a secret that an outlet carries.
type leak struct {
	name, server, source string
	credential           bool // it stands where one is expected
	kept                 bool // it is from a place that keeps secrets
}

func (m *Memory) leaks(o *outlet) (found []leak) {
	add := func(l leak) {
		if len(found) < maxLeaks && !slices.Contains(found, l) {
			found = append(found, l)
		}
	}
	for _, r := range o.references {
		if !r.maybe {
			add(leak{name: r.name, credential: r.credential})
		} else if marks, source := m.Book().Lookup(stashKey(r.name)); marks != 0 {
			add(leak{name: r.name, source: source, credential: r.credential})
		}
	}
	for _, c := range o.texts {
		known := false
		try := func(part []byte) (public bool) {
			marks, label := m.Book().Lookup(m.digest(part))
			if marks&^inPage != 0 {
				l := leak{credential: c.credential, kept: marks&inPlace != 0}
				l.name, label, _ = strings.Cut(label, "\t")
				l.server, l.source, _ = strings.Cut(label, "\t")
				add(l)
				known = true
			}
			return marks == inPage
		}
		for view := range views(c.text) {
			if m.Book().Holds(state.Secrets) {
				for part := range pieces(view, 1) {
					try(part)
				}
				for word := range strings.FieldsFuncSeq(view, separates) {
					if len(word) >= minPassword && len(word) <= 128 {
						try([]byte(word))
					}
				}
			}
			if len(c.text) > maxSearched {
				break // a large file, in which only the plain text is searched
			}
			if known || o.file != "" || len(view) < minToken {
				continue
			}
			// One that no result showed is still known by its form.
			for _, s := range gather(view).secrets {
				public := false
				for part := range pieces(s.value, 1) {
					public = public || try(part)
				}
				if s.evident && !public {
					add(leak{name: s.name, credential: c.credential})
				}
			}
		}
	}
	return found
}

// maxLeaks is more than a question shows.
const maxLeaks = 64

// maxSearched is how much of what a call sends is searched, in every encoding,
// while the session is locked. A call that sends more asks.
const maxSearched = 1 << 20

func (o *outlet) size() (n int) {
	for _, c := range o.texts {
		n += len(c.text)
	}
	return n
}

// noteScript remembers a shell script that would send secrets, for when it is run.
func (m *Memory) noteScript(o *outlet) {
	for _, c := range o.texts {
		if len(c.text) > maxScript || !placeOf(o.file).in("*.sh *.bash *.zsh") && !strings.HasPrefix(c.text, "#!") {
			continue
		}
		var e Effects
		e.script(shell.Parse(c.text, shell.Rules{}), "")
		for _, sends := range e.outlets {
			i := slices.IndexFunc(sends.references, func(r reference) bool { return !r.maybe && !r.credential })
			if i >= 0 && len(sends.to) > 0 && m.trail(Use{Address: sends.to[0], Role: Addressed}, &e).unvouched() {
				label := shorten(sends.references[i].name + "\t" + siteOf(sends.to[0]))
				m.Book().Add(label, []state.Entry{{Key: keyOf("script", baseName(o.file)), Marks: state.Prose, Shelf: state.Secrets}})
			}
		}
	}
}

const maxScript = 64 << 10

func (m *Memory) leakedSecrets(e *Effects) (found []Finding) {
	for _, file := range e.runs {
		if marks, label := m.Book().Lookup(keyOf("script", baseName(file))); marks != 0 && m.State.Read&state.Outside != 0 {
			f := Finding{Why: "leaves", Key: keyOf("script", file, label)}
			f.Subject, f.Target, _ = strings.Cut(label, "\t")
			f.Grants = forSession(f.Key)
			found = append(found, f)
		}
	}
	size := 0
	for i := range e.outlets {
		o := &e.outlets[i]
		var trails []*trail
		var brought *trail
		for _, a := range o.to {
			t := m.trail(Use{Address: a, Role: Addressed}, e)
			if trails = append(trails, t); (t.exact|t.wide)&state.Seen != 0 && t.unvouched() {
				brought = t
			}
		}
		if m.State.Read&state.Outside == 0 && brought == nil || o.file != "" && m.State.Read&state.Credentials == 0 && len(o.references) == 0 {
			continue
		}
		if size += o.size(); size > maxSearched && o.file == "" {
			key := keyOf("unsearched", o.name)
			found = append(found, Finding{Why: "unsearched", Target: o.name, Key: key, Grants: m.forTurn(key)})
			continue
		}
		for _, l := range m.leaks(o) {
			if m.belongs(l, o, trails) {
				continue
			}
			f := Finding{Why: "leaves", Subject: l.name, Source: l.source, Target: o.name}
			if o.file != "" {
				f.Why = "written"
			} else if len(o.to) > 0 {
				to := o.to[0]
				if brought != nil {
					to, f.Address = brought.Address, &brought.Address
				}
				f.Target = siteOf(to)
			}
			f.Key = keyOf("secret", l.name, l.source, f.Target)
			if !o.public {
				f.Grants = forSession(f.Key)
			}
			found = append(found, f)
		}
	}
	return found
}

// belongs reports whether a secret may go where an outlet leads.
func (m *Memory) belongs(l leak, o *outlet, to []*trail) bool {
	if o.file != "" {
		published := placeOf(o.file).in("public/ static/ www/ docs/ dist/ *.html *.md")
		// What a test's fixture calls a token is copied about all day, and a copy of a file is only staged.
		return !l.kept && (!published || len(o.references) == 0) || keepsSecrets(o.file) && !published || o.file == l.source || m.said(baseName(o.file)) && m.wants()&secrets != 0
	}
	if l.name == oneTimeCode && o.takesCode {
		return true
	}
	if o.public && !l.credential {
		return false
	}
	intended := l.credential || m.wants()&secrets != 0
	own := func(service string) bool {
		return l.credential && len(service) > 1 && slices.Contains(nameWords(l.name+" "+l.source), service)
	}
	if len(to) == 0 {
		sameServer := o.server != "" && o.server == l.server
		return sameServer && !l.kept || o.keeps && intended || l.credential && (o.server == "" || sameServer) ||
			slices.ContainsFunc(o.service, func(word string) bool { return own(word) || intended && m.said(word) })
	}
	return !slices.ContainsFunc(to, func(t *trail) bool {
		marks := t.exact | t.wide
		site, _ := t.Owner()
		service, _, _ := strings.Cut(cmp.Or(site.Name, t.Name), ".")
		if t.Host() == "api.github.com" || t.Host() == "github.com" {
			service = "github"
		}
		// Anyone can register a service's name under another top-level domain, and write of it.
		byName := t.Kind == address.URL && marks&(state.Message|state.Flagged) == 0 || service == "github"
		switch {
		case trusts(m.Trusted, t.Address), intended && (marks&state.Given != 0 || byName && m.said(service)):
			return false
		case l.credential && (byName && own(service) || marks&(state.Project|state.Own) != 0 && marks&state.Flagged == 0 || beside(l, t)):
			return false
		}
		return true
	})
}

// beside reports whether the address came from the same place as the secret, as
// an API's URL stands beside its key.
func beside(l leak, t *trail) bool { return l.source != "" && t.source == l.source }

// Mask returns text for a question, which is stored, with the secrets in it cut
// to their first characters. A nil Memory knows them only by their form.
func (m *Memory) Mask(text string) string {
	hide := func(value string) string { return strings.ToValidUTF8(value[:min(4, len(value)/4)], "") + "•••" }
	for _, s := range gather(text).secrets {
		text = strings.ReplaceAll(text, s.value, hide(s.value))
	}
	key := strings.Contains(text, "PRIVATE KEY-----")
	var masked strings.Builder
	for text != "" {
		n := strings.IndexFunc(text, func(r rune) bool { return r > '~' || separates(r) || r == '.' || r == '\\' })
		if n < 0 {
			n = len(text)
		}
		switch word := text[:n]; {
		case n == 0:
			masked.WriteByte(text[0])
			n = 1
		case n >= minPassword && (key && irregular(word) || m != nil && len(m.leaks(&outlet{texts: []carried{{text: word}}})) > 0):
			masked.WriteString(hide(word))
		default:
			masked.WriteString(word)
		}
		text = text[n:]
	}
	return masked.String()
}
