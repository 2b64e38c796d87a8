version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - nilnesserr
    - unconvert
    - usestdlibvars
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # A terminal that cannot be written to cannot be told so.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocritic:
      disabled-checks:
        - dupSubExpr # cgo's own checks of pointers trip it
  exclusions:
    rules:
      # What must reach the disk is synced, and that error is checked.
      - linters: [errcheck]
        source: ^\s*defer .*(Close|Remove|RemoveAll|Rollback)\(

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
