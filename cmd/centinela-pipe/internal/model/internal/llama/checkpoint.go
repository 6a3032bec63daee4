package llama

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The files of a checkpoint, as the transformers library saves them.
const (
	ConfigFile    = "config.json"
	TokenizerFile = "tokenizer.json"
	WeightsFile   = "model.safetensors"
)

// Config is what matters here of a checkpoint's config.json.
type Config struct {
	Type          string            `json:"model_type"`
	Architectures []string          `json:"architectures"`
	Activation    string            `json:"hidden_act"`
	PositionType  string            `json:"position_embedding_type"`
	Width         int               `json:"hidden_size"`
	Intermediate  int               `json:"intermediate_size"`
	Heads         int               `json:"num_attention_heads"`
	Layers        int               `json:"num_hidden_layers"`
	Positions     int               `json:"max_position_embeddings"`
	Epsilon       float32           `json:"layer_norm_eps"`
	Labels        map[string]string `json:"id2label"`
}

// Classifies reports whether the checkpoint ends in a classifier of its own.
func (c Config) Classifies() bool {
	return slices.Contains(c.Architectures, "BertForSequenceClassification")
}

// ReadConfig reads dir's config.json, and refuses what [Convert] cannot convert.
func ReadConfig(dir string) (Config, error) {
	c := Config{Activation: "gelu", PositionType: "absolute", Epsilon: 1e-12}
	if err := readJSON(filepath.Join(dir, ConfigFile), &c); err != nil {
		return c, err
	}
	switch {
	case c.Type != "bert":
		return c, fmt.Errorf("its architecture is %q, which is not supported: want \"bert\" (a BERT or MiniLM encoder or classifier)", c.Type)
	case c.Activation != "gelu" || c.PositionType != "absolute":
		return c, fmt.Errorf("a BERT with %q activation and %q positions is not supported: want \"gelu\" and \"absolute\"", c.Activation, c.PositionType)
	case min(c.Width, c.Intermediate, c.Heads, c.Layers) < 1:
		return c, errors.New(ConfigFile + " lacks the model's sizes: copy it again")
	case c.Positions < MaxTokens:
		return c, fmt.Errorf("it reads %d tokens at a time: want at least %d", c.Positions, MaxTokens)
	}
	return c, nil
}

func readJSON(name string, v any) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := json.NewDecoder(transform.NewReader(f, unicode.BOMOverride(transform.Nop))).Decode(v); err != nil {
		return fmt.Errorf("%s is damaged (%w): copy or download it again", name, err)
	}
	return nil
}

// A tensor is an entry in the header of a safetensors file.
type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

// weights reads tensors on demand: the word embeddings alone can take 400 MB.
type weights struct {
	data    *io.SectionReader
	tensors map[string]tensor
}

var errWeights = errors.New(WeightsFile + " is cut short or is not a safetensors file: copy or download it again (a git clone needs `git lfs pull`)")

func readWeights(r io.ReaderAt, size int64) (*weights, error) {
	var n int64
	if binary.Read(io.NewSectionReader(r, 0, 8), binary.LittleEndian, &n) != nil || n < 2 || n > min(size-8, 16<<20) {
		return nil, errWeights
	}
	var header map[string]tensor
	if json.NewDecoder(io.NewSectionReader(r, 8, n)).Decode(&header) != nil {
		return nil, errWeights
	}
	w := &weights{io.NewSectionReader(r, 8+n, size-8-n), map[string]tensor{}}
	oldNames := strings.NewReplacer("LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")
	for name, t := range header {
		if t.Offsets[0] < 0 || t.Offsets[0] > t.Offsets[1] || t.Offsets[1] > w.data.Size() {
			return nil, errWeights
		}
		w.tensors[oldNames.Replace(strings.TrimPrefix(name, "bert."))] = t
	}
	return w, nil
}

// open returns a tensor's shape and its little-endian float32 values.
func (w *weights) open(name string) ([]int64, *io.SectionReader, error) {
	t, ok := w.tensors[name]
	if !ok {
		return nil, nil, fmt.Errorf("%s has no tensor %s: it does not belong with this %s", WeightsFile, name, ConfigFile)
	}
	if t.Type != "F32" {
		return nil, nil, fmt.Errorf("%s holds %q weights, which are not supported: save the model as float32", WeightsFile, t.Type)
	}
	size := int64(4)
	for _, n := range t.Shape {
		if n < 1 || n > w.data.Size()/size {
			return nil, nil, errWeights
		}
		size *= n
	}
	if len(t.Shape) == 0 || size != t.Offsets[1]-t.Offsets[0] {
		return nil, nil, errWeights
	}
	return t.Shape, io.NewSectionReader(w.data, t.Offsets[0], size), nil
}

func openWeights(dir string) (*weights, io.Closer, error) {
	f, err := os.Open(filepath.Join(dir, WeightsFile))
	if err != nil {
		return nil, nil, err
	}
	var w *weights
	info, err := f.Stat()
	if err == nil {
		w, err = readWeights(f, info.Size())
	}
	if err != nil {
		_ = f.Close()
		return nil, nil, err
	}
	return w, f, nil
}

// ReadTensors returns the values of the named tensors of dir's checkpoint.
func ReadTensors(dir string, names ...string) ([][]float32, error) {
	w, file, err := openWeights(dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	all := make([][]float32, len(names))
	for i, name := range names {
		_, r, err := w.open(name)
		if err != nil {
			return nil, err
		}
		all[i] = make([]float32, r.Size()/4)
		if err := binary.Read(r, binary.LittleEndian, all[i]); err != nil {
			return nil, err
		}
	}
	return all, nil
}
