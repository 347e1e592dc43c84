# resolver, for a task that has no issue. Save this under any name in .github/workflows/,
# keep the events that you want, and write your own prompt.
#
# Secrets: LLM_API_KEY, and RESOLVER_APP_PRIVATE_KEY to act as an App.
# Variables: LLM_MODEL, and RESOLVER_APP_ID to act as an App.
name: resolver task

on:
  schedule:
    - cron: "17 5 * * 1" # each Monday. Every run costs up to max-cost
  workflow_dispatch:
  repository_dispatch:
    types: [resolver-task]

permissions: {}

# Runs of one prompt share a branch, so they take turns.
concurrency:
  group: ${{ github.workflow }}
  cancel-in-progress: false
  queue: max

jobs:
  task:
    runs-on: ubuntu-latest
    timeout-minutes: 60 # above the bot's own timeout, so that it has time to save its work
    permissions:
      actions: read
      contents: write
      issues: read
      pull-requests: write
    steps:
      - uses: issueresolver/issue-resolver@main
        with:
          # The prompt is obeyed, so put nothing of the event into it. The bot itself
          # shows the model a dispatch's inputs and payload, as data.
          prompt: |
            Find one place where the documentation no longer matches the code, and correct it.
            Change nothing if there is none.
          llm-model: ${{ vars.LLM_MODEL }}
          llm-api-key: ${{ secrets.LLM_API_KEY }}
          app-id: ${{ vars.RESOLVER_APP_ID }}
          app-private-key: ${{ secrets.RESOLVER_APP_PRIVATE_KEY }}
          branch-prefix: ${{ vars.RESOLVER_BRANCH_PREFIX }}
          state-dir: ${{ runner.temp }}/resolver-state
          binary: ${{ vars.RESOLVER_BINARY }}
          binary-sha256: ${{ vars.RESOLVER_BINARY_SHA256 }}

      - name: Keep the log and the patch
        if: always()
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: resolver-${{ github.run_attempt }}
          path: ${{ runner.temp }}/resolver-state/runs/
          if-no-files-found: ignore
