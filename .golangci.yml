version: "2"
linters:
  default: standard
  enable: [bidichk, copyloopvar, durationcheck, errorlint, nilnesserr, unconvert, usestdlibvars, wastedassign]
  settings:
    errcheck:
      # Writes to a terminal or a buffer, whose failure nothing could report.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    rules:
      # Closing what was only read, or is being given up on. A file that was
      # written has its Close checked where it is written.
      - linters: [errcheck]
        text: 'Error return value of `[^`]*\.(Close|CloseNow|RemoveAll|Remove)` is not checked'
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
