package mcp

import (
	"net/url"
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

// Instance makes a text that tells a server from every other with other settings:
// its command line, folder and environment, or its address and headers. It holds
// no secret: only the hosts that args name, and a digest.
func Instance(args, settings []string) string {
	var words []string
	for _, arg := range args {
		if _, value, isFlag := strings.Cut(arg, "="); isFlag && strings.HasPrefix(arg, "-") {
			arg = value
		}
		// A password with an odd character in it could pass for a host.
		if u, err := url.Parse(arg); err == nil && u.Host != "" && (u.User != nil || !strings.Contains(arg, "@")) && len(words) < 2 {
			words = append(words, u.Host)
		}
	}
	return strings.Join(append(words, "#"+digest(slices.Concat(args, slices.Sorted(slices.Values(settings)))...)[:8]), " ")
}
