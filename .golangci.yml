version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, lll, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    lll:
      line-length: 120
      tab-width: 4
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
