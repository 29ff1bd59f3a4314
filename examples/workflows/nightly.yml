# A deployed server and a package, audited every night. An issue stays open for as long as one fails.
name: mcpscore nightly

on:
  schedule:
    - cron: "43 2 * * *"
  workflow_dispatch:

permissions: {}

# Two runs at once could each open an issue.
concurrency:
  group: mcpscore-nightly

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      issues: write # the tracking issue
    steps:
      - uses: mcpscore/action@v1
        with:
          target: https://mcp.example.com/mcp
          min-score: 85
          fail-on: harm
          issue: true
          badge-path: mcpscore.svg
        env:
          MCPSCORE_TOKEN: ${{ secrets.MCP_TOKEN }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: mcpscore-badge
          path: mcpscore.svg
  # A dependency's new release can stop the package from starting.
  package:
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout
      issues: write # the tracking issue
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mcpscore/action@v1
        with:
          package: .
          build: |
            npm ci
            npm run build
          fail-on: harm
          issue: true
          args: --no-config
