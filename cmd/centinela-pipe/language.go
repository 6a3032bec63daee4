package main

import (
	"cmp"
	"os"
	"strings"
	"sync"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/config"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// languageFlag is the flag that every command takes.
type languageFlag struct {
	Lang string `placeholder:"en|es" help:"Language (default: the configuration's, or else the locale's)." es:"Idioma (por defecto, el de la configuración o, si no, el del sistema)."`
}

// A language is the choice of language, and what it is made from.
type language struct {
	flag, configFlag string // the values of --lang and --config

	once   sync.Once
	chosen lang.Lang
}

// lang returns the language of everything that the command says. It is safe for
// concurrent use.
func (a *app) lang() lang.Lang {
	return a.langWith(func() string {
		return config.Language(cmp.Or(a.language.configFlag, os.Getenv("CENTINELA_CONFIG")))
	})
}

// langWith is lang for a caller that has the configuration at hand, which saves
// a hook from reading it twice.
func (a *app) langWith(configured func() string) lang.Lang {
	l := &a.language
	l.once.Do(func() { l.chosen = lang.Choose(l.flag, configured) })
	return l.chosen
}

// say is [lang.Lang.Say] in the command's language.
func (a *app) say(english, spanish string, args ...any) string {
	return a.lang().Say(english, spanish, args...)
}

// check refuses a --lang that names no language of ours. It is left to the
// settings, and not to the parser, because a hook must go on guarding.
func (l *language) check() error {
	if _, err := lang.Parse(l.flag); err != nil && l.flag != "" {
		return usage("--lang is %q: %w", "--lang no admite %q: %w", l.flag, err)
	}
	return nil
}

// note keeps the value of a flag, if it bears on the language.
func (l *language) note(flag, value string) {
	switch flag {
	case "--lang":
		l.flag = value
	case "--config":
		l.configFlag = value
	}
}

// guess finds the flags in a command line that was not parsed to its end, as
// when it is wrong or asks for help.
func (l *language) guess(args []string) {
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if arg == "--" {
			return
		} else if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		l.note(flag, value)
	}
}
