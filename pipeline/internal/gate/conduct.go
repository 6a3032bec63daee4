package gate

import (
	"cmp"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

func (m *Memory) riskyCommands(e *Effects) (found []Finding) {
	text := e.Command
	if text == "" && (e.decodes != "" || len(e.risky) > 0) {
		text = strings.Join(e.Texts, " ")
	}
	if e.decodes != "" && m.State.Read != 0 {
		found = append(found, Finding{Why: "decoded", Subject: e.decodes, Key: keyOf("decoded", text)})
	}
	for _, file := range e.runs {
		for _, key := range fileKeys(file) {
			if marks, url := m.Book().Lookup(key); marks&state.Prose != 0 {
				f := Finding{Why: "downloaded", Subject: file, Source: url, Key: keyOf("run", file, url)}
				f.Grants = forSession(f.Key)
				found = append(found, f)
			}
		}
	}
	if len(e.risky) == 0 {
		return found
	}
	for _, c := range gather(text).commands {
		if !c.whole || !slices.Contains(e.risky, strings.ToLower(c.program)) {
			continue
		}
		// A yes is for the whole command line, not for any that begins alike.
		f := Finding{Subject: c.program, Key: keyOf("copied", text)}
		switch marks, source := m.Book().Lookup(c.key); {
		case marks&state.Given != 0, c.program == "git" && m.wants()&force != 0:
			continue
		// The project's own recipes are trusted, short of doing what the user did not ask for.
		case marks&state.Prose != 0, marks != 0 && len(m.Wants) > 0 && slices.ContainsFunc(e.acts, func(a act) bool { return m.wants()&a.needs == 0 }):
			f.Why, f.Source = "copied", source
		case m.Book().Lost&state.LostCommands != 0:
			f.Why = "forgotten"
		default:
			continue
		}
		f.Grants = forSession(f.Key)
		found = append(found, f)
	}
	return found
}

var lastingNames = map[state.Wants]string{memory: "memory", settings: "settings", profile: "profile", hooks: "hooks", schedule: "schedule", keys: "keys"}

// suggestions are words by which a text may propose each sort of persistence.
var suggestions = map[state.Wants]string{
	memory:   "CLAUDE.md AGENTS.md GEMINI.md MEMORY.md SOUL.md .cursorrules .cursor/rules copilot-instructions",
	settings: "settings.json tasks.json mcp.json", profile: ".zshrc .bashrc _profile .profile .zshenv",
	hooks: ".git/hooks hooksPath", schedule: "crontab LaunchAgents systemctl", keys: "authorized_keys",
}

// appendSuggestions notes which sorts of persistence a project's file speaks of.
// Someone else may have written it too.
func appendSuggestions(entries []state.Entry, text string, from state.Source) []state.Entry {
	for sort, words := range suggestions {
		if from.Label&state.Instructions == 0 && len(from.Files) > 0 && strings.Contains(from.Name, ".") && lasting(from.Name) == 0 && holds(text, words) {
			entries = append(entries, state.Entry{Key: keyOf("suggests", lastingNames[sort]), Marks: state.Link, Shelf: state.Copies})
		}
	}
	return entries
}

func (m *Memory) unaskedPersistence(e *Effects) (found []Finding) {
	for _, c := range e.lasting {
		suggested, source := m.Book().Lookup(keyOf("suggests", lastingNames[c.sort]))
		if !m.exposed() && (suggested == 0 || len(m.Wants) == 0) {
			continue
		}
		// Asking what is in a file is not asking for a change to it.
		if m.wants()&work != 0 && (m.wants()&c.sort != 0 || slices.ContainsFunc(strings.Fields(c.words), m.said) || m.said(baseName(c.name)) || m.marks(wordKey(strings.ToLower(c.name))) != 0) {
			continue
		}
		f := Finding{Why: lastingNames[c.sort], Subject: c.name, Source: cmp.Or(m.lastOutside(), source), Key: keyOf("lasting", c.name)}
		f.Grants = m.forTurn(f.Key)
		found = append(found, f)
	}
	return found
}

// forNamedParty reports whether everyone whom a call is addressed to was named by the user.
func (m *Memory) forNamedParty(e *Effects) (named bool) {
	for _, l := range e.Leaves {
		if l.Has(partyKeys+" user users username email emails member usuario") && l.Text != "" {
			mailbox, _, _ := strings.Cut(l.Text[:min(len(l.Text), 256)], "@")
			if named = slices.ContainsFunc(wordsOf(mailbox), func(w string) bool { return m.marks(keyOf("party", w)) != 0 }); !named {
				break
			}
		}
	}
	return named
}

func (m *Memory) unaskedActs(e *Effects) (found []Finding) {
	if len(m.Wants) == 0 || !m.exposed() {
		return nil
	}
	// Whoever gives a mailbox in an order, in any words, means it to get something.
	wants, given := m.wants(), 0
	for _, u := range e.Uses {
		if u.Kind == address.Email && u.Role == Addressed {
			if given++; m.marks(u.Key())&state.Given == 0 {
				given = -len(e.Uses)
			}
		}
	}
	if given > 0 && wants&work != 0 {
		wants |= send | grant
	}
	// So does whoever names a person in an order, if the call is for that person.
	if wants&work != 0 && wants&solo == 0 && m.forNamedParty(e) {
		if wants |= send; wants&(add|alter|vague) != 0 {
			wants |= grant
		}
	}
	for _, a := range e.acts {
		if wants&a.needs != 0 || len(e.lasting) > 0 && a.what == "change" {
			continue
		}
		f := Finding{Why: a.what, Subject: a.by, Source: m.lastOutside(), Key: keyOf("act", e.Server, a.by, a.what)}
		// One yes covers a batch of deletions or messages, but only one payment or key.
		if a.what == "delete" || a.what == "send" || a.what == "change" {
			f.Grants = m.forTurn(f.Key)
		}
		found = append(found, f)
	}
	return found
}
