# Gates an experiment file against its state at a tag. docs/ci.md says how to adopt it.
name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: nightly

env:
  EXPERIMENT: experiments/forest.toml
  BASELINE: perf-baseline

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          submodules: true
      - name: Install harness and an adapter
        run: |
          cargo install --locked --path tools/harness
          tools/harness/scripts/setup adapter harness
      - name: Gate and verify
        run: |
          git worktree add --detach "$RUNNER_TEMP/baseline" "$BASELINE"
          tools/harness/scripts/nightly gate lab "$EXPERIMENT" \
            --against-file "$RUNNER_TEMP/baseline/$EXPERIMENT" --max-time 15m --inconclusive pass
      - name: Keep the evidence on the results branch
        if: ${{ !cancelled() }}
        run: tools/harness/scripts/nightly publish lab
