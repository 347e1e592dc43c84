# resolver, for all triggers. Save this as .github/workflows/resolver.yml.
#
# Secrets: LLM_API_KEY, and RESOLVER_APP_PRIVATE_KEY to act as an App.
# Variables: LLM_MODEL, and RESOLVER_APP_ID to act as an App. For other labels,
# another command or another branch prefix, set RESOLVER_LABEL,
# RESOLVER_REVIEW_LABEL, RESOLVER_COMMAND or RESOLVER_BRANCH_PREFIX, since the
# conditions below cannot read .github/resolver.yml. For the same reason,
# RESOLVER_AUTO_REVIEW=true turns on reviews that nobody has to ask for, and
# RESOLVER_TRUSTED_BOTS names the Apps whose labels count. On GitHub Enterprise
# or with a private copy of the Action, set RESOLVER_BINARY and
# RESOLVER_BINARY_SHA256, or every run builds resolver from source.
name: resolver

on:
  issues:
    types: [opened, labeled, unlabeled, closed]
  issue_comment:
    types: [created]
  pull_request: # never pull_request_target, which would give secrets to runs that strangers start
    types: [opened, reopened, ready_for_review, synchronize, labeled, unlabeled, closed]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]
  workflow_run:
    workflows: [CI] # the names of the workflows whose failures are repaired
    types: [completed]

permissions: {}

jobs:
  resolve:
    # This only saves runners. The bot itself checks the request and the sender's access.
    # A fork's pull request gets no secrets, except with a comment in its conversation.
    if: >-
      github.event.workflow_run
      && (github.event.workflow_run.conclusion == 'failure' || github.event.workflow_run.conclusion == 'timed_out')
      && startsWith(github.event.workflow_run.head_branch, vars.RESOLVER_BRANCH_PREFIX || 'resolver/')
      && github.event.workflow_run.head_repository.id == github.event.repository.id
      ||
      (github.event.sender.type != 'Bot' || vars.RESOLVER_TRUSTED_BOTS && github.event.issue && github.event.action == 'labeled')
      && (!github.event.pull_request || github.event.pull_request.head.repo.id == github.event.repository.id)
      && github.event.comment.body != format('{0} stop', vars.RESOLVER_COMMAND || '/resolver')
      && (
        github.event.action == 'labeled'
        && (github.event.label.name == (vars.RESOLVER_LABEL || 'fix-me') || github.event.label.name == (vars.RESOLVER_REVIEW_LABEL || 'review-me'))
        || github.event.action == 'opened'
        && contains(github.event.issue.body || github.event.pull_request.body, vars.RESOLVER_COMMAND || '/resolver')
        || contains(github.event.comment.body || github.event.review.body, vars.RESOLVER_COMMAND || '/resolver')
        || github.event.review.state == 'changes_requested' && startsWith(github.event.pull_request.head.ref, vars.RESOLVER_BRANCH_PREFIX || 'resolver/')
        || vars.RESOLVER_AUTO_REVIEW == 'true' && github.event.pull_request && !github.event.pull_request.draft
        && contains(fromJSON('["opened", "reopened", "ready_for_review", "synchronize"]'), github.event.action)
        && github.event.pull_request.user.type != 'Bot'
      )
    # One run at a time for each issue or pull request. The others wait, and none is cancelled. Help never waits.
    concurrency:
      group: resolver-${{ github.event.comment.body == format('{0} help', vars.RESOLVER_COMMAND || '/resolver') && format('help-{0}', github.event.comment.id) || github.event.issue.number || github.event.pull_request.number || github.event.workflow_run.pull_requests[0].number || github.event.workflow_run.head_branch }}
      cancel-in-progress: false
      queue: max
    runs-on: ubuntu-latest
    timeout-minutes: 60 # above the bot's own timeout, so that it has time to save its work
    permissions:
      actions: read
      checks: read
      contents: write
      issues: write
      pull-requests: write
      statuses: read
    steps:
      - uses: issueresolver/issue-resolver@main
        with:
          llm-model: ${{ vars.LLM_MODEL }}
          llm-api-key: ${{ secrets.LLM_API_KEY }}
          app-id: ${{ vars.RESOLVER_APP_ID }}
          app-private-key: ${{ secrets.RESOLVER_APP_PRIVATE_KEY }}
          label: ${{ vars.RESOLVER_LABEL }}
          review-label: ${{ vars.RESOLVER_REVIEW_LABEL }}
          command: ${{ vars.RESOLVER_COMMAND }}
          branch-prefix: ${{ vars.RESOLVER_BRANCH_PREFIX }}
          auto-review: ${{ vars.RESOLVER_AUTO_REVIEW }}
          trusted-bots: ${{ vars.RESOLVER_TRUSTED_BOTS }}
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

  # This job is outside the group, so it never waits for the run that it is to stop.
  stop:
    if: >-
      github.event.sender.type != 'Bot'
      && (!github.event.pull_request || github.event.pull_request.head.repo.id == github.event.repository.id)
      && (
        contains(github.event.comment.body || github.event.review.body, vars.RESOLVER_COMMAND || '/resolver')
        && contains(github.event.comment.body || github.event.review.body, 'stop')
        || github.event.action == 'unlabeled'
        && (github.event.label.name == (vars.RESOLVER_LABEL || 'fix-me') || github.event.label.name == (vars.RESOLVER_REVIEW_LABEL || 'review-me'))
        || github.event.action == 'closed'
        && (contains(github.event.issue.labels.*.name, vars.RESOLVER_LABEL || 'fix-me') || contains(github.event.pull_request.labels.*.name, vars.RESOLVER_LABEL || 'fix-me'))
      )
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      actions: write
      contents: read
      issues: read
      pull-requests: read
    steps:
      - uses: issueresolver/issue-resolver@main
        with:
          stop-only: true
          app-id: ${{ vars.RESOLVER_APP_ID }}
          app-private-key: ${{ secrets.RESOLVER_APP_PRIVATE_KEY }}
          label: ${{ vars.RESOLVER_LABEL }}
          review-label: ${{ vars.RESOLVER_REVIEW_LABEL }}
          command: ${{ vars.RESOLVER_COMMAND }}
          binary: ${{ vars.RESOLVER_BINARY }}
          binary-sha256: ${{ vars.RESOLVER_BINARY_SHA256 }}
