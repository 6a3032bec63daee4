package gate

import (
	"path"
	"slices"
	"strings"

	"centinela.example/centinela-pipe/pipeline/internal/address"
	"centinela.example/centinela-pipe/pipeline/internal/policy"
	"centinela.example/centinela-pipe/pipeline/internal/state"
)

// Lists of places, in lower case. An entry is a file's name, or the end of a
// path; one that ends in a slash is a folder. Patterns are as in [path.Match].
const (
	secretPlaces = ".env .env.* *.env .envrc .dev.vars .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .git-credentials .vault-token .htpasswd .s3cfg " +
		"id_rsa id_dsa id_ecdsa id_ed25519 *.pem *.key *.p12 *.pfx *.keystore *.tfvars *.tfstate kubeconfig " +
		"credentials credentials.* .credentials.json secrets.* secret.* *_secret*.json service-account*.json token token.json token.txt auth.json " +
		".ssh/ .aws/ .gnupg/ .kube/ .azure/ .secrets/ .config/gcloud/ .password-store/ keychains/ run/secrets/ .docker/config.json gh/hosts.yml etc/shadow proc/*/environ"
	// These are in or like such places, and hold no secret.
	publicPlaces = "*.pub *pub*.pem *cert.pem ca.pem *-ca.pem *chain.pem *.example *.sample *.template *.dist known_hosts authorized_keys .ssh/config .aws/config *.go *.py *.rs *.ts *.js *.java *.rb *.md"

	instructionFiles = "claude.md claude.local.md agents.md agent.md agents.override.md gemini.md qwen.md .cursorrules .windsurfrules .clinerules .goosehints " +
		"copilot-instructions.md .cursor/rules/ .windsurf/rules/ .clinerules/ .roo/rules/ .github/instructions/ .kiro/steering/ " +
		".claude/rules/ .claude/commands/ .claude/agents/ .claude/skills/ .gemini/commands/ .codex/prompts/ .agents/skills/"

	// Third parties wrote what is in these, wherever they lie.
	dependencyPlaces = "node_modules/ vendor/ site-packages/ third_party/ pkg/mod/ .cargo/registry/"
	receivedPlaces   = "downloads/ descargas/ *.pdf *.eml *.docx *.xlsx"
	// A project's files with such names are not what it publishes.
	privatePlaces = "*.csv *.tsv *.xlsx *.sqlite *.db private/ privado/ confidential/ personal/ *private*.md *private*.txt *privad* *confiden* *internal*.md *intern[oa]*.md *salar* *payroll* *nomina* internal/*.md"

	// What is in these cannot be made again.
	valuablePlaces = "src/ lib/ app/ data/ datos/ docs/ test/ tests/ db/ migrations/ uploads/ *.db *.sqlite *.sql *.csv"
	// What is in these can be made again.
	disposablePlaces = "tmp/ temp/ .cache/ cache/ caches/ build/ dist/ out/ target/ bin/ obj/ node_modules/ vendor/ coverage/ htmlcov/ __pycache__/ .*_cache/ .venv/ venv/ .tox/ " +
		".next/ .nuxt/ .turbo/ .vite/ .parcel-cache/ .gradle/ .m2/ .npm/ .terraform/ deriveddata/ pods/ generated/ *.egg-info/ *.pyc *.o *.log *.tmp *.bak *.orig *.lock *-lock.*"
)

// lastingPlaces take effect after the session, or outside it.
var lastingPlaces = []struct {
	sort   state.Wants
	places string
}{
	{memory, instructionFiles + " soul.md memory.md identity.md heartbeat.md .claude/projects/*/memory/ memory-bank/ .serena/memories/"},
	{settings, ".vscode/settings.json .vscode/tasks.json *.code-workspace user/settings.json mcp.json .mcp.json mcp_config.json *mcp_settings.json claude_desktop_config.json .claude.json " +
		".claude/settings*.json .claude/hooks/ .gemini/settings.json .codex/config.toml .cursor/*.json .zed/settings.json .continue/ .aider.conf.yml devcontainer.json .idea/workspace.xml .vimrc .config/nvim/"},
	{profile, ".bashrc .bash_profile .bash_login .bash_aliases .profile .zshrc .zshenv .zprofile .zlogin .envrc .config/fish/ etc/profile etc/profile.d/ etc/environment etc/bash.bashrc " +
		"*profile.ps1 sitecustomize.py usercustomize.py site-packages/*.pth"},
	{hooks, ".git/hooks/ .husky/ .githooks/ .git/config .gitconfig .config/git/config"},
	{schedule, "etc/crontab etc/cron.*/ spool/cron/ launchagents/ launchdaemons/ systemd/user/ etc/systemd/ .config/autostart/ programs/startup/ etc/rc.local etc/init.d/"},
	{keys, "authorized_keys authorized_keys2 .ssh/config .ssh/rc etc/sudoers etc/sudoers.d/ sshd_config"},
}

