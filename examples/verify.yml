# Judges each pull request by the workflow on its base branch. Copy to .github/workflows/.
name: Verify

on:
  pull_request:
  # A merge queue waits for ever for a required check that lacks this trigger.
  merge_group:

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          # agnt needs the base branch, and the commit where this branch left it.
          fetch-depth: 0
          persist-credentials: false
      # Install here whatever the workflow's checks run.
      - uses: OWNER/agnt@main
        with:
          command: verify
