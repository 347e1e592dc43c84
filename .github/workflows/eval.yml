name: Evaluation

on:
  workflow_dispatch:
    inputs:
      dataset:
        description: A SWE-bench data set on Hugging Face
        default: SWE-bench/SWE-bench_Verified
      limit:
        description: How many instances to run, from the first
        default: "5"
      model:
        description: The model, as provider/model. The variable LLM_MODEL if empty.
      max-cost:
        description: The most dollars for each instance
        default: "1"

permissions:
  contents: read

jobs:
  evaluate:
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    defaults:
      run:
        shell: bash
    env:
      DATASET: ${{ inputs.dataset }}
    steps:
      - uses: actions/checkout@v6.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6.1.0
        with:
          go-version-file: go.mod
      - name: Build, and export the instances
        run: |
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
          CGO_ENABLED=0 go build -o "$RUNNER_TEMP/resolver" ./cmd/resolver
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install -q swebench==5.0.2
          "$RUNNER_TEMP/venv/bin/python" -c 'import datasets, os; datasets.load_dataset(os.environ["DATASET"], split="test").to_json("instances.jsonl")'
      - name: Predict
        timeout-minutes: 270
        env:
          LLM_MODEL: ${{ inputs.model || vars.LLM_MODEL }}
          LLM_BASE_URL: ${{ vars.LLM_BASE_URL }}
          LLM_API_KEY: ${{ secrets.LLM_API_KEY }}
          RESOLVER_MAX_COST: ${{ inputs.max-cost }}
          RESOLVER_STATE_DIR: ${{ runner.temp }}/state
          LIMIT: ${{ inputs.limit }}
        run: |
          "$RUNNER_TEMP/resolver" eval instances.jsonl --limit "$LIMIT" --workers 2 --output results/predictions.jsonl | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
      - name: Grade with the official harness
        if: ${{ !cancelled() && hashFiles('results/predictions.jsonl') != '' }}
        working-directory: results
        run: |
          "$RUNNER_TEMP/venv/bin/swebench" eval "$DATASET" -p predictions.jsonl --run-id resolver -j 2
      - if: always()
        uses: actions/upload-artifact@v4.6.2
        with:
          name: evaluation
          path: |
            results
            ${{ runner.temp }}/state/runs
