# Gates a three.js game against its state at a tag. docs/engines.md says how to adopt it.
name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write

concurrency: nightly

env:
  BASELINE: perf-baseline
  WORKER: node tools/harness/engines/three/worker.mjs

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
          npm ci --prefix tools/harness/engines/three
      - name: Build both sides
        run: |
          git worktree add --detach "$RUNNER_TEMP/baseline" "$BASELINE"
          for side in . "$RUNNER_TEMP/baseline"; do
            (cd "$side" && git submodule update --init && npm ci && npm run build --if-present)
          done
      - name: Gate and verify
        run: |
          tools/harness/scripts/nightly gate lab game.toml --max-time 15m --inconclusive pass \
            --engine game="$WORKER index.html" \
            --against-engine game="$WORKER $RUNNER_TEMP/baseline/index.html"
      - name: Keep the evidence on the results branch
        if: ${{ !cancelled() }}
        run: tools/harness/scripts/nightly publish lab
