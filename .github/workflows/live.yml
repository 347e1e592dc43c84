name: Live model

on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  key:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      present: ${{ steps.look.outputs.present }}
    steps:
      # A job's condition cannot read secrets.
      - id: look
        env:
          PRESENT: ${{ secrets.LLM_API_KEY != '' }}
        run: echo "present=$PRESENT" >>"$GITHUB_OUTPUT"

  bugs:
    needs: key
    if: needs.key.outputs.present == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6.1.0
        with:
          go-version-file: go.mod
      - name: Allow the sandbox
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fix three bugs
        shell: bash
        env:
          LLM_MODEL: ${{ vars.LLM_MODEL }}
          LLM_BASE_URL: ${{ vars.LLM_BASE_URL }}
          LLM_API_KEY: ${{ secrets.LLM_API_KEY }}
          RESOLVER_MAX_COST: "0.50"
          RESOLVER_TIMEOUT: 10m
          RESOLVER_STATE_DIR: ${{ runner.temp }}/state
        run: go run ./internal/live -require 2 last-chunk shared-default zero-retries | tee -a "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4.6.2
        with:
          name: runs
          path: ${{ runner.temp }}/state/runs
          retention-days: 14
