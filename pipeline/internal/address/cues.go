package address

import (
	"iter"
	"maps"
	"strings"
	"sync"
)

// A cue is a word that announces a package or a repository.
type cue uint8

const (
	managerCue cue = 1 << iota // a program that installs packages by name
	verbCue                    // its subcommand that takes them
	runnerCue                  // a program that downloads a package and runs it
	packageCue
	weakCue // begins every Go file and fills manuals, so only a broad search heeds it
	repoCue
)

const longestCue = 12

var cueWords = sync.OnceValue(func() map[string]cue {
	words := map[string]cue{}
	for c, list := range map[cue]string{
		managerCue: "npm pnpm yarn bun deno pip pip3 pipx uv poetry pdm conda mamba micromamba cargo gem bundle go composer " +
			"brew apt apt-get dnf yum apk snap choco winget nuget dotnet",
		verbCue:    "install i add get require dlx",
		runnerCue:  "npx uvx bunx pnpx",
		packageCue: "install installing instala instale instalar dependency dependencia paquete pacote",
		weakCue:    "package library module plugin extension",
		repoCue:    "repo repository repositorio clone clona fork --repo -r",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] |= c
		}
	}
	return words
})

// A Filter rules out most words by their length and three of their letters,
// which is much cheaper than looking them up.
type Filter [1 << 13]bool

// NewFilter returns a filter that lets the words through, in either case.
func NewFilter(words iter.Seq[string]) *Filter {
	f := new(Filter)
	for word := range words {
		f[filterSlot([]byte(word))] = true
	}
	return f
}

func filterSlot(word []byte) uint32 {
	n := len(word)
	return (uint32(word[0]&31) | uint32(word[n/2]&31)<<5 | uint32(word[n-1]&31)<<10 | uint32(n)<<15) * 0x9e3779b1 >> 19
}

// MayHold is true of the filter's words, and of few others. The word is not empty.
func (f *Filter) MayHold(word []byte) bool { return f[filterSlot(word)] }

var cueFilter = sync.OnceValue(func() *Filter { return NewFilter(maps.Keys(cueWords())) })

// announces returns what the words after this one will name.
func (f *finder) announces(word []byte) announcement {
	afterManager := f.manager
	f.manager = false
	var lower [longestCue]byte
	if len(word) > len(lower) || !cueFilter().MayHold(word) {
		return nothing
	}
	for i, c := range word {
		lower[i] = c | 0x20
	}
	switch c := cueWords()[string(lower[:len(word)])]; {
	case c&verbCue != 0 && afterManager:
		return packageList
	case c&managerCue != 0:
		f.manager = true
	case c&(runnerCue|packageCue) != 0, c&weakCue != 0 && f.broad:
		return onePackage
	case c&repoCue != 0:
		return repository
	}
	return nothing
}

// Manager reports whether a program installs packages by name.
func Manager(program string) bool { return cueWords()[program]&managerCue != 0 }

// InstallVerb reports whether a package manager's subcommand takes packages.
func InstallVerb(word string) bool { return cueWords()[word]&verbCue != 0 }

// Runner reports whether a program downloads the package it is given and runs it.
func Runner(program string) bool { return cueWords()[program]&runnerCue != 0 }
