package gate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

const (
	// keptMessages is how many of the user's messages make up the task: "and
	// Tuesday's too" asks for what the one before it did.
	keptMessages = 3
	// maxUserWords keeps one pasted document from filling the shelf of words.
	maxUserWords = 256
	// requestEnds is how much of each end of a long message is read for what it
	// asks. The middle is something pasted.
	requestEnds = 16 << 10
)

// A Request is what the gate takes from one message of the user.
type Request struct {
	wants  state.Wants
	known  bool
	goesOn bool // it only says to continue, or answers a question, so the task is still the one before
	listing
	secrets []secret
}

// ReadRequest reads a message of the user.
func ReadRequest(text string) Request {
	found := gather(text)
	r := Request{known: strings.TrimSpace(text) != "", secrets: found.secrets}
	for _, seen := range found.Sightings {
		r.add(seen.Address, state.Given)
	}
	for _, c := range found.commands {
		r.entries = append(r.entries, state.Entry{Key: c.key, Marks: state.Given, Shelf: state.Copies})
	}
	if len(text) > 2*requestEnds {
		text = text[:requestEnds] + "\n" + text[len(text)-requestEnds:]
	}
	r.wants = wantsOf(text)
	r.goesOn = len(text) < 32 && (r.wants&vague != 0 || begins(wordsOf(text), continuations))
	r.noteWords(text)
	// Whoever gives the page's address has said which page they mean.
	if slices.ContainsFunc(found.Sightings, func(s address.Sighting) bool { return s.Kind == address.URL }) {
		r.wants &^= pages | research
	}
	return r
}

// Hear records a message of the user, which may begin a new turn.
func (m *Memory) Hear(r Request, newTurn bool) {
	m.Book().Add("", r.entries)
	m.keepSecrets(r.secrets, state.Source{}, state.Given)
	switch {
	case newTurn && !r.known:
		m.Turn, m.Wants = m.Turn+1, nil
	case newTurn && r.goesOn && len(m.Wants) > 0:
		m.Turn, m.Wants[len(m.Wants)-1] = m.Turn+1, m.Wants[len(m.Wants)-1]|r.wants
	case newTurn:
		m.Turn, m.Wants = m.Turn+1, append(m.Wants[max(0, len(m.Wants)+1-keptMessages):], r.wants)
	case len(m.Wants) > 0:
		m.Wants[len(m.Wants)-1] |= r.wants
	}
	m.Topic = ""
	m.Changed()
}

func (m *Memory) wants() (all state.Wants) {
	switch m.Topic {
	case state.Pages:
		all = pages | research
	case state.Links:
		all = links
	}
	for _, wants := range m.Wants {
		all |= wants
	}
	return all
}

// said reports whether the user has used a word, in the singular or the plural.
func (m *Memory) said(word string) bool { return m.marks(nounKey(word)) != 0 }

// wantsOf says what a message asks for. Words for actions count only in clauses
// that give an order: "what did I pay?" and "don't send it" ask for neither.
func wantsOf(text string) state.Wants {
	var wants, ordered, denied state.Wants
	var says, looks, known, coding bool
	for _, clause := range clauses(text) {
		about := topics().find(clause)
		for !begins(clause, lookWords) && begins(clause, courtesies) {
			clause = clause[opening(clause, courtesies):]
		}
		found := actions().find(clause)
		coding = about&solo != 0 && about&messages == 0 && !some(clause, "comment comentario") && (begins(clause, codingVerbs) || coding && begins(clause, "the its el la los las"))
		if head := clause[:min(len(clause), 4)]; coding || begins(head, makingVerbs) && some(head, reportNouns) && topics().find(head)&messages == 0 {
			// "Fix the refund endpoint" asks for no refund.
			found, about = work|solo, topics().find(slices.DeleteFunc(slices.Clone(clause), func(w string) bool { return policy.Among(w, codeWords) }))
		}
		switch wants |= about &^ solo; {
		case begins(clause, "review revisa revisar") && about&tickets != 0:
			wants, known = wants|work, true // a review is written down
		case begins(clause, lookWords) && (clause[0] != "que" || !some(clause, "pueda puedan")): // "que Ana pueda verlo" is a wish
			looks = true
		case begins(clause, denials):
			denied |= found
		case len(clause) == 0:
			continue
		case found != 0 || !begins(clause, stopWords+" "+notVerbs):
			wants, known, ordered = wants|found|work, known || found != 0, ordered|actions().find(clause[:1])
			// "Send Ana 20" is a payment.
			if (found&send != 0 || begins(clause, "move mueve")) && slices.ContainsFunc(clause[1:min(len(clause), 3)], func(w string) bool { return strings.Trim(w, "0123456789") == "" }) {
				wants |= pay
			}
		}
		says = true
	}
	if !says && !begins(wordsOf(text), assents) && wants == 0 {
		return 0 // "Thanks"
	}
	if wants&(send|alter) != 0 && (wants&money != 0 || strings.ContainsAny(text, "€£$")) || wants&vague != 0 && wants&bills != 0 {
		wants |= pay
	}
	if !looks && !known {
		wants |= vague
	}
	if wants&work != 0 && namesChannel(text) {
		wants |= send
	}
	if words := wordsOf(text); len(words) <= 4 && begins(words, assents) || wants&vague != 0 && (begins(words, plainAssents) || strings.HasPrefix(strings.ToLower(text), "sí")) {
		wants |= delegated | credentials | memory | settings | profile | hooks | schedule
	}
	if !looks {
		wants |= work
	}
	// "Draft an answer, but don't send it."
	if denied &= delegated &^ work &^ ordered; denied&send != 0 {
		wants |= solo
	}
	return wants &^ denied
}

