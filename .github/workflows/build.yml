# Tests and builds on all three systems. Signs where the secrets in docs/building.md are set.
name: Test and build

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
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: packaging/requirements.txt
      - name: Tests and static checks
        if: runner.os == 'Linux'
        run: bash .ci/run
      - name: Tests
        if: runner.os != 'Linux'
        run: python packaging/bootstrap.py test

  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      # A build runs only on systems at least as new as the one that made it.
      image: python:3.15-bookworm
      options: --privileged  # The trial mounts /proc in a root of its own.
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: python packaging/bootstrap.py build
      - uses: actions/upload-artifact@v4
        with:
          name: desktop-chat-Linux
          path: dist/
          compression-level: 0
          if-no-files-found: error
      - name: Try the package in a minimal Debian
        run: |
          apt-get -q update
          apt-get -q install --yes debootstrap weston xauth xvfb
          packaging/linux/try-in-debian.sh dist/*.deb /tmp/debian

  windows-and-macos:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    env:
      SIGN_WINDOWS: ${{ github.event_name != 'pull_request' && secrets.WINDOWS_CERTIFICATE != '' }}
      SIGN_MACOS: ${{ github.event_name != 'pull_request' && secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: packaging/requirements.txt
      # Before any secret is on the machine.
      - name: Set up
        run: python packaging/bootstrap.py run --version

      - name: Install NSIS
        if: runner.os == 'Windows'
        run: choco install nsis --no-progress --yes
      - name: Unpack the Windows certificate
        if: runner.os == 'Windows' && env.SIGN_WINDOWS == 'true'
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
        run: |
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/signing.pfx"
          echo "WINDOWS_CERTIFICATE=$RUNNER_TEMP/signing.pfx" >> "$GITHUB_ENV"
      - name: Unpack the macOS certificate
        if: runner.os == 'macOS' && env.SIGN_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          CERTIFICATE_PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
          IDENTITY: ${{ secrets.MACOS_SIGNING_IDENTITY }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_PASSWORD: ${{ secrets.APPLE_PASSWORD }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
        run: |
          keychain=$RUNNER_TEMP/signing.keychain-db password=$(uuidgen)
          base64 --decode <<< "$CERTIFICATE" > "$RUNNER_TEMP/signing.p12"
          security create-keychain -p "$password" "$keychain"
          security set-keychain-settings -t 7200 "$keychain"
          security unlock-keychain -p "$password" "$keychain"
          security import "$RUNNER_TEMP/signing.p12" -k "$keychain" -P "$CERTIFICATE_PASSWORD" -T /usr/bin/codesign
          security set-key-partition-list -S apple-tool:,apple: -k "$password" "$keychain" > /dev/null
          security list-keychains -d user -s "$keychain" login.keychain-db
          echo "MACOS_SIGNING_IDENTITY=${IDENTITY:?Set the secret MACOS_SIGNING_IDENTITY}" >> "$GITHUB_ENV"
          if [ -n "$APPLE_ID" ]; then
            xcrun notarytool store-credentials notary \
              --apple-id "$APPLE_ID" --password "$APPLE_PASSWORD" --team-id "$APPLE_TEAM_ID"
            echo "MACOS_NOTARY_PROFILE=notary" >> "$GITHUB_ENV"
          fi

      - name: Build
        env:
          WINDOWS_CERTIFICATE_PASSWORD: ${{ env.SIGN_WINDOWS == 'true' && secrets.WINDOWS_CERTIFICATE_PASSWORD || '' }}
        run: python packaging/bootstrap.py build
      - uses: actions/upload-artifact@v4
        with:
          name: desktop-chat-${{ runner.os }}
          path: dist/
          compression-level: 0
          if-no-files-found: error

      - name: Try the installer
        if: runner.os == 'Windows'
        run: .venv/Scripts/python packaging/windows/try-installer.py dist/*.exe
      - name: Try the disk image
        if: runner.os == 'macOS'
        run: |
          hdiutil attach dist/*.dmg -nobrowse -mountpoint "$RUNNER_TEMP/image"
          .venv/bin/python packaging/smoke.py --platform cocoa -- "$RUNNER_TEMP/image/Desktop Chat.app/Contents/MacOS/desktop-chat"

  release:
    if: github.ref_type == 'tag'
    needs: [test, linux, windows-and-macos]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Draft a release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag --notes ""
