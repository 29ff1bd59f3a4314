name: mcpscore
description: Audit an MCP server and its package, compare with a baseline, and gate the build on the result.
branding:
  icon: check-circle
  color: green

inputs:
  target:
    description: The server's URL, or the path of a .py or .js server.
    required: false
  command:
    description: The command of a stdio server, with shell-style quoting. No shell runs it.
    required: false
  start:
    description: A command that starts the HTTP server at `target`. It is ended after the audit.
    required: false
  build:
    description: What makes a fresh checkout runnable, one command on each line. No shell runs them.
    required: false
  client-id:
    description: Sign in as this OAuth client, with the client-credentials grant.
    required: false
  client-secret:
    description: The client's secret. It goes only to `issuer`, never to the audited server.
    required: false
  issuer:
    description: The URL of the authorization server that knows the client.
    required: false
  scope:
    description: The scopes to ask for, with spaces between them. By default, those that the server names.
    required: false
  package:
    description: A project's folder or an archive to pack, install and start, such as `.`; or npm:NAME[@VERSION] or pypi:NAME[==VERSION], of which only metadata is read.
    required: false
  package-args:
    description: The arguments of the installed entry. By default, the words after the script in `command`.
    required: false
  config:
    description: The config file. By default, mcpscore.toml or pyproject.toml if there is one.
    required: false
  clients:
    description: The clients whose limits count, each as harm, parted by commas. By default the common limits of all.
    required: false
  catalog:
    description: A file of saved listings to judge, with no server.
    required: false
  servers:
    description: A client's list of servers to audit, such as .mcp.json. Its commands are run.
    required: false
  only:
    description: Of many servers, the names of those to audit, parted by commas.
    required: false
  jobs:
    description: How many servers to audit at once. By default 8.
    required: false
  shard:
    description: Audit one share of many servers, as I/N. It posts no comment.
    required: false
  merge:
    description: The reports of all shards, or a folder of them, to join in place of an audit.
    required: false
  baseline:
    description: An earlier report to compare with. It is read at the base commit. `artifact` takes the report of a run on the default branch instead.
    required: false
  against:
    description: A branch, tag, commit, npm:NAME or pypi:NAME whose server is built, started and compared with. `auto` is the base of the pull request or push.
    required: false
  artifact-name:
    description: "For `baseline: artifact`, the name under which a later step uploads the report."
    required: false
    default: mcpscore-report
  min-score:
    description: Fail below this percentage.
    required: false
  min-readiness:
    description: Fail below this readiness percentage.
    required: false
  fail-on:
    description: Fail on any harm (harm), or on a scored finding at or above a severity (low, medium, high or critical).
    required: false
  fail-on-new:
    description: Fail on harm that the baseline lacks (harm). A severity also counts new findings at or above it.
    required: false
  fail-on-drift:
    description: Fail when what the server offers has changed since the baseline (breaking, semver or any).
    required: false
  max-drop:
    description: Fail when the score is more than this many percentage points below the baseline.
    required: false
  budget-tokens:
    description: Fail when the tool list costs a model more than this many tokens.
    required: false
  smoke:
    description: "`true` calls the read-only tools after the audit, and fails if a check of their answers does."
    required: false
  call-all:
    description: "`true` lets `smoke` call every tool, even one that writes or deletes."
    required: false
  security:
    description: "`true` runs the config's security plan against your own server, and fails if a check does. Its tokens go under `env:`."
    required: false
  args:
    description: More command-line arguments, with shell-style quoting. They win over the other inputs.
    required: false
  comment:
    description: Keep one comment on the pull request up to date.
    required: false
    default: "true"
  publish:
    description: In a workflow_run job, post this report of a pull request's run, and audit nothing.
    required: false
  issue:
    description: "`true` keeps one issue open for as long as a scheduled run fails. Needs `issues: write`."
    required: false
  report-path:
    description: Where to write the JSON report.
    required: false
    default: mcpscore-report.json
  sarif-path:
    description: Where to write SARIF for code scanning. By default none is written.
    required: false
  upload-sarif:
    description: "`true` uploads the findings to code scanning. It needs `security-events: write`."
    required: false
  sarif-category:
    description: The category of that upload. By default, one made from the server's command or URL.
    required: false
  junit-path:
    description: Where to write JUnit XML. By default none is written.
    required: false
  badge-path:
    description: Where to write the score as an SVG badge. By default none is written.
    required: false
  release-notes-path:
    description: Where to write what changed for the server's users, as Markdown. By default nothing is written.
    required: false
  source:
    description: The folder in which to look for the server's definitions. By default the repository's root.
    required: false
  github-token:
    description: Reads the baseline and writes the comment. The audited server never gets it.
    required: false
    default: ${{ github.token }}
  version:
    description: The release that the host action runs, such as 1.0.0. By default, and always in the container, the reference after `uses:` chooses it.
    required: false

outputs:
  passed:
    description: "`true` if the audit finished and every gate held, else `false`."
  exit-code:
    description: The exit code of the audit, as on the command line.
  score:
    description: The points earned.
  max-score:
    description: The points possible.
  percentage:
    description: The score as a whole percentage.
  score-delta:
    description: The change from the baseline in percentage points. Empty without a baseline.
  new-findings:
    description: How many findings the baseline lacks, waived ones aside. Empty without a baseline.
  breaking-changes:
    description: How many changes since the baseline can break a client. Empty without a baseline.
  readiness-score:
    description: The readiness points earned.
  readiness-max:
    description: The readiness points possible.
  readiness-percentage:
    description: Readiness as a whole percentage.
  package-percentage:
    description: The package's score as a whole percentage. Empty if no package was audited.
  era:
    description: legacy, modern or dual-era. Empty if unknown.
  negotiated-version:
    description: The protocol revision that the server agreed to. Empty if unknown.
  report-path:
    description: The JSON report, relative to the workspace. Empty if the audit did not finish.
  sarif-path:
    description: The SARIF file, relative to the workspace. Empty if none was written.

runs:
  using: docker
  image: Dockerfile
  # Without this, the runner also passes the input `args` as the container's arguments.
  args: []
