package main

import (
	"errors"
	"regexp"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// A parseError is a mistake in the command line, as kong words it.
type parseError struct{ error }

func (e parseError) Unwrap() error { return e.error }

// Spanish rewords kong's messages, which are plain text with no type or code to
// go by. TestUsageErrorsInSpanish notices when a release of kong changes one.
func (e parseError) Spanish() string {
	message := lang.Spanish.Error(e.error) // the errors of our own flag types
	for _, rule := range [][2]string{
		{`^unknown flag `, "no existe la opción "},
		{`^unexpected (?:flag )?argument `, "sobra el argumento "},
		{`, did you mean one of (.*)\?$`, "; ¿querías decir una de estas: $1?"},
		{`, did you mean (.*)\?$`, "; ¿querías decir $1?"},
		{`^expected one of `, "falta uno de estos comandos: "},
		{`^(?:expected "(.*)"|missing positional arguments (.*))$`, "falta el argumento $1$2"},
		{`^missing flags: `, "faltan estas opciones: "},
		{` must be one of (?:"",)?(.*) but got (".*")$`, " no admite $2: los valores posibles son $1"},
		{`^(\S+) and (\S+) can't be used together`, "$1 y $2 no se pueden usar a la vez"},
		{`^(.+) and (\S+) must be used together`, "$1 y $2 deben usarse a la vez"},
		{`: (?:expected \w+ value but got ".*" \(.*?\)|missing value, expecting ".*")`, ": falta el valor"},
		{`; perhaps try (.*)\?$`, "; prueba con $1"},
		{`: bool value must be .* but got (".*")$`, ": $1 no vale: debe ser true o false"},
		{`: expected duration but got (".*?").*`, ": $1 no es una duración, como 2s o 500ms"},
		{`: expected a (?:valid \d+ bit u?int|float) but got (".*?").*`, ": $1 no es un número válido"},
	} {
		message = regexp.MustCompile(rule[0]).ReplaceAllString(message, rule[1])
	}
	return regexp.MustCompile(`<[a-z-]+>`).ReplaceAllStringFunc(message, func(argument string) string {
		if word := spanishWord(argument[1 : len(argument)-1]); word != "" {
			return "<" + word + ">"
		}
		return argument
	})
}

// misuse returns the usage error for a command line that kong refused.
func (c *command) misuse(err error) error {
	if errors.Is(err, errAnswered) {
		return errAnswered
	}
	return usage("%w\nRun %q for usage.", "%w\nConsulta la ayuda con %q.", parseError{err}, c.title()+" --help")
}
