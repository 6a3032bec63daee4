package main

import (
	"cmp"
	"fmt"
	"go/doc/comment"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/display"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// Every text of the help has its Spanish beside it: a tag es:"…" after each
// help:"…", summaryES after summary, and a line "#es …" under each comment of
// the examples. The words that many flags share are in spanishWord.

// spanishWord translates the name of a group of flags, of an argument, or a
// word of a placeholder. It returns "" for a word that it does not know.
func spanishWord(word string) string {
	return map[string]string{
		"Flags": "Opciones", "Session": "Sesión", "Sessions": "Sesiones", "Detection": "Detección", "Gate": "Control de acciones",
		"Gateway": "Pasarela", "Storage": "Almacenamiento", "Tokens": "Tokens", "Model": "Modelo", "Output": "Salida",
		"Server": "Servidor", "Limits": "Límites", "Files": "Archivos", "Baseline": "Hallazgos aceptados", "HTTP": "HTTP",

		"FILE": "ARCHIVO", "DIR": "CARPETA", "NAME": "NOMBRE", "SIZE": "TAMAÑO", "FORMAT": "FORMATO", "WHEN": "CUÁNDO",
		"PORT": "PUERTO", "VALUE": "VALOR", "PATTERN": "PATRÓN", "RULE": "REGLA", "TEXT": "TEXTO", "PATH": "RUTA",
		"LEVEL": "NIVEL", "SCOPE": "ÁMBITO", "DURATION": "DURACIÓN", "URL": "URL", "HOST": "HOST", "ID": "ID", "VAR": "VAR",

		"file": "archivo", "path": "ruta", "host": "agente", "command": "comando", "server": "servidor", "name": "nombre",
		"hook-flags": "opciones-del-hook", "id": "id", "shell": "shell",
	}[word]
}

// A helpPage is the help of one command in one language.
type helpPage struct {
	strings.Builder
	lang  lang.Lang
	width int
	vars  kong.Vars
	// untranslated is the texts that had to be written in English.
	untranslated []string
}

// printHelp writes the help of the command, or of the subcommand at node.
func (c *command) printHelp(a *app, node *kong.Node) error {
	columns, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	p := helpPage{lang: a.lang(), vars: c.vars, width: max(60, min(cmp.Or(columns, display.Columns(a.stdout), 80), 100))}
	p.write(c, node)
	_, err := io.WriteString(a.stdout, p.String())
	return cmp.Or(err, errAnswered)
}

func (p *helpPage) write(c *command, node *kong.Node) {
	usage, summary := c.title(), p.text(c.summary, c.summaryES)
	if node.Parent != nil {
		usage, summary = usage+" "+node.Name, p.text(node.Help, node.Tag.Get("es"))
	}
	var arguments, subcommands [][2]string
	for _, arg := range node.Positional {
		name := strings.Replace(arg.Summary(), arg.Name, p.word(arg.Name), 1)
		usage, arguments = usage+" "+name, append(arguments, [2]string{name, p.text(arg.Help, arg.Tag.Get("es"))})
	}
	for _, child := range node.Children {
		if !child.Hidden {
			subcommands = append(subcommands, [2]string{child.Name, p.text(child.Help, child.Tag.Get("es"))})
		}
	}
	if len(subcommands) > 0 {
		usage += p.lang.Say(" <command>", " <comando>")
	}
	p.WriteString(p.lang.Say("Usage: %s [flags]\n\n", "Uso: %s [opciones]\n\n", usage) + wrap(summary, "", p.width))
	p.section(p.lang.Say("Arguments", "Argumentos"), arguments)
	p.flags(node)
	if c.name == defaultCommand {
		for _, name := range commandNames() {
			subcommands = append(subcommands, [2]string{name, p.text(commands[name].summary, commands[name].summaryES)})
		}
	}
	p.section(p.lang.Say("Commands (%s COMMAND --help says more)", "Comandos (más detalles con %s COMANDO --help)", c.title()), subcommands)
	p.examples(c.examples)
	if c.name == defaultCommand {
		p.WriteString("\n" + wrap(p.lang.Say(
			"Exit status: 0 done, whatever was found; 1 failure, or something withheld; 2 usage; 3 check wants a confirmation, or scan found something.",
			"Código de salida: 0, terminado, se haya detectado algo o no; 1, fallo o contenido retenido; 2, error de uso; 3, check pide confirmación o scan ha encontrado algo."), "", p.width))
	}
}

// text chooses a wording. English stands in for a missing translation.
func (p *helpPage) text(english, spanish string) string {
	if spanish == "" {
		p.untranslated = append(p.untranslated, english)
	}
	for name, value := range p.vars { // kong has done so in English
		spanish = strings.ReplaceAll(spanish, "${"+name+"}", value)
	}
	return lang.Pick(p.lang, english, cmp.Or(spanish, english))
}

func (p *helpPage) word(english string) string { return p.text(english, spanishWord(english)) }

// flags writes the flags that have no group, and then each group.
func (p *helpPage) flags(node *kong.Node) {
	groups, rows := []string{"Flags"}, map[string][][2]string{}
	for _, flag := range slices.Concat(node.AllFlags(true)...) {
		group := groups[0]
		if flag.Group != nil {
			group = flag.Group.Key
		}
		if !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
		spanish := flag.Tag.Get("es")
		if flag.Name == "help" {
			flag.Help, spanish = "Show this help.", "Muestra esta ayuda."
		}
		rows[group] = append(rows[group], [2]string{p.flagName(flag), p.text(flag.Help, spanish)})
	}
	for _, group := range groups {
		p.section(p.word(group), rows[group])
	}
}

// flagName spells a flag with its placeholder, whose words in capitals stand
// for a value and are translated. The rest is typed as it is shown.
func (p *helpPage) flagName(flag *kong.Flag) string {
	name := "--" + flag.Name
	if flag.Tag.Negatable != "" {
		name = "--[no-]" + flag.Name
	}
	if flag.Short != 0 {
		name = fmt.Sprintf("-%c, %s", flag.Short, name)
	}
	if flag.IsBool() || flag.IsCounter() {
		return name
	}
	placeholder := flag.FormatPlaceHolder()
	for word := range strings.FieldsFuncSeq(placeholder, func(r rune) bool { return r < 'A' || r > 'Z' }) {
		if len(word) > 1 {
			placeholder = strings.Replace(placeholder, word, p.word(word), 1)
		}
	}
	return name + "=" + placeholder
}

// section writes rows of a name and its description, if there are any.
func (p *helpPage) section(title string, rows [][2]string) {
	if len(rows) == 0 {
		return
	}
	const longName = 28 // a longer one gets a line to itself
	column := 0
	for _, row := range rows {
		if size := utf8.RuneCountInString(row[0]); size <= longName {
			column = max(column, size)
		}
	}
	fmt.Fprintf(p, "\n%s:\n", title)
	indent := strings.Repeat(" ", column+5)
	for _, row := range rows {
		description := wrap(row[1], indent, p.width)
		if utf8.RuneCountInString(row[0]) > column {
			fmt.Fprintf(p, "  %s\n%s", row[0], description)
		} else {
			fmt.Fprintf(p, "  %-*s   %s", column, row[0], strings.TrimPrefix(description, indent))
		}
	}
}

// examples writes each comment, which may take several lines, in one language.
func (p *helpPage) examples(text string) {
	p.WriteString(p.lang.Say("\nExamples:\n", "\nEjemplos:\n"))
	var english, spanish string
	for line := range strings.Lines(strings.Trim(text, "\n") + "\n") {
		if translation, ok := strings.CutPrefix(line, "#es "); ok {
			spanish += "  # " + translation
		} else if strings.HasPrefix(line, "# ") {
			english += "  " + line
		} else {
			if english != "" {
				p.WriteString(p.text(english, spanish))
			}
			english, spanish = "", ""
			p.WriteString(strings.TrimRight("  "+line, " \n") + "\n")
		}
	}
}

// wrap breaks a paragraph into indented lines that fit width.
func wrap(text, indent string, width int) string {
	printer := comment.Printer{TextPrefix: indent, TextWidth: width - len(indent)}
	return string(printer.Text(&comment.Doc{Content: []comment.Block{&comment.Paragraph{Text: []comment.Text{comment.Plain(text)}}}}))
}

type versionFlag bool

// BeforeReset is the kong hook that runs before any other flag is checked.
func (versionFlag) BeforeReset(k *kong.Kong) error {
	if _, err := fmt.Fprintln(k.Stdout, programName, programVersion()); err != nil {
		return err
	}
	return errAnswered
}
