name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - &oldest-rust
        name: Install the oldest Rust that is supported
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --component clippy,rustfmt
          rustup default "$rust"
      - run: .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome

  # Each of these compiles the workspace with other features than the tests do.
  install:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # The check of `cargo install --git` clones this checkout.
          fetch-depth: 0
      - *oldest-rust
      - uses: azure/setup-kubectl@v5
      - run: cargo run --locked -- plan --base examples/fleet -f examples/change
      - run: cargo check --locked --package capi-check
      - run: scripts/check-install git
