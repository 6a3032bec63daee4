package main

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

func TestHelpKeepsEachCommentInOneLanguage(t *testing.T) {
	const examples = "\n# One\n# two.\n#es Uno y dos.\nfirst\n\n# Alone.\nsecond"
	for l, want := range map[lang.Lang]string{
		lang.English: "\nExamples:\n  # One\n  # two.\n  first\n\n  # Alone.\n  second\n",
		lang.Spanish: "\nEjemplos:\n  # Uno y dos.\n  first\n\n  # Alone.\n  second\n",
	} {
		p := helpPage{lang: l}
		if p.examples(examples); p.String() != want || len(p.untranslated) != 1 {
			t.Errorf("got %q, with %q untranslated; want %q", p.String(), p.untranslated, want)
		}
	}
}

func TestUsageErrorsInSpanish(t *testing.T) {
	type grammar struct {
		File   string `arg:""`
		Text   bool   `xor:"mode"`
		Test   bool   `xor:"mode"`
		Cert   string `and:"tls"`
		Key    string `and:"tls"`
		Wrap   string `enum:",external,all" default:""`
		Wait   time.Duration
		Number int
		Rules  []string
		Size   byteSize
	}
	for line, want := range map[string]string{
		"":                "falta el argumento <archivo>",
		"a b":             "sobra el argumento b",
		"a --zzzzzzzz":    "no existe la opción --zzzzzzzz",
		"a --nunber":      `no existe la opción --nunber; ¿querías decir "--number"?`,
		"a --tet":         `no existe la opción --tet; ¿querías decir una de estas: "--text", "--test", "--cert", "--key"?`,
		"a --text --test": "--text y --test no se pueden usar a la vez",
		"a --cert x":      "--cert y --key deben usarse a la vez",
		"a --wrap x":      `--wrap no admite "x": los valores posibles son "external","all"`,
		"a --cert":        "--cert: falta el valor",
		"a --rules":       "--rules: falta el valor",
		"a --number -1":   `--number: falta el valor; prueba con --number="-1"`,
		"a --number x":    `--number: "x" no es un número válido`,
		"a --wait 2":      `--wait: "2" no es una duración, como 2s o 500ms`,
		"a --text=x":      `--text: "x" no vale: debe ser true o false`,
		"a --size x":      `--size: "x" no es un tamaño: debe ser un entero mayor que 0, en bytes o con unidad, como 1000000 o 64MiB`,
	} {
		_, err := kong.Must(new(grammar), kong.Writers(io.Discard, io.Discard)).Parse(strings.Fields(line))
		if got := lang.Spanish.Error(parseError{err}); got != want {
			t.Errorf("%s:\n got %s\nwant %s", line, got, want)
		}
	}
}
