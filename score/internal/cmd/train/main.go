// Command train fits the embedded model, calibrates it, and reports how it does
// on sources that it has not seen. docs/training.md gives the method.
package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"

	"centinela.example/centinela-pipe/score/internal/dataset"
	"centinela.example/centinela-pipe/score/internal/train"
)

type command struct {
	Folders  []string `arg:"" help:"Folders of labelled NDJSON to train on."`
	Reserved []string `help:"Folders of harmless text to measure on, and never to train on."`
	Together []string `default:"agentdojo+agentdyn,asb+tasktracker" help:"Sources to leave out as one."`
	Origins  []string `default:"score/data/upstreams.txt,score/internal/cmd/gather/packages.txt" help:"Lists of where the sources come from."`
	Seed     uint64   `default:"1" help:"Seed of every random choice."`
	Out      string   `default:"score/internal/model/weights.bin" help:"Where to write the model. A manifest of its inputs goes beside it."`
	Scores   string   `help:"Where to write each unseen record's score, as NDJSON."`
}

func main() {
	ctx := kong.Parse(new(command))
	ctx.FatalIfErrorf(ctx.Run())
}

func load(folders []string) ([]*dataset.Record, error) {
	records, err := dataset.Load(folders...)
	pointers := make([]*dataset.Record, len(records))
	for i := range records {
		pointers[i] = &records[i]
	}
	return pointers, err
}

func (c *command) Run() error {
	records, err := load(c.Folders)
	if err != nil {
		return err
	}
	reserved, err := load(c.Reserved)
	if err != nil {
		return err
	}
	inputs, err := c.inputs()
	if err != nil {
		return err
	}
	var together [][]string
	for _, sources := range c.Together {
		together = append(together, strings.Split(sources, "+"))
	}
	m, folds := train.Train(records, reserved, together, c.Seed)
	offset := train.Calibrate(folds)
	fmt.Print(train.Report(folds, offset))
	if c.Scores != "" {
		var scores bytes.Buffer
		if err := train.WriteScores(&scores, folds, offset); err != nil {
			return err
		}
		if err := os.WriteFile(c.Scores, scores.Bytes(), 0o644); err != nil {
			return err
		}
	}

	m.Bias += offset
	data, err := m.Encode()
	if err != nil {
		return err
	}
	beside := strings.TrimSuffix(c.Out, ".bin") + ".inputs.ndjson"
	return errors.Join(os.WriteFile(c.Out, data, 0o644), os.WriteFile(beside, manifest(data, c.Seed, inputs), 0o644))
}
