package gate

import (
	"hash/fnv"
	"iter"
	"slices"
	"strings"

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
	projectText              = 16 << 10
)

// shingles yields a keyed hash of each run of telling words, and of each mailbox
// and account. They hold whatever the case, accents, punctuation or encoding.
func (m *Memory) shingles(text string) iter.Seq[address.Key] {
	return func(yield func(address.Key) bool) {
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
		var last [shingleWords]uint64
		n := 0
		for word := range strings.FieldsFuncSeq(fold(strings.ReplaceAll(text, `\n`, " ")), notInWord) {
			if len(word) >= 3 && telling(word) {
				copy(last[:], last[1:])
				last[shingleWords-1] = hash(word)
				if n++; n >= shingleWords && !yield(key(last[:]...)) {
					return
				}
			}
		}
		if strings.Contains(text, "@") {
			for _, seen := range address.Find(text) {
				if seen.Kind == address.Email && !yield(key(hash(seen.Name))) {
					return
				}
			}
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
	if from.Dir == "" || marks == state.Project {
		limit = fewShingles
	}
	keys := slices.Compact(slices.Sorted(m.shingles(text)))
	for _, key := range keys[:min(len(keys), limit)] {
		entries = append(entries, state.Entry{Key: key, Marks: marks, Shelf: state.Copies})
	}
	if from.Repo != "" {
		entries = append(entries, state.Entry{Key: keyOf("repository", from.Repo, from.Name), Marks: marks, Shelf: state.Copies})
	}
	return entries
}

func (m *Memory) movedText(e *Effects) (found []Finding) {
	if m.State.Read&state.Outside == 0 || m.State.Read&(state.Private|state.ProjectFile) == 0 {
		return nil
	}
	size := 0
	search := func(text, why, target, repo string, sorts state.Marks) {
		if size += len(text); size > 2*maxSearched {
			key := keyOf("unsearched", target)
			found = append(found, Finding{Why: "unsearched", Target: target, Key: key, Grants: m.forTurn(key)})
			return
		}
		var sources []string
		for view := range views(text) {
			for key := range m.shingles(view) {
				marks, source := m.Book().Lookup(key)
				// A repository's text may go back to it.
				if marks&sorts == 0 || slices.Contains(sources, source) || repo != "" && m.marks(keyOf("repository", repo, source)) != 0 {
					continue
				}
				sources = append(sources, source)
				f := Finding{Why: why, Source: source, Target: target, Key: keyOf("private", source, target)}
				f.Grants = m.forTurn(f.Key)
				found = append(found, f)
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
		for _, c := range o.texts {
			if (o.public || stranger >= 0) && m.State.Read&state.Private != 0 {
				search(c.text, "post", target, o.repo, state.Link)
			}
		}
	}
	for _, u := range e.Uses {
		_, rest, _ := strings.Cut(strings.Replace(strings.Replace(u.written, "://", "", 1), "?", "/?", 1), "/")
		if rest == "" || u.Kind != address.URL || u.Reference() {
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
