# Pushing a tag `vX.Y.Z` that matches Cargo.toml makes a GitHub release of all the packages.
# It sends nothing to PyPI, npm or crates.io: see docs/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc }
          - { os: windows-11-arm, target: aarch64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install the Rust that Cargo.toml names
        run: |
          version=$(sed -n 's/^rust-version = "\([0-9.]*\)".*/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --target "$TARGET" --no-self-update
          rustup default "$version"
      - name: Install musl's C compiler, for TLS
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update && sudo apt-get install -y musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >>"$GITHUB_ENV"
      - run: python packaging/build dist --target "$TARGET"
      - name: Check that the hook's code was laid out
        if: startsWith(matrix.target, 'x86_64-unknown-linux')
        run: readelf --sections dist/agnt | grep -F .text.hot
      - name: Check that the wheel installs, and is the tag's version
        run: |
          python -m pip install dist/*.whl
          test "$(agnt --version)" = "agnt ${GITHUB_REF_NAME#v}"
      - name: Run the demo
        if: runner.os != 'Windows'
        run: agnt demo
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            dist/agnt-*
            dist/*.whl
            dist/npm/agnt-workflow-*-x64-*.tgz
            dist/npm/agnt-workflow-*-arm64-*.tgz
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: python packaging/build dist --combine
      - name: Gather the files, with their checksums
        working-directory: dist
        run: |
          tar -czf agnt-plugin.tar.gz -C plugin .
          mv npm/*.tgz .
          sha256sum agnt* >SHA256SUMS
      - name: Create the release
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          IS_PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes --prerelease="$IS_PRERELEASE" agnt* SHA256SUMS
