# Runs the security plan of examples/invoices against a server that the Action starts.
name: mcpscore security

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

jobs:
  security:
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mcpscore/action@v1
        with:
          config: examples/invoices/mcpscore.toml
          start: uv run --no-project --with-requirements examples/invoices/requirements.txt examples/invoices/server.py
          security: true
        # Forks get no secrets, and the step then fails for the missing tokens.
        env:
          OWNER_TOKEN: ${{ secrets.OWNER_TOKEN }}
          VIEWER_TOKEN: ${{ secrets.VIEWER_TOKEN }}
