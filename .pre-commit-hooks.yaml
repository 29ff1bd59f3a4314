# Both run the repository's mcpscore.toml. A server is judged whole, so neither takes file names.
- id: mcpscore
  name: mcpscore
  description: Audit the MCP server, with mcpscore built from this repository
  entry: mcpscore
  language: rust
  pass_filenames: false
  always_run: true

- id: mcpscore-system
  name: mcpscore
  description: Audit the MCP server, with the mcpscore on PATH
  entry: mcpscore
  language: system
  pass_filenames: false
  always_run: true
