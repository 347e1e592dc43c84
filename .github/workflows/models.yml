name: Model facts

on:
  schedule:
    - cron: "41 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: model-facts

jobs:
  refresh:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6.0.1
      - uses: actions/setup-go@v6.1.0
        with:
          go-version-file: go.mod
      - name: Refresh the table
        run: go run ./agentcore/llm/internal/catalogue/refresh
      # A pull request that this token opens starts no workflow, so the tests run here.
      - name: Test the defaults and the manual
        id: tests
        continue-on-error: true
        run: go test ./agentcore/llm/...
      - name: Propose the change
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
          BRANCH: refresh-model-facts
          TITLE: Refresh the table of models
          TESTS: ${{ steps.tests.outcome }}
        run: |
          if git diff --quiet; then exit 0; fi
          git switch -C "$BRANCH"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit -qam "$TITLE" -m "Prices, limits and retirement dates have changed at their source."
          git push --force origin "$BRANCH"
          body="These facts come from LiteLLM's price list. The tests of the defaults and the manual ended in $TESTS."
          if [ -n "$(gh pr list --head "$BRANCH" --json number --jq '.[].number')" ]; then
            gh pr edit "$BRANCH" --body "$body"
          else
            gh pr create --head "$BRANCH" --title "$TITLE" --body "$body"
          fi
      - name: Fail if the tests did
        if: steps.tests.outcome == 'failure'
        run: exit 1
