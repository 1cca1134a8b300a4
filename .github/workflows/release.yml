name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  archive:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-musl}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl}
          - {runner: macos-15-intel, target: x86_64-apple-darwin}
          - {runner: macos-15, target: aarch64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      # Windows runners have no assembler for the TLS library.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "$(packaging/version)"
      - name: Install the C compiler for musl
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - name: Install Rust
        run: rustup toolchain install stable --profile minimal --target "$TARGET" && rustup default stable
      - uses: azure/setup-kubectl@v5
      - name: Build the archive and plan the example with its programs
        run: |
          archive=$(scripts/archive "$TARGET")
          scripts/check-install archive "$archive"
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  publish:
    needs: archive
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: Publish the archives and the krew manifest
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          packaging/krew-manifest "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" >dist/capi-check.yaml
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
