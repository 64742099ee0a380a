# Measures each pull request against its base, and fails on a confirmed loss or a different answer.
# Copy it to .github/workflows/, and fill in the parts marked EDIT. The guide is docs/guides/nightly.md.
name: Audit

# This runs the pull request's code, a fork's too. Give it no secret, no right to write and no runner of your own,
# and never change the trigger to pull_request_target.
on:
  pull_request:
    types: [opened, synchronize, reopened, ready_for_review]

permissions:
  contents: read

concurrency:
  group: autoresearch-audit-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # EDIT: where autoresearch-tui comes from, as git+https://HOST/OWNER/REPOSITORY@COMMIT or a path.
  TOOL_SOURCE: ""
  # EDIT: the benchmark, which prints `METRIC name=value`. The other two may stay empty.
  BENCH: ""
  CHECK: ""
  SETUP: ""
  # The smallest loss, in percent, that fails.
  MIN_EFFECT: "2"

defaults:
  run:
    shell: bash

jobs:
  audit:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      # HEAD is the pull request merged into its base, and its first parent is that base.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Install autoresearch-tui
        run: |
          python3 -m venv "$RUNNER_TEMP/tool"
          "$RUNNER_TEMP/tool/bin/pip" install --quiet "${TOOL_SOURCE:?Fill in TOOL_SOURCE in this workflow}"
          mkdir -p "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/tool/bin/autoresearch-tui" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      - name: Audit
        run: |
          # What the pull request's code prints must not command the runner. Indented, it is no Markdown either.
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          autoresearch-tui audit 'HEAD^1..HEAD' --bench "${BENCH:?Fill in BENCH in this workflow}" \
            --check "$CHECK" --setup "$SETUP" --min-effect "$MIN_EFFECT" |
            sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"
