package mcp

import (
	"path"
	"slices"
	"strings"
)

// ServerName makes a name for a server out of the command that runs it: the first
// word that is neither a launcher nor a flag, without folder, version or extension.
func ServerName(argv []string) string {
	launchers := strings.Fields("npx bunx pnpx uvx pipx npm pnpm yarn bun deno node uv python python3 py docker podman go java dotnet " +
		"env sh bash cmd run exec dlx tool")
	for _, arg := range argv {
		name := path.Base(strings.ReplaceAll(arg, `\`, "/"))
		if at := strings.IndexAny(name, "@:"); at > 0 {
			name = name[:at]
		}
		name = strings.TrimSuffix(name, path.Ext(name))
		// An assignment or a script could hold a secret, and names go into logs.
		if name != "" && !strings.HasPrefix(arg, "-") && arg != "/c" && !strings.Contains(arg, "=") && !strings.Contains(name, " ") &&
			!slices.Contains(launchers, name) {
			return name
		}
	}
	return "server"
}
