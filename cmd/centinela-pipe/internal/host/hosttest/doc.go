// Package hosttest drives real agent hosts against a scripted model, and checks
// what the model was sent and what happened to the files. It holds only tests.
//
// The hosts are the copies pinned in testdata, which .ci/setup.d/hosts.sh
// installs. They run as nobody, with an empty environment, in a network
// namespace that has only loopback; so the tests need Linux and root, and skip
// otherwise. With -record, the events that the hosts send become the fixtures
// of package hook.
package hosttest
