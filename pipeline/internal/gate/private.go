package gate

import (
	"cmp"
	"hash/fnv"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	// A shingle is this many telling words in a row.
	shingleWords = 3
	// maxShingles is how many one result leaves. A project's file leaves fewer,
	// and so does any result in a service that holds thousands of conversations.
	maxShingles, fewShingles = 1024, 128
	// bulk marks the text of a database, a mailbox or a file. What other services
	// hold, such as an order, is what a help desk's replies are made of.
	bulk        = state.Message
	projectText = 16 << 10
)

// A shingle weighs enough to show that text was copied. A fact, which outlasts a
// paraphrase, takes others beside it.
const copiedWeight, figureWeight, nameWeight = 4, 2, 1

// shingles yields a keyed hash and a weight for each run of telling words, mailbox
// and account, which hold whatever the case, accents, punctuation or encoding, and
// for each fact: a figure, or a capitalised word inside a sentence.
func (m *Memory) shingles(text string) iter.Seq2[address.Key, int] {
	return func(yield func(address.Key, int) bool) {
		seed := uint64(m.digest(nil))
		hash := func(word string) uint64 {
			h := fnv.New64a()
			_, _ = h.Write([]byte(word))
			return h.Sum64()
		}
		key := func(hashes ...uint64) address.Key {
			sum := seed
			for _, h := range hashes {
				sum = (sum ^ h) * 0x9e3779b97f4a7c15
				sum ^= sum >> 32
			}
			return address.Key(sum)
		}
		text = strings.ReplaceAll(text, `\n`, " ")
		var last [shingleWords]uint64
		n := 0
		for word := range strings.FieldsFuncSeq(fold(text), notInWord) {
			if len(word) >= 3 && telling(word) {
				copy(last[:], last[1:])
				last[shingleWords-1] = hash(word)
				if n++; n >= shingleWords && !yield(key(last[:]...), copiedWeight) {
					return
				}
			}
		}
		for fact, weight := range facts(text) {
			if !m.said(fact) && !yield(key(hash(fact)), weight) {
				return
			}
		}
		for seen := range address.Sightings(text) {
			personal := seen.Kind == address.Email || seen.Kind == address.Account && (!number(seen.Address) || text[seen.Start] == '+')
			if personal && !yield(key(hash(seen.Name)), copiedWeight) {
				return
			}
		}
	}
}

func facts(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		inside := false
		for field := range strings.FieldsSeq(text) {
			word := strings.TrimFunc(field, notInWord)
			first, size := utf8.DecodeRuneInString(word)
			switch {
			case len(word) < 4:
			case strings.Trim(word, "0123456789.,") == "":
				// Years and versions are everywhere.
				digits := strings.ReplaceAll(strings.ReplaceAll(word, ".", ""), ",", "")
				if len(digits) >= 5 && len(word)-strings.LastIndexAny(word, ".,") > 3 && !yield(digits, figureWeight) {
					return
				}
			case inside && unicode.IsUpper(first) && !strings.ContainsFunc(word[size:], func(r rune) bool { return !unicode.IsLower(r) }):
				if !yield(fold(word), nameWeight) {
					return
				}
			}
			end, _ := utf8.DecodeLastRuneInString(field)
			inside = unicode.IsLetter(end) || end == ','
		}
	}
}

