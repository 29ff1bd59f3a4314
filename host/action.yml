# Generated from ../action.yml by src/manual/actions.rs: UPDATE_DOCS=1 cargo test --lib manual
name: mcpscore on the runner
description: Audit an MCP server that needs the job's own toolchain or localhost, on Linux, macOS or Windows.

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
    value: ${{ steps.audit.outputs.passed || steps.install.outputs.passed }}
    description: "`true` if the audit finished and every gate held, else `false`."
  exit-code:
    value: ${{ steps.audit.outputs.exit-code || steps.install.outputs.exit-code }}
    description: The exit code of the audit, as on the command line.
  score:
    value: ${{ steps.audit.outputs.score }}
    description: The points earned.
  max-score:
    value: ${{ steps.audit.outputs.max-score }}
    description: The points possible.
  percentage:
    value: ${{ steps.audit.outputs.percentage }}
    description: The score as a whole percentage.
  score-delta:
    value: ${{ steps.audit.outputs.score-delta }}
    description: The change from the baseline in percentage points. Empty without a baseline.
  new-findings:
    value: ${{ steps.audit.outputs.new-findings }}
    description: How many findings the baseline lacks, waived ones aside. Empty without a baseline.
  breaking-changes:
    value: ${{ steps.audit.outputs.breaking-changes }}
    description: How many changes since the baseline can break a client. Empty without a baseline.
  readiness-score:
    value: ${{ steps.audit.outputs.readiness-score }}
    description: The readiness points earned.
  readiness-max:
    value: ${{ steps.audit.outputs.readiness-max }}
    description: The readiness points possible.
  readiness-percentage:
    value: ${{ steps.audit.outputs.readiness-percentage }}
    description: Readiness as a whole percentage.
  package-percentage:
    value: ${{ steps.audit.outputs.package-percentage }}
    description: The package's score as a whole percentage. Empty if no package was audited.
  era:
    value: ${{ steps.audit.outputs.era }}
    description: legacy, modern or dual-era. Empty if unknown.
  negotiated-version:
    value: ${{ steps.audit.outputs.negotiated-version }}
    description: The protocol revision that the server agreed to. Empty if unknown.
  report-path:
    value: ${{ steps.audit.outputs.report-path }}
    description: The JSON report, relative to the workspace. Empty if the audit did not finish.
  sarif-path:
    value: ${{ steps.audit.outputs.sarif-path }}
    description: The SARIF file, relative to the workspace. Empty if none was written.

runs:
  using: composite
  steps:
    # A step of its own, without the inputs. `exec` leaves no process that has the job's variables.
    - id: install
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/install.sh"
      env:
        INPUT_VERSION: ${{ inputs.version }}
    - id: audit
      shell: bash
      run: exec "$MCPSCORE_BINARY" action
      env:
        MCPSCORE_BINARY: ${{ steps.install.outputs.binary }}
        # Git Bash would rewrite an input that looks like a Unix path.
        MSYS2_ENV_CONV_EXCL: INPUT_;MCPSCORE_
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_START: ${{ inputs.start }}
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_CLIENT_ID: ${{ inputs.client-id }}
        INPUT_CLIENT_SECRET: ${{ inputs.client-secret }}
        INPUT_ISSUER: ${{ inputs.issuer }}
        INPUT_SCOPE: ${{ inputs.scope }}
        INPUT_PACKAGE: ${{ inputs.package }}
        INPUT_PACKAGE_ARGS: ${{ inputs.package-args }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CLIENTS: ${{ inputs.clients }}
        INPUT_CATALOG: ${{ inputs.catalog }}
        INPUT_SERVERS: ${{ inputs.servers }}
        INPUT_ONLY: ${{ inputs.only }}
        INPUT_JOBS: ${{ inputs.jobs }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE: ${{ inputs.merge }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_AGAINST: ${{ inputs.against }}
        INPUT_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        INPUT_MIN_SCORE: ${{ inputs.min-score }}
        INPUT_MIN_READINESS: ${{ inputs.min-readiness }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_ON_NEW: ${{ inputs.fail-on-new }}
        INPUT_FAIL_ON_DRIFT: ${{ inputs.fail-on-drift }}
        INPUT_MAX_DROP: ${{ inputs.max-drop }}
        INPUT_BUDGET_TOKENS: ${{ inputs.budget-tokens }}
        INPUT_SMOKE: ${{ inputs.smoke }}
        INPUT_CALL_ALL: ${{ inputs.call-all }}
        INPUT_SECURITY: ${{ inputs.security }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_PUBLISH: ${{ inputs.publish }}
        INPUT_ISSUE: ${{ inputs.issue }}
        INPUT_REPORT_PATH: ${{ inputs.report-path }}
        INPUT_SARIF_PATH: ${{ inputs.sarif-path }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        INPUT_SARIF_CATEGORY: ${{ inputs.sarif-category }}
        INPUT_JUNIT_PATH: ${{ inputs.junit-path }}
        INPUT_BADGE_PATH: ${{ inputs.badge-path }}
        INPUT_RELEASE_NOTES_PATH: ${{ inputs.release-notes-path }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_VERSION: ${{ inputs.version }}
