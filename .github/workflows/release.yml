# Attaches a binary for each system to the release of a version tag.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest runner, so that the binary needs the oldest glibc.
          - { runner: ubuntu-22.04, system: linux-x86_64, backend: vulkan }
          - { runner: windows-2025, system: windows-x86_64, backend: dx12 }
          # These runners may have no Metal device.
          - { runner: macos-15, system: macos-arm64, backend: "" }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - name: Build
        run: |
          rustup update stable --no-self-update
          cargo +stable install --locked --path . --root dist
          dist/bin/harness --version
          cp README.md LICENSE dist/bin
      - if: runner.os == 'Linux'
        run: scripts/setup adapter dist/bin/harness
      - name: Measure in an empty folder, on the software adapter
        if: matrix.backend != ''
        run: scripts/first-run "$PWD/dist/bin/harness" --backend ${{ matrix.backend }}
      - name: Archive
        run: |
          cd dist/bin
          if [ "$RUNNER_OS" = Windows ]; then
            7z a ../harness-${{ matrix.system }}.zip ./*
          else
            tar -czf ../harness-${{ matrix.system }}.tar.gz ./*
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.system }}
          path: dist/harness-*

  publish:
    needs: build
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum harness-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" harness-* SHA256SUMS --generate-notes
