name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly

env:
  HARNESS: ${{ github.workspace }}/target/candidate/harness

jobs:
  gate:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Build the pinned baseline and the candidate
        run: |
          scripts/setup compiler
          scripts/nightly build "$(cat .ci/baseline)" target/baseline
          scripts/nightly build HEAD target/candidate
          scripts/setup adapter "$HARNESS"
      - name: Gate and verify
        run: >-
          scripts/nightly gate lab experiments/forest-gate.toml
          --against target/baseline/harness --max-time 15m --inconclusive pass
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: lab-${{ matrix.runner }}
          path: lab

  publish:
    needs: gate
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
      - name: Keep the evidence on the results branch
        run: |
          scripts/nightly build HEAD target/candidate
          scripts/nightly publish artifacts/lab-*
