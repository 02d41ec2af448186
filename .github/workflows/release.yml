name: Release

on:
  push:
    tags: ["v[0-9]+.*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { target: x86_64-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-musl, runner: ubuntu-24.04-arm }
          - { target: i686-unknown-linux-musl, runner: ubuntu-24.04 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, extension: .exe }
          - { target: x86_64-pc-windows-gnu, runner: windows-2025, extension: .exe }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      EXTENSION: ${{ matrix.extension }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install stable --profile minimal --target "$TARGET" && rustup default stable
      - run: cargo build --locked --release --package cargo-statecov --target "$TARGET"
      - name: Try the binary before it is shipped
        working-directory: examples/opc-client
        run: |
          export PATH="$PWD/../../target/$TARGET/release:$PATH"
          test "$(cargo statecov --version)" = "cargo-statecov ${GITHUB_REF_NAME#v}"
          cargo statecov test --fail-under-states 100
      - name: Pack it where cargo-binstall looks
        run: |
          name="cargo-statecov-$TARGET-$GITHUB_REF_NAME"
          mkdir "$name" dist
          cp "target/$TARGET/release/cargo-statecov$EXTENSION" README.md LICENSE* NOTICE statecov.schema.json "$name"
          inferno=$(cargo metadata --locked --format-version 1 | jq --raw-output '.packages[] | select(.name == "inferno").manifest_path')
          cp "$(dirname "$inferno")/LICENSE" "$name/LICENSE-inferno"
          tar -czf "dist/$name.tar.gz" "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: for file in *.tar.gz; do sha256sum "$file" > "$file.sha256"; done
        working-directory: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
