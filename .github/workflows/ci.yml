name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6.1.0
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2.0.7
      # Root installs packages, starts Docker and tests the sandbox as two users.
      - run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" bash .ci/run
