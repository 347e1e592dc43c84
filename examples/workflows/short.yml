# Save this as .github/workflows/resolver.yml, and add the secret LLM_API_KEY.
# In Settings > Actions > General, turn on
# "Allow GitHub Actions to create and approve pull requests".
name: resolver
on:
  issues: {types: [labeled]}
  issue_comment: {types: [created]}
jobs:
  resolve:
    if: github.event.label.name == 'fix-me' || contains(github.event.comment.body, '/resolver')
    concurrency: # requests on one issue take turns, but a stop does not wait
      group: resolver-${{ github.event.issue.number }}-${{ github.event.comment.body == '/resolver stop' }}
      queue: max
    runs-on: ubuntu-latest
    permissions: {contents: write, issues: write, pull-requests: write, actions: write, checks: read, statuses: read}
    steps:
      - uses: issueresolver/issue-resolver@main
        with:
          llm-api-key: ${{ secrets.LLM_API_KEY }}
          llm-model: anthropic/claude-sonnet-5-6
          state-dir: ${{ runner.temp }}/resolver-state
      - uses: actions/upload-artifact@v6.0.0 # keeps the log, and the patch if a push is refused
        if: always()
        with:
          name: resolver-${{ github.run_attempt }}
          path: ${{ runner.temp }}/resolver-state/runs/
          if-no-files-found: ignore
