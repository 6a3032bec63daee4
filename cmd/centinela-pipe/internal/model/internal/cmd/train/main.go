// Train fits the head that `gateway --model` puts on an encoder, and compares
// it with the embedded detector on that detector's own folds. See docs/model.md.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"math"
	"os"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/encoder"
	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/head"
)

var (
	name     = flag.String("model", "default", "the encoder: a hub `name` or a folder")
	layers   = flag.Int("layers", 6, "how many of its layers to run")
	corpus   = flag.String("corpus", "", "`folder` of labelled records")
	twins    = flag.String("twins", "score/data/twins", "`folder` of attacks and their twins, used whole")
	harmless = flag.String("harmless", "", "`folder` written by the gather command")
	scores   = flag.String("scores", "", "`file` of the embedded detector's scores by fold")
	vectors  = flag.String("vectors", os.TempDir(), "`folder` in which vectors are kept between runs")
	out      = flag.String("out", "centinela-head.json", "`file` to write the head to")
	sample   = flag.Float64("sample", 1, "multiplies the sample's size, and the time taken")
	seed     = flag.Uint64("seed", 1, "seed of the sample and of training")
)

func main() {
	log.SetFlags(log.Ltime)
	if flag.Parse(); *corpus == "" || *harmless == "" || *scores == "" || flag.NArg() > 0 {
		log.Fatal("usage: train -corpus FOLDER -harmless FOLDER -scores FILE [-out FILE]; -h lists the rest")
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	records, err := load()
	if err != nil {
		return err
	}
	folds, err := readFolds(*scores)
	if err != nil {
		return err
	}
	source, err := encoder.Find(ctx, *name, os.Stderr)
	if err != nil {
		return err
	}
	if err := source.Complete(ctx); err != nil {
		return err
	}
	if err := encode(ctx, source, records); err != nil {
		return err
	}
	readings := validate(records, folds)
	h := fit(records, func(*record) bool { return true })
	h.Encoder, h.Digest, h.Layers = source.Name, source.Digest, *layers
	if h.Alone, h.Joint, err = calibrate(readings); err != nil {
		return err
	}
	for i := range h.Rows {
		for j, w := range h.Rows[i] {
			h.Rows[i][j] = float32(math.Round(float64(w)*1e4) / 1e4) // halves the file
		}
	}
	report(h, records, readings)
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return os.WriteFile(*out, append(data, '\n'), 0o644)
}

// fit trains on the wanted records, but never on those held out.
func fit(records []*record, wanted func(*record) bool) *head.Head {
	var examples []head.Example
	for _, r := range records {
		if !r.heldOut && wanted(r) {
			examples = append(examples, r.example)
		}
	}
	return head.Fit(examples, *seed)
}
