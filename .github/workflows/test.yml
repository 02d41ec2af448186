name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: cargo test --locked --workspace

  systems:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
          - { target: x86_64-pc-windows-gnu, runner: windows-2025 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: i686-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - if: startsWith(matrix.target, 'i686')
        run: sudo apt-get update && sudo apt-get install --yes gcc-multilib
      - run: rustup update stable && rustup target add "$TARGET"
      - run: cargo install --locked --debug --path cargo-statecov
      - working-directory: tests/fixtures/systems
        run: cargo statecov test --workspace --target "$TARGET" --ignore-run-fail --fail-under-lines 100 --fail-under-transitions 100
