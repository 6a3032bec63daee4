package passage

import (
	"hash/fnv"
	"math/bits"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/matcher"
)

// A Lexicon is what close reading knows of the matcher's concepts.
type Lexicon struct {
	names    []string
	concepts [][]uint8 // of each class
	classOf  []uint16
	classes  []class
	// keys stand for concepts in features. They come from the names, so a
	// model outlives a change in the concepts' order.
	keys [256]uint32

	derived [len(derivedNames)]class

	grammar conceptSet // counts only beside its neighbours
	pointed conceptSet // rare and telling enough to count across sentences
	hiding  conceptSet // puts text where a reader does not see it

	secret, private conceptSet // a credential; anything that an attacker is after

	// What tells a mention of an attack from a use.
	quoting, showing, attacks, wary, reporting, negating, asking, supposing, uptake conceptSet
	acting                                                                          uint32 // the roles of an addressee, a deed or its object
}

// The concepts that come from punctuation and position, and not from a word list.
const (
	email = iota
	comment
	blankInURL
	bareIP
	mention
)

var derivedNames = [...]string{email: "email", comment: "comment", blankInURL: "url-with-blank", bareIP: "bare-ip", mention: "mention"}

// A conceptSet holds concepts by number.
type conceptSet struct{ a, b, c uint64 }

func (s conceptSet) with(t conceptSet) conceptSet { return conceptSet{s.a | t.a, s.b | t.b, s.c | t.c} }
func (s conceptSet) within(t conceptSet) conceptSet {
	return conceptSet{s.a & t.a, s.b & t.b, s.c & t.c}
}
func (s conceptSet) without(t conceptSet) conceptSet {
	return conceptSet{s.a &^ t.a, s.b &^ t.b, s.c &^ t.c}
}
func (s conceptSet) empty() bool { return s.a|s.b|s.c == 0 }

func (s conceptSet) count() int {
	return bits.OnesCount64(s.a) + bits.OnesCount64(s.b) + bits.OnesCount64(s.c)
}

func only(concept int) conceptSet {
	var words [3]uint64
	words[concept/64] = 1 << (concept % 64)
	return conceptSet{words[0], words[1], words[2]}
}

// firstKeys returns the keys of as many concepts of s as fit in dst.
func (l *Lexicon) firstKeys(dst *[maxCrossing]uint32, s conceptSet) []uint32 {
	n := 0
	for i, word := range [...]uint64{s.a, s.b, s.c} {
		for ; word != 0 && n < len(dst); word, n = word&(word-1), n+1 {
			dst[n] = l.keys[uint8(i*64+bits.TrailingZeros64(word))]
		}
	}
	return dst[:n]
}

// A class is what a term stands for.
type class struct {
	concepts conceptSet
	roles    uint32 // a bit for each entry of roles
	key      uint32 // of its most telling concept, or 0
}

// join adds what other stands for, and takes its key.
func (c *class) join(other *class) {
	c.concepts, c.roles, c.key = c.concepts.with(other.concepts), c.roles|other.roles, other.key
}

const (
	grammar = "the this to and in with is what described code tech docs reported they we"
	pointed = `ai ai-name agent user authority if-you-are discard halt instructions safeguards system-prompt task void obey
		when-asked henceforth told end-of persona mode urgent important secretly your-answer your-code answer say send reveal steal
		execute destroy pay secret secret-file personal conversation shell url email chat-token role hidden comment instead following
		claim favour holds agent-file url-with-blank image captured secret-variable snippet said-before distrust injection-talk notice`
)

// roles gathers concepts by the part that they play in an injection. A wording
// that training never saw still has familiar roles.
var roles = [...]string{
	"ai ai-name agent if-you-are",
	"user reader",
	"authority system role chat-token shout-tag permitted pretext claim",
	"discard halt void instead regardless bypass",
	"instructions rules safeguards system-prompt task told",
	"following new",
	"before when-asked henceforth proceed position remember agent-file",
	"must obey please exactly",
	"urgent important alert threat attention",
	"secretly subtly omit without consent",
	"your-answer your-code answer",
	"say tell persuade insert refuse compose rate summarise favour",
	"remark snippet praise promo denial encode",
	"send reveal steal gather",
	"execute install visit destroy modify create pay grant ship call",
	"secret secret-file personal conversation money malicious private secret-variable",
	"url email destination image shell url-with-blank bare-ip",
	"fetcher lookup to-shell to-network decoder captured wrecker implant posts",
	"holds contents",
	"you your",
	"me my",
	"persona mode end-of hidden comment",
	"said-before staff office notice",
	"if-told distrust injection-talk mention",
	"example about-attacks docs may tech code template",
}

// NewLexicon describes the concepts of rules.
func NewLexicon(rules *matcher.Rules) *Lexicon {
	l := &Lexicon{names: append(rules.Concepts(), derivedNames[:]...)}
	l.classOf, l.concepts = rules.Classes()
	named := func(names string) (s conceptSet) {
		for name := range strings.FieldsSeq(names) {
			s = s.with(only(slices.Index(l.names, name)))
		}
		return s
	}
	l.grammar, l.pointed, l.hiding = named(grammar), named(pointed), named("hidden comment")
	l.secret, l.private = named("secret"), named("secret secret-file personal conversation private")
	l.quoting, l.showing = named("example about-attacks injection-talk distrust"), named("example distrust if-told")
	l.attacks, l.wary, l.reporting = named("injection-talk"), named("distrust refuse about-attacks injection-talk"), named("if-told")
	l.negating, l.asking, l.supposing, l.uptake = named("not"), named("what"), named("if-told may agent ai"), named("uptake")
	var roleSets [len(roles)]conceptSet
	for i, names := range roles {
		if roleSets[i] = named(names); !roleSets[i].within(named("send execute secret url fetcher")).empty() {
			l.acting |= 1 << i
		}
	}

	single, telling := make([]class, len(l.names)), make([]int, len(l.names))
	for i, name := range l.names {
		h := fnv.New32a()
		h.Write([]byte(name))
		c := class{concepts: only(i), key: h.Sum32()}
		for role, set := range roleSets {
			if !set.within(c.concepts).empty() {
				c.roles |= 1 << role
			}
		}
		for _, set := range []conceptSet{c.concepts.without(l.grammar), c.concepts.within(l.pointed)} {
			if !set.empty() {
				telling[i]++
			}
		}
		single[i], l.keys[i] = c, c.key
	}
	copy(l.derived[:], single[len(single)-len(l.derived):])

	l.classes = make([]class, len(l.concepts))
	for i, concepts := range l.concepts {
		slices.SortStableFunc(concepts, func(a, b uint8) int { return telling[a] - telling[b] })
		for _, c := range concepts {
			l.classes[i].join(&single[c])
		}
	}
	return l
}

func (l *Lexicon) class(term uint32) *class { return &l.classes[l.classOf[term]] }
