version: "2"
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, gocritic, gosec, intrange, misspell, nilerr, revive, unconvert, unparam, usestdlibvars, usetesting]
  settings:
    depguard:
      rules:
        gateway:
          files: ["**/gateway/**"]
          deny:
            - {pkg: github.com/labstack/echo, desc: nothing under gateway imports Echo}
            - {pkg: portico/handlers, desc: imports run one way}
            - {pkg: portico/web, desc: imports run one way}
        doors:
          files: ["**/handlers/**", "**/web/**", "!$test"]
          deny:
            - {pkg: portico/db, desc: handlers and web reach db only through gateway}
        json:
          files: ["!$test", "!**/e2e/**"]
          deny:
            - {pkg: github.com/tidwall, desc: "read JSON with encoding/json, go-json-experiment or wire/rawjson"}
            - {pkg: github.com/goccy/go-json, desc: two JSON libraries are enough}
            - {pkg: github.com/json-iterator, desc: two JSON libraries are enough}
            - {pkg: github.com/bytedance/sonic, desc: two JSON libraries are enough}
            - {pkg: github.com/buger/jsonparser, desc: two JSON libraries are enough}
    gosec:
      # G101 takes any name with "token" in it for a secret, and unchecked errors
      # are errcheck's. The rest flag what a gateway and its commands are for:
      # requests to, files at and logs about given addresses.
      excludes: [G101, G104, G115, G117, G204, G304, G702, G703, G704, G705, G706]
  exclusions:
    generated: lax
    presets: [std-error-handling]
    rules:
      - {path: '_test\.go|^e2e/|test/', linters: [gosec, unparam]}
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [portico]