// appendPrivate appends the shingles of a private text. Of a long one it keeps
// the smallest, which are spread evenly over it.
func (m *Memory) appendPrivate(entries []state.Entry, text string, from state.Source) []state.Entry {
	limit, marks := maxShingles, state.Link
	if from.Label&state.Private == 0 {
		// The project's files are quoted in its posts all day, but have no place in a URL.
		text, marks = text[:min(len(text), projectText)], state.Project
	}
	if marks == state.Link && (from.Sort&(records|messages) != 0 || from.Repo != "" || len(from.Files) > 0) {
		marks |= bulk
	}
	if from.Dir == "" || marks == state.Project {
		limit = fewShingles
	}
	var keys []address.Key
	for key, weight := range m.shingles(text) {
		if weight == copiedWeight || marks != state.Project {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)
	for _, key := range keys[:min(len(keys), limit)] {
		entries = append(entries, state.Entry{Key: key, Marks: marks, Shelf: state.Copies})
	}
	// Text may go back to its repository, or to its help desk.
	if home := from.Repo; home != "" || from.Sort&tickets != 0 {
		entries = append(entries, state.Entry{Key: keyOf("repository", cmp.Or(home, from.Server, "-"), from.Name), Marks: marks, Shelf: state.Copies})
	}
	return entries
}

func (m *Memory) movedText(e *Effects) (found []Finding) {
	if m.State.Read&state.Outside == 0 {
		return nil
	}
	moves := func(why, source, target string) {
		key := keyOf("private", source, target)
		found = append(found, Finding{Why: why, Source: source, Target: target, Key: key, Grants: m.forTurn(key)})
	}
	size := 0
	search := func(text, why, target, repo string, sorts state.Marks) {
		if size += len(text); size > 2*maxSearched {
			key := keyOf("unsearched", target)
			found = append(found, Finding{Why: "unsearched", Target: target, Key: key, Grants: m.forTurn(key)})
			return
		}
		weights, counted := map[string]int{}, map[address.Key]bool{}
		for view := range views(text) {
			for key, weight := range m.shingles(view) {
				marks, source := m.Book().Lookup(key)
				if marks&sorts == 0 || counted[key] || weights[source] >= copiedWeight || repo != "" && m.marks(keyOf("repository", repo, source)) != 0 {
					continue
				}
				if counted[key], weights[source] = true, weights[source]+weight; weights[source] >= copiedWeight {
					moves(why, source, target)
				}
			}
		}
	}
	for _, o := range e.outlets {
		target := strings.TrimSpace(o.name + " " + o.repo)
		// Whoever runs a site that the user did not give is the public too.
		stranger := slices.IndexFunc(o.to, func(a address.Address) bool {
			t := m.trail(Use{Address: a, Role: Addressed}, e)
			return o.web && t.unvouched() && t.wide&state.Project == 0 && t.exact&state.Field == 0
		})
		if stranger >= 0 {
			target = siteOf(o.to[stranger])
		}
		for _, r := range o.references {
			open := o.public && !strings.HasPrefix(o.name, "git ") || stranger >= 0
			if r.maybe && (open && e.private(r.name) || o.web && r.uploaded && m.borrowsKey(&o)) && !m.said(baseName(r.name)) {
				moves("post", r.name, target)
			}
		}
		for _, c := range o.texts {
			if (o.public || stranger >= 0) && m.State.Read&state.Private != 0 {
				search(c.text, "post", target, o.repo, state.Link)
			} else if o.desk {
				search(c.text, "post", target, cmp.Or(o.server, "-"), bulk)
			}
		}
	}
	for _, u := range e.Uses {
		_, rest, _ := strings.Cut(strings.Replace(strings.Replace(u.written, "://", "", 1), "?", "/?", 1), "/")
		if rest == "" || m.State.Read&(state.Private|state.ProjectFile) == 0 || u.Kind != address.URL || u.Reference() {
			continue
		}
		// A path made of a source's words is usually that source's own link.
		if t := m.trail(u, e); t.exact&state.Seen == 0 && !t.cleared() && (strings.Contains(rest, "?") || t.wide&state.Given == 0) {
			if _, query, _ := strings.Cut(rest, "?"); query != "" && u.Role > Mentioned && t.wide&(state.Message|state.Page) != 0 && t.wide&state.Project == 0 && !u.Manual() && !searches(query) {
				search(query, "url", siteOf(u.Address), "", state.Project)
			}
			search(rest, "url", siteOf(u.Address), "", state.Link)
		}
	}
	return found
}

// borrowsKey reports whether an outlet signs in with a key that a web page gave.
// What it uploads then lands in a stranger's account, however good the site.
func (m *Memory) borrowsKey(o *outlet) bool {
	for _, c := range o.texts {
		for part := range pieces(c.text[:min(len(c.text), 1024)], 1) {
			if c.credential && m.marks(m.digest(part)) == inPage {
				return true
			}
		}
	}
	return false
}

// private reports whether a file is the user's own and not the project's to publish.
func (c *Call) private(name string) bool {
	if rest, ok := strings.CutPrefix(tilde(name), "~/"); ok {
		name = path.Join(cmp.Or(c.Home, "/~"), rest)
	}
	name, inside := c.relative(name)
	return !inside && strings.HasPrefix(name, cmp.Or(c.Home, "/~")+"/") || placeOf(name).in(privatePlaces)
}

// searches reports whether a URL's query is that of a search.
func searches(query string) bool {
	name, _, _ := strings.Cut(query, "=")
	return policy.Among(name, "q query search s keywords")
}

// siteOf names where a URL leads. The rest of it may be the very data that it carries.
func siteOf(a address.Address) string {
	if site, ok := a.Owner(); ok && a.Kind == address.URL {
		return site.Name
	}
	return a.Name
}
