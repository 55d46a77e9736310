version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
