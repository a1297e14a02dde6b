name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  full:
    name: Lint, and test with real agents and an editor
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: rust:1.95.0-bookworm
      # Tests wait for orphans to be reaped.
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install what the image lacks
        run: |
          rustup component add clippy rustfmt
          apt-get update -qq
          apt-get install -qq --no-install-recommends python3-venv
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: Swatinem/rust-cache@v2
      - run: bash .ci/run

  platform:
    name: ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: linux-x64, runner: ubuntu-24.04 }
          - { target: linux-arm64, runner: ubuntu-24.04-arm }
          - { target: darwin-x64, runner: macos-15-intel }
          - { target: darwin-arm64, runner: macos-15 }
          - { target: win32-x64, runner: windows-2025 }
          - { target: win32-arm64, runner: windows-11-arm }
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.target }}
          cache-on-failure: true

      - name: Install Zig, which links against an older glibc
        if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.24.1 ziglang==0.17.1
          echo "$RUNNER_TEMP/zig/bin" >> "$GITHUB_PATH"

      - name: Package
        id: package
        run: npm run package -- --target "$TARGET"

      - name: Test the package
        run: node --import tsx --test test/full/package.test.ts

      - name: Test the package on glibc 2.28
        if: runner.os == 'Linux'
        run: >-
          docker run --rm --init --env CI --volume "$PWD:/patchbay" --workdir /patchbay node:20-buster
          node --import tsx --test test/full/package.test.ts

      # An artifact loses its files' modes, and an archive inside it does not.
      - name: Archive the binary with its compiler
        run: |
          mkdir -p packages/patchbay
          cp dist/extension.vsix "packages/patchbay-$TARGET.vsix"
          cp -R "dist/$BINARY" dist/typescript LICENSE-* packages/patchbay
          tar -czf "packages/patchbay-$TARGET.tar.gz" -C packages patchbay
        env:
          BINARY: ${{ runner.os == 'Windows' && 'patchbay.exe' || 'patchbay' }}

      - uses: actions/upload-artifact@v4
        with:
          name: patchbay-${{ matrix.target }}
          path: packages/patchbay-*
          if-no-files-found: error
          compression-level: 0

      - name: Run the end-to-end tests on the packaged programs
        if: ${{ !cancelled() && steps.package.outcome == 'success' }}
        run: node test/run.mjs e2e

      - name: Run the Rust tests
        if: ${{ !cancelled() && steps.package.outcome == 'success' }}
        run: cargo test --workspace --locked --no-fail-fast
