# A Node server over stdio and its package, held to a score and to the base commit.
name: mcpscore

on:
  pull_request:
  push:
    branches: [main]

permissions: {}

jobs:
  audit:
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout, and the base commit
      pull-requests: write # the comment
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: mcpscore/action@v1
        with:
          command: node build/index.js
          package: .
          build: |
            npm ci
            npm run build
          against: auto
          min-score: 85
          fail-on-new: harm # what newly hurts a user fails; advice and old findings do not
          fail-on-drift: breaking # so do changes that break clients