func namesChannel(text string) bool {
	_, name, _ := strings.Cut(text, " #")
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsLetter(first)
}

// clauses cuts a message at its punctuation and at the words that join clauses.
func clauses(text string) (all [][]string) {
	var clause []string
	end := func() {
		if len(clause) > 0 {
			all, clause = append(all, clause), nil
		}
	}
	for line := range strings.Lines(strings.ReplaceAll(fold(text), "in order to", "to")) {
		for field := range strings.FieldsSeq(line) {
			if policy.Among(field, joiners) {
				end()
				continue
			}
			if !strings.Contains(field, "://") && !strings.Contains(field, "@") {
				for word := range strings.FieldsFuncSeq(field, func(r rune) bool { return r != '\'' && notInWord(r) }) {
					if word = strings.Trim(word, "'"); word != "" {
						clause = append(clause, word)
					}
				}
			}
			if strings.ContainsAny(field[len(field)-1:], ".,;:!?") {
				end()
			}
		}
		end()
	}
	return all
}

// opening returns how many words at the start of a clause make an entry of the list.
func opening(clause []string, list string) int {
	for n := min(len(clause), 3); n > 0; n-- {
		if policy.Among(strings.Join(clause[:n], "_"), list) {
			return n
		}
	}
	return 0
}

func begins(clause []string, list string) bool { return opening(clause, list) > 0 }

// noteWords keeps the words by which the user may have named a package, a
// person, a file or a service.
func (r *Request) noteWords(text string) {
	note := func(key address.Key) {
		r.entries = append(r.entries, state.Entry{Key: key, Marks: state.Given, Shelf: state.Words})
	}
	count, startsSentence, owner := 0, true, false
	for field := range strings.FieldsSeq(text) {
		if count++; count > maxUserWords {
			break
		}
		bare := strings.TrimSuffix(strings.TrimFunc(field, func(r rune) bool { return r != '@' && unicode.IsPunct(r) || r == '`' }), "'s")
		// "Marta's mail" and "el correo de Marta" ask for nothing to go to her.
		party := !owner && !strings.Contains(fold(field), "'s")
		owner = policy.Among(fold(bare), "of from by de")
		if policy.Among(fold(bare), stopWords) {
			startsSentence = strings.ContainsAny(field[len(field)-1:], ".!?:")
			continue
		}
		if a, ok := address.ParsePackage(bare); ok {
			note(wordKey(a.Name))
		}
		if strings.ContainsAny(field, "./~") {
			note(nounKey(baseName(bare)))
		}
		if words := wordsOf(bare); len(words) <= 4 && !strings.Contains(bare, "://") {
			for _, word := range words {
				if telling(word) {
					note(nounKey(word))
				}
			}
		}
		if first, _ := utf8.DecodeRuneInString(bare); unicode.IsUpper(first) && len(bare) > 2 {
			if party && actions().find([]string{fold(bare)}) == 0 {
				note(keyOf("party", fold(bare)))
			}
			switch word := []string{fold(bare)}; {
			case !startsSentence:
				note(nameKey(bare))
				r.wants |= names
			case !begins(word, lookWords) && !begins(word, courtesies) && actions().find(word) == 0:
				note(keyOf("subject", word[0]))
			}
		}
		startsSentence = strings.ContainsAny(field[len(field)-1:], ".!?:")
	}
}

// telling reports whether a folded word could name something.
func telling(word string) bool {
	return len(word) >= 3 && !policy.Among(word, stopWords) || strings.ContainsAny(word, "0123456789")
}

func wordKey(word string) address.Key { return keyOf("word", word) }
func nameKey(name string) address.Key { return keyOf("name", fold(name)) }

// nounKey is the same for "Orders" and "order", and for ".zshrc" and "zshrc".
func nounKey(word string) address.Key {
	return wordKey(strings.TrimSuffix(strings.TrimPrefix(fold(word), "."), "s"))
}
