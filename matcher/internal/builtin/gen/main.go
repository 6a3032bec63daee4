// Command gen compiles the built-in lexicon and rules to compiled.bin.
package main

import (
	"log"
	"os"

	"centinela.example/centinela-pipe/matcher/internal/builtin"
)

func main() {
	set, err := builtin.Compile()
	if err != nil {
		log.Fatal(err)
	}
	data := set.Encode()
	if err := os.WriteFile("compiled.bin", data, 0o644); err != nil {
		log.Fatal(err)
	}
	log.Printf("%d terms, %d phrases, %d concepts, %d rules, %d bytes", len(set.Lex.SetOf), len(set.Lex.Phrases), len(set.Lex.Names), len(set.Rules), len(data))
}
