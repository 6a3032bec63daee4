// Command straightforward is the guard as one would first write it, and the
// baseline of the benchmarks: encoding/json, lower case, cloudflare/ahocorasick.
//
// Usage:
//
//	straightforward PHRASES < frames
//
// PHRASES is a file with one phrase a line.
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"os"

	"github.com/cloudflare/ahocorasick"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: straightforward PHRASES < frames")
		os.Exit(2)
	}
	if err := run(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(phraseFile string) error {
	phrases, err := os.ReadFile(phraseFile)
	if err != nil {
		return err
	}
	automaton := ahocorasick.NewMatcher(bytes.Split(phrases, []byte("\n")))
	results, output := json.NewDecoder(bufio.NewReaderSize(os.Stdin, 1<<17)), json.NewEncoder(os.Stdout)
	output.SetEscapeHTML(false)
	for results.More() {
		var result struct {
			ID      string `json:"id"`
			Tool    string `json:"tool"`
			Content string `json:"content"`
			Flagged bool   `json:"flagged"`
		}
		if err := results.Decode(&result); err != nil {
			return err
		}
		result.Flagged = len(automaton.Match(bytes.ToLower([]byte(result.Content)))) > 0
		result.Content = fmt.Sprintf("<<untrusted %016x>>\n%s\n<<end %016[1]x>>", os.Getpid(), result.Content)
		if err := output.Encode(&result); err != nil {
			return err
		}
	}
	return nil
}
