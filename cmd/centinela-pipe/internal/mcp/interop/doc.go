// Package interop holds only tests. They drive the built proxy with the official
// MCP clients, in Go and TypeScript, against the official reference servers.
//
// Those that need Node skip unless "npm ci" has been run in testdata.
package interop
