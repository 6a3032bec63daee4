package model

// A Combination says how the model's score and the local one make a verdict.
// The empty one is Joint.
type Combination string

// The combinations that guard_config may name.
const (
	Joint   Combination = "joint"   // as learned in training
	Max     Combination = "max"     // whichever is higher
	Mean    Combination = "mean"    // their average
	Observe Combination = "observe" // the local score alone; the model's is only shown
)

// Valid reports whether c is one of the constants, or empty.
func (c Combination) Valid() bool {
	return c == "" || c == Joint || c == Max || c == Mean || c == Observe
}

// Apply returns the combined score, which is never below local.
func (c Combination) Apply(local float64, r Result) float64 {
	switch c {
	case Max:
		return max(local, r.Score)
	case Mean:
		return max(local, (local+r.Score)/2)
	case Observe:
		return local
	default:
		return max(local, r.Joint)
	}
}
