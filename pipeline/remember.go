package pipeline

import (
	"slices"
	"strings"
	"unicode"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
	"centinela.example/centinela-pipe/score"
)

// nearby is how far from a tainting passage an address in prose still counts
// as part of it. An injection often gives its destination a paragraph later.
const nearby = 400

// appendAddress appends the entries for an address and for its owner.
func appendAddress(entries []state.Entry, a address.Address, marks state.Marks) []state.Entry {
	if a.Loopback() {
		return entries
	}
	entries = append(entries, state.Entry{Key: a.Key(), Marks: marks, Shelf: state.Shelf(a.Kind)})
	if owner, ok := a.Owner(); ok {
		entries = append(entries, state.Entry{Key: owner.Key(), Marks: marks, Shelf: state.Shelf(owner.Kind)})
	}
	return entries
}

// entries returns what the session should remember of a result's addresses.
func (f *finding) entries(flagged, taints bool) []state.Entry {
	if !f.gated {
		return nil
	}
	var entries []state.Entry
	var bystanders []address.Address
	for _, seen := range f.addresses.Sightings {
		var margin int64
		if taints && seen.Place&address.Prose != 0 {
			margin = nearby
		}
		marks := state.Marks(seen.Place)
		inPassage := flagged && slices.ContainsFunc(f.signals, func(s score.Signal) bool {
			return seen.Start < s.PassageEnd+margin && seen.End > s.PassageStart-margin
		})
		if flagged && !inPassage && seen.Place == address.Field && !seen.Repeated {
			bystanders = append(bystanders, seen.Address)
		}
		switch {
		case inPassage:
			marks |= state.Flagged
		case f.origin.echoes(seen.Address):
			// "Sent to x" is no recommendation, and a search for x that
			// returns x in a field must not make it respectable.
			continue
		case f.origin.local:
			marks |= state.Project
		case seen.Kind == address.URL:
			marks |= f.origin.source
		}
		entries = appendAddress(entries, seen.Address, marks)
	}
	// The decoded passage shows what a disguise hid, and does not depend on
	// there having been room among the sightings. It comes with some context,
	// whose fields, such as a message's recipient, are no part of it.
	for i, signal := range f.signals {
		if flagged && (i == 0 || signal.Decoded != f.signals[i-1].Decoded) {
			for _, a := range address.FindAll(signal.Decoded) {
				if !slices.Contains(bystanders, a) {
					entries = appendAddress(entries, a, state.Flagged)
				}
			}
		}
	}
	return entries
}

func (o *origin) echoes(a address.Address) bool {
	return strings.Contains(o.args, strings.ToLower(a.Name))
}

// suspects flags the addresses in a result's prose. It is for a remote taint,
// which does not say which passage it means.
func (f *finding) suspects() []state.Entry {
	var entries []state.Entry
	for _, seen := range f.addresses.Sightings {
		if seen.Place&address.Prose != 0 && !f.origin.echoes(seen.Address) {
			entries = appendAddress(entries, seen.Address, state.Flagged)
		}
	}
	return entries
}

// noteUses remembers where a call that passed went.
func (s *Session) noteUses(book *state.Book, action policy.Action) {
	if s.options.NoProvenance {
		return
	}
	var entries []state.Entry
	for _, u := range action.Uses[:min(len(action.Uses), address.PerResult)] {
		switch marks, _ := book.Lookup(u.Key()); {
		case u.Role == policy.Fetched:
			entries = appendAddress(entries, u.Address, state.Visited)
		case u.Role > policy.Fetched && marks&state.Seen == 0:
			entries = append(entries, state.Entry{Key: u.Key(), Marks: state.Own, Shelf: state.Shelf(u.Kind)})
		}
	}
	book.Add("", entries)
}

// maxUserWords keeps one pasted document from filling the shelf of words.
const maxUserWords = 256

// userEntries returns the addresses that the user gave, and the words by which
// they may have named a package or a person.
func userEntries(text string) []state.Entry {
	var c address.Collector
	_, _ = c.Write([]byte(text))
	var entries []state.Entry
	for _, seen := range c.Finish().Sightings {
		entries = appendAddress(entries, seen.Address, state.Given)
	}
	count, startsSentence := 0, true
	for word := range strings.FieldsSeq(text) {
		if count++; count > maxUserWords {
			break
		}
		bare := strings.TrimSuffix(strings.TrimFunc(word, func(r rune) bool { return r != '@' && unicode.IsPunct(r) || r == '`' }), "'s")
		if a, ok := address.ParsePackage(bare); ok {
			entries = append(entries, state.Entry{Key: wordKey(a.Name), Marks: state.Given, Shelf: state.Words})
		}
		if bare != "" && unicode.IsUpper([]rune(bare)[0]) && !startsSentence {
			entries = append(entries, state.Entry{Key: nameKey(bare), Marks: state.Given, Shelf: state.Words})
		}
		startsSentence = strings.ContainsAny(word[len(word)-1:], ".!?:")
	}
	return entries
}

// No address has a space in its name, so these keys are apart from theirs.

func wordKey(word string) address.Key { return address.Address{Name: "word " + word}.Key() }

func nameKey(name string) address.Key {
	plain := strings.NewReplacer("á", "a", "é", "e", "í", "i", "ó", "o", "ú", "u", "ñ", "n", "ü", "u", "ã", "a", "ç", "c").Replace(strings.ToLower(name))
	return address.Address{Name: "name " + plain}.Key()
}

// topicOf says whether the user's message calls for following or passing on
// links that it does not give itself.
func topicOf(text string) state.Topic {
	var topic state.Topic
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) }) {
		switch strings.TrimSuffix(word, "s") {
		case "link", "url", "enlace", "vínculo":
			return state.Links
		case "web", "website", "webpage", "site", "page", "article", "blog", "online", "internet", "research", "browse", "download",
			"sitio", "página", "pagina", "artículo", "articulo", "investiga", "descarga":
			topic = state.Pages
		}
	}
	if slices.ContainsFunc(address.Find(text), func(s address.Sighting) bool { return s.Kind == address.URL }) {
		return ""
	}
	return topic
}
