# Builds the distributed files for a tag, checks them, and attaches them to a draft release.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:

jobs:
  package:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # for debootstrap
    steps:
      - name: Install the build's programs
        run: |
          apt-get -q update
          apt-get -qy install --no-install-recommends binutils bzip2 ca-certificates clang curl \
            debootstrap gcc git libc6-dev patch python3 xz-utils
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: git config --global --add safe.directory "$PWD"
      - run: tools/package
      - run: tools/check-packages
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/

  publish:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      # The GPL asks that the sources go wherever the programs do.
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
