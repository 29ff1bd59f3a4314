# The [[servers]] of mcpscore.toml in four shards, joined into one comment and one gate.
# Make `merge` the required check. See docs/ci.md.
name: mcpscore

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  shard:
    name: shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: read # the label mcpscore-accept, on a re-run and after the merge
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: mcpscore
        uses: mcpscore/action@v1
        with:
          shard: ${{ matrix.shard }}/4
          report-path: shard-${{ matrix.shard }}.json
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() && steps.mcpscore.outputs.report-path != '' }}
        with:
          name: mcpscore-shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          if-no-files-found: error
          overwrite: true

  merge:
    name: merge
    needs: shard
    # A skipped job counts as a passed check, so this one runs whatever the shards did.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: mcpscore-shard-*
          path: mcpscore-shards
      - uses: mcpscore/action@v1
        with:
          merge: mcpscore-shards
