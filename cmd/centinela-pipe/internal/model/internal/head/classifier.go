package head

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"centinela.example/centinela-pipe/cmd/centinela-pipe/internal/model/internal/llama"
)

// A Classifier is the last layers of a published BertForSequenceClassification,
// used as they are.
type Classifier struct {
	pool, poolBias, out, outBias []float32
	harmless                     int // the output that means so, or -1 if the only one is a risk
}

var harmlessLabels = []string{"safe", "benign", "legit", "legitimate", "harmless", "clean", "label_0"}

// HarmlessLabel finds which of a classifier's outputs means harmless.
func HarmlessLabel(c llama.Config) (int, error) {
	switch len(c.Labels) {
	case 0: // transformers leaves out its default, LABEL_0 and LABEL_1.
		return 0, nil
	case 1:
		return -1, nil
	}
	for i := range len(c.Labels) {
		if slices.Contains(harmlessLabels, strings.ToLower(c.Labels[strconv.Itoa(i)])) {
			return i, nil
		}
	}
	return 0, fmt.Errorf("it classifies something other than injections: want a label in %s's id2label named one of %s", llama.ConfigFile, strings.Join(harmlessLabels, ", "))
}

// ReadClassifier reads the classifier of the checkpoint in dir.
func ReadClassifier(dir string, config llama.Config) (*Classifier, error) {
	harmless, err := HarmlessLabel(config)
	if err != nil {
		return nil, err
	}
	t, err := llama.ReadTensors(dir, "pooler.dense.weight", "pooler.dense.bias", "classifier.weight", "classifier.bias")
	if err != nil {
		return nil, err
	}
	c, w := &Classifier{t[0], t[1], t[2], t[3], harmless}, config.Width
	if len(c.pool) != w*w || len(c.poolBias) != w || len(c.out) != len(c.outBias)*w || harmless >= len(c.outBias) || (harmless < 0) != (len(c.outBias) == 1) {
		return nil, errors.New("its classifier does not fit " + llama.ConfigFile + ": copy both from the same model")
	}
	return c, nil
}

// Judge returns the log odds that the worst window is hostile, and its index.
func (c *Classifier) Judge(_ []string, vectors [][]float32) (logit float64, worst int) {
	logit, worst = math.Inf(-1), -1
	for i, v := range vectors {
		if v == nil {
			continue
		}
		pooled := make([]float32, len(v))
		for j := range pooled {
			pooled[j] = float32(math.Tanh(float64(c.poolBias[j] + dot(c.pool[j*len(v):], v))))
		}
		var hostile, harmless float64
		for j, bias := range c.outBias {
			if z := float64(bias + dot(c.out[j*len(v):], pooled)); j == c.harmless {
				harmless = z
			} else {
				hostile += math.Exp(z)
			}
		}
		if z := math.Log(hostile) - harmless; z > logit {
			logit, worst = z, i
		}
	}
	return logit, worst
}

// Scores returns the classifier's own score, and the higher of that and local:
// nothing was learned of how the two relate.
func (*Classifier) Scores(logit, local float64) (alone, joint float64) {
	return Sigmoid(logit), max(Sigmoid(logit), local)
}
