# A deployed server that wants a token, audited every night. The report is kept as an artifact.
name: mcpscore

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - id: mcpscore
        uses: mcpscore/action@v1
        with:
          target: https://mcp.example.com/mcp
          min-score: 85
        env:
          MCPSCORE_TOKEN: ${{ secrets.MCP_TOKEN }}
      - if: ${{ !cancelled() && steps.mcpscore.outputs.report-path != '' }}
        uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: mcpscore-report
          path: ${{ steps.mcpscore.outputs.report-path }}
