# A tag such as v0.1.0 builds the programs and the extension, and attaches them to a draft release.
name: Release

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
  install:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: rustup default 1.95
      - name: The tag is the version of the program and of the extension
        if: github.ref_type == 'tag'
        run: |
          grep -qx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
          [ "v$(jq -r .version editors/vscode/package.json)" = "$GITHUB_REF_NAME" ]
      - run: cargo test --workspace --locked
      - run: .ci/install

  fuzz:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo install --locked cargo-fuzz
      - run: fuzz/run

  program:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest image, so that the program runs on older C libraries too.
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-latest, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: faultweave-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup default 1.95
      - run: cargo build --release --locked
      - name: It tests the gas burner, and finds the planted bug
        run: |
          spec=examples/gas_burner/gas_burner.weave
          target/release/faultweave run "$spec" -- target/release/gas-burner
          status=0
          target/release/faultweave run "$spec" -- target/release/gas-burner --bug || status=$?
          [ "$status" = 1 ]
      - name: Pack it
        run: |
          mkdir -p "$NAME/completions" dist
          for shell in bash fish powershell zsh; do
            target/release/faultweave completions "$shell" -o "$NAME/completions/faultweave.$shell"
          done
          cp -r README.md CHANGELOG.md LICENSE-* docs examples schemas "$NAME"
          if [ "$RUNNER_OS" = Windows ]; then
            cp target/release/faultweave.exe "$NAME" && 7z a "dist/$NAME.zip" "$NAME"
          else
            cp target/release/faultweave "$NAME" && tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: dist/*

  extension:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: npm ci --ignore-scripts && npm run package
        working-directory: editors/vscode
      - uses: actions/upload-artifact@v4
        with:
          name: extension
          path: editors/vscode/faultweave.vsix

  draft:
    if: github.ref_type == 'tag'
    needs: [install, fuzz, program, extension]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: sha256sum -- * >../SHA256SUMS
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
