version: "2"
run:
  build-tags: [integration]
  allow-serial-runners: true
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, lll, misspell, nolintlint, revive, unconvert]
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [lll]
        path: _test\.go$
      - linters: [lll] # a struct tag cannot be broken
        path: ^resolver/config/config\.go$
        source: '`name:"'
  settings:
    lll:
      line-length: 120
      tab-width: 1
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        agentcore-knows-nothing-of-the-bot:
          files: ["**/agentcore/**"]
          deny:
            - pkg: github.com/issueresolver/issue-resolver/resolver
              desc: imports point from cmd to webhook to resolver to agentcore
            - pkg: github.com/issueresolver/issue-resolver/webhook
              desc: imports point from cmd to webhook to resolver to agentcore
        the-pipeline-knows-nothing-of-the-server:
          files: ["**/resolver/**", "!**/cmd/resolver/**"]
          deny:
            - pkg: github.com/issueresolver/issue-resolver/webhook
              desc: imports point from cmd to webhook to resolver to agentcore
        go-github-stays-in-the-adapter:
          files: ["$all", "!**/resolver/github/**", "!**/internal/fakegithub/**"]
          deny:
            - pkg: github.com/google/go-github
              desc: use resolver/github
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/issueresolver/issue-resolver]
