package lexicon

import (
	"fmt"
	"strings"

	"centinela.example/centinela-pipe/matcher/internal/bilingual"
)

// keySection lists key words instead of the terms of a concept.
const keySection = "key words"

// maxExpansion bounds how many terms one pattern may stand for.
const maxExpansion = 2000

// Read adds a word list. A line in brackets names a concept, and the lines
// after it hold its terms, separated by commas. A line that starts with # is a
// comment.
func (b *Builder) Read(name, text string) error {
	concept := ""
	for n, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[' && line[len(line)-1] == ']' && !strings.Contains(line, ","):
			concept = line[1 : len(line)-1]
		case concept == "":
			return fmt.Errorf("%s:%d: terms come before any [concept]", name, n+1)
		default:
			for pattern := range strings.SplitSeq(line, ",") {
				if err := b.read(strings.TrimSpace(pattern), concept); err != nil {
					return fmt.Errorf("%s:%d: %q: %w", name, n+1, pattern, err)
				}
			}
		}
	}
	return nil
}

func (b *Builder) read(pattern, concept string) error {
	if pattern == "" {
		return nil
	}
	texts, err := Expand(pattern)
	if err != nil {
		return err
	}
	for _, text := range texts {
		if concept == keySection {
			b.Key(text)
			continue
		}
		term, err := b.Term(text)
		if err == nil {
			err = b.Tag(term, concept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Expand returns the texts that a pattern stands for: "olvid(a|e) (la|)" gives
// four. Parentheses without a bar are ordinary punctuation.
func Expand(pattern string) ([]string, error) {
	texts := []string{""}
	for pattern != "" {
		literal, rest, opened := strings.Cut(pattern, "(")
		group, rest, closed := strings.Cut(rest, ")")
		choices := strings.Split(group, "|")
		switch {
		case len(choices) > 1 && (!closed || strings.Contains(group, "(")):
			return nil, bilingual.Errorf("a choice such as (a|b) must be closed, and cannot be nested",
				"una alternativa como (a|b) debe cerrarse, y no se puede anidar")
		case opened && len(choices) == 1:
			choices[0] = pattern[len(literal) : len(pattern)-len(rest)]
		}
		if len(texts)*len(choices) > maxExpansion {
			return nil, bilingual.Errorf("its choices make more than %d terms", "sus alternativas dan más de %d términos", maxExpansion)
		}
		var longer []string
		for _, text := range texts {
			for _, choice := range choices {
				longer = append(longer, text+literal+choice)
			}
		}
		texts, pattern = longer, rest
	}
	return texts, nil
}
