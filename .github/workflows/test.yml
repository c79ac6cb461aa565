name: test

on:
  push:
  pull_request:

permissions:
  contents: read

env:
  # The rust-version of Cargo.toml. A newer clippy would fail a commit for lints that its author never saw.
  RUSTUP_TOOLCHAIN: "1.95"
  CARGO_INCREMENTAL: "0"

jobs:
  make:
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test]
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target/debug
          key: ${{ matrix.target }}-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('Cargo.toml', 'Cargo.lock') }}
          restore-keys: ${{ matrix.target }}-${{ env.RUSTUP_TOOLCHAIN }}-
      - if: matrix.target == 'lint'
        uses: actions/setup-node@v7
        with:
          node-version: 24
      - name: Install micromamba, with which scripts/setup fetches actionlint
        if: matrix.target == 'lint'
        uses: mamba-org/setup-micromamba@v3
      - run: make ${{ matrix.target }}
