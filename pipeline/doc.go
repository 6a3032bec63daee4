// Package pipeline guards an agent against orders hidden in what its tools return.
//
// Start a [Session] with [New] and put its [Session.Rule] in the system prompt.
// Pass each tool result through [Session.Inspect] and [Session.Wrap]. Before a
// tool runs, call [Session.Check]; if the decision is to confirm, show the human
// its question and report what they said with [Session.Answer]. Tell the session
// of each message that the user types with [Session.UserTurn].
//
// A Session is safe for concurrent use. Sessions of one name share their
// markers, taint and addresses across processes.
//
// The gate only adds confirmations: a decision to pass is no permission, and
// text that scores as clean may still be hostile.
package pipeline
