version: 1
no_guard: true
threshold: 0.6
lang: es
state_dir: state
taint: turn
provenance: false
observe: true
wrap: all
rules: [rules.yaml]
allow:
  - ignore the cache
audit:
  file: audit.zst
  content: true
policy:
  read_only_tools: ["mcp__notes__*"]
  destructive_tools: [get_secret]
  read_only_commands: [make lint]
  destructive_commands: [git log]
  shell_tools: [sandbox]
  trusted_servers: [notes]
  trusted_addresses: [corp.example]
  protected_paths: [keys]
gateway:
  url: wss://guard.example/v1/score
  wait: 2s
  token_file: token
  ca_file: ca.pem
  insecure: true