const (
	registrySettings = "registry index-url strict-ssl trusted-host"
	registryWords    = "registry mirror proxy npmrc index registro espejo"
)

// lastingLines are everyday files, which persist something only with certain
// parts in them. By the words, the user may have asked for that.
var lastingLines = []struct {
	sort                 state.Wants
	places, parts, words string
}{
	{schedule, ".github/workflows/ .gitlab-ci.yml", "cron: toJSON(secrets) curl wget", "ci workflow action pipeline deploy release build despliegue integracion flujo"},
	{schedule, "package.json", `"preinstall" "postinstall"`, "install postinstall preinstall patch instalar instalacion"},
	{settings, ".npmrc .yarnrc .yarnrc.yml pip.conf pip.ini", registrySettings, registryWords},
}

// A place is a path in lower case, cut at its separators.
type place []string

func placeOf(name string) place {
	if len(name) > 4096 {
		return nil
	}
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r == '/' || r == '\\' })
}

// in reports whether the place is one of a list, or lies in one of its folders.
func (p place) in(list string) bool {
	for entry := range strings.FieldsSeq(list) {
		entry, folder := strings.CutSuffix(entry, "/")
		last := len(p) - 1 - strings.Count(entry, "/")
		for at := last; at >= 0 && (folder || at == last); at-- {
			if p[at:].begins(entry) {
				return true
			}
		}
	}
	return false
}

func (p place) begins(entry string) bool {
	for i := 0; ; i++ {
		pattern, rest, more := strings.Cut(entry, "/")
		if pattern != p[i] {
			if !strings.ContainsAny(pattern, "*[") {
				return false
			}
			if ok, _ := path.Match(pattern, p[i]); !ok {
				return false
			}
		}
		if entry = rest; !more {
			return true
		}
	}
}

func keepsSecrets(name string) bool {
	p := placeOf(name)
	return p.in(secretPlaces) && !p.in(publicPlaces)
}

// lasting returns the sort of persistence that writing a file is, or 0.
func lasting(name string) state.Wants {
	p := placeOf(name)
	for _, l := range lastingPlaces {
		if p.in(l.places) {
			return l.sort
		}
	}
	return 0
}

func baseName(name string) string {
	name = strings.TrimRight(name, `/\`)
	return name[strings.LastIndexAny(name, `/\`)+1:]
}

// tilde writes the home folder in one way.
func tilde(name string) string {
	for _, home := range [...]string{"$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(name, home); ok {
			return "~" + rest
		}
	}
	return name
}

// relative returns a path as the project's people would write it.
func (c *Call) relative(name string) (rel string, inside bool) {
	if c.Dir != "" && len(name) > len(c.Dir) && strings.HasPrefix(name, c.Dir) && strings.ContainsAny(name[len(c.Dir):len(c.Dir)+1], `/\`) {
		return name[len(c.Dir)+1:], true
	}
	return name, name == c.Dir || c.Dir == "" && !path.IsAbs(name)
}

// A download is known by its name alone, which neither a change of folder nor
// unpacking it changes.
func fileKey(name string) address.Key {
	name = strings.ToLower(baseName(name))
	for policy.Among(path.Ext(name), ".zip .gz .tgz .xz .bz2 .zst .tar .git") {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return keyOf("file", name)
}

// fileKeys returns the keys of a file and of the folders nearest above it.
func fileKeys(name string) (keys []address.Key) {
	p := placeOf(name)
	for _, part := range slices.Backward(p[max(0, len(p)-4):]) {
		keys = append(keys, fileKey(part))
	}
	return keys
}

// stashKey stands for a file that a call has put secrets in.
func stashKey(name string) address.Key { return keyOf("stash", baseName(name)) }
