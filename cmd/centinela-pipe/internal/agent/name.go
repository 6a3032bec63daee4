package agent

// Name returns the name of the program that started this one, or of the agent
// that it runs, as in "node gemini". It is "" if the system does not tell.
func Name() string {
	args := findHost().args
	switch {
	case len(args) == 0:
		return ""
	case len(args) > 1 && among(programName(args[1]), personalAgents):
		return programName(args[1])
	}
	return programName(args[0])
}
