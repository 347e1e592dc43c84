# Takes the place of the OpenHands resolver's workflow. See docs/openhands.md.
name: resolver, for OpenHands users

on:
  workflow_call:
    inputs:
      macro: {type: string, description: "The mention that starts a run. Else OPENHANDS_MACRO, else @openhands-agent."}
      max_iterations: {type: number, description: "The most model calls. Else OPENHANDS_MAX_ITER, else 50."}
      target_branch: {type: string, description: "The branch that fixes start from and go to. Else TARGET_BRANCH, else the default branch."}
      pr_type: {type: string, default: draft, description: "One of draft, ready, branch and auto."}
      base_container_image: {type: string, description: "An image for the sandbox. Else OPENHANDS_BASE_CONTAINER_IMAGE, else the runner's tools."}
      runner: {type: string, description: "Where the job runs. Else TARGET_RUNNER, else ubuntu-latest."}
      LLM_MODEL: {type: string, description: "The model. Else the variable LLM_MODEL, else the default of the key's provider."}
      LLM_API_VERSION: {type: string, description: "Accepted and not needed."}
    secrets:
      LLM_API_KEY: {required: true}
      LLM_MODEL: {required: false, description: "Beats the input."}
      LLM_BASE_URL: {required: false}
      PAT_TOKEN: {required: false, description: "The workflow's own token if empty."}
      PAT_USERNAME: {required: false, description: "Accepted and not needed."}

# It names no permissions, since asking for more than the caller gives would fail the call.
jobs:
  resolve:
    # This only saves runners. The bot itself checks the request and the sender's access.
    if: >-
      github.event.sender.type != 'Bot'
      && (!github.event.pull_request || github.event.pull_request.head.repo.id == github.event.repository.id)
      && (
        github.event.action == 'labeled' && (github.event.label.name == 'fix-me' || github.event.label.name == 'fix-me-experimental')
        || contains(github.event.comment.body || github.event.review.body, inputs.macro || vars.OPENHANDS_MACRO || '@openhands-agent')
      )
    concurrency:
      group: resolver-${{ github.event.issue.number || github.event.pull_request.number }}
      cancel-in-progress: false
      queue: max
    runs-on: ${{ inputs.runner || vars.TARGET_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 60
    steps:
      - uses: issueresolver/issue-resolver@main
        with:
          github-token: ${{ secrets.PAT_TOKEN }}
          llm-model: ${{ secrets.LLM_MODEL || inputs.LLM_MODEL || vars.LLM_MODEL }}
          llm-api-key: ${{ secrets.LLM_API_KEY }}
          llm-base-url: ${{ secrets.LLM_BASE_URL }}
          label: ${{ github.event.label.name || 'fix-me' }}
          command: >-
            ${{ contains(github.event.comment.body || github.event.review.body, '@openhands-agent-exp') && '@openhands-agent-exp'
            || inputs.macro || vars.OPENHANDS_MACRO || '@openhands-agent' }}
          max-iterations: ${{ inputs.max_iterations || vars.OPENHANDS_MAX_ITER || 50 }}
          base: ${{ inputs.target_branch || vars.TARGET_BRANCH }}
          pr-type: ${{ inputs.pr_type }}
          image: ${{ inputs.base_container_image || vars.OPENHANDS_BASE_CONTAINER_IMAGE }}
          state-dir: ${{ runner.temp }}/resolver-state

      - name: Keep the log and the patch
        if: always()
        uses: actions/upload-artifact@v6.0.0
        with:
          name: resolver-output
          path: ${{ runner.temp }}/resolver-state/runs/
          retention-days: 30
          overwrite: true
          if-no-files-found: ignore
