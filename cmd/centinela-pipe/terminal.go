package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/lang"
)

// askTerminal shows text on the controlling terminal and reports whether the
// person there typed a yes. It ignores standard input, which an agent controls.
func (a *app) askTerminal(text string) (bool, error) {
	inName, outName := "/dev/tty", "/dev/tty"
	if runtime.GOOS == "windows" {
		inName, outName = "CONIN$", "CONOUT$"
	}
	noTerminal := lang.Errorf(
		"only a person can do this, and there is no terminal to ask on: run the command yourself in a terminal",
		"esto solo puede hacerlo una persona, y no hay ninguna terminal en la que preguntar: ejecuta tú el comando en una terminal")
	in, err := os.OpenFile(inName, os.O_RDWR, 0)
	if err != nil {
		return false, noTerminal
	}
	defer in.Close()
	out, err := os.OpenFile(outName, os.O_RDWR, 0)
	if err != nil {
		return false, noTerminal
	}
	defer out.Close()

	if _, err := fmt.Fprintf(out, "%s\n%s", text, a.say("Type yes to confirm: ", "Escribe «sí» para confirmar: ")); err != nil {
		return false, noTerminal
	}
	line, _ := bufio.NewReader(in).ReadString('\n') // no line is a no
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "yes", "y", "sí", "si", "s":
		return true, nil
	}
	return false, nil
}
