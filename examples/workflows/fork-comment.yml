# Posts the report of fork-audit.yml. This job can write, so it checks out and runs nothing of the pull request.
name: mcpscore comment

on: # zizmor: ignore[dangerous-triggers] the report is only read, as untrusted data
  workflow_run:
    workflows: [mcpscore audit]
    types: [completed]

permissions: {}

# One at a time for a commit, so that two runs do not both post.
concurrency:
  group: mcpscore-${{ github.event.workflow_run.head_repository.id }}-${{ github.event.workflow_run.head_sha }}

jobs:
  comment:
    if: github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      actions: read # the other run's artifact
      pull-requests: write # finding the pull request, and the comment
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true # with no report, the next step withdraws the last result
        with:
          name: mcpscore-report
          path: report # a folder of its own, since the pull request chose the artifact's files
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: mcpscore/action@v1
        with:
          publish: report/mcpscore-report.json
