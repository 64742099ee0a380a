# Runs the session each night, and offers its keeps as draft pull requests.
# Copy it to .github/workflows/, and fill in the parts marked EDIT. The guide is docs/guides/nightly.md.
name: Nightly loop

# Add no trigger that a pull request or a comment can fire: this job holds secrets.
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:

permissions: {}

concurrency:
  group: autoresearch-nightly

env:
  # EDIT: where autoresearch-tui comes from, as git+https://HOST/OWNER/REPOSITORY@COMMIT or a path.
  TOOL_SOURCE: ""
  # The night ends at the first of these limits. A hosted job may last six hours in all.
  RUNS: "50"
  HOURS: "4"
  MAX_COST_USD: "20" # Leave it empty for an agent that reports no cost, such as Codex.

defaults:
  run:
    shell: bash

jobs:
  night:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install autoresearch-tui
        run: |
          python3 -m venv "$RUNNER_TEMP/tool"
          "$RUNNER_TEMP/tool/bin/pip" install --quiet "${TOOL_SOURCE:?Fill in TOOL_SOURCE in this workflow}"
          mkdir -p "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/tool/bin/autoresearch-tui" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      # EDIT: the agent that the session's settings name, and what your benchmark and check need.
      - name: Install the agent
        run: npm install --global @anthropic-ai/claude-code

      - name: Take the session
        id: take
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # This stores no token: git can sign in only in the steps that are given one.
          git config credential.helper '!gh auth git-credential'
          autoresearch-tui sync

      - name: Run the loop
        timeout-minutes: 300
        env:
          # EDIT: the agent's key, and any variable that the session's commands use.
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          # What the agent and the benchmark print must not command the runner.
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          autoresearch-tui start "$RUNS" --hours "$HOURS" ${MAX_COST_USD:+"--max-cost=$MAX_COST_USD"} \
            --onto "$GITHUB_REF_NAME"

      - name: Send the session, even after a halt
        if: always() && steps.take.outcome == 'success'
        env:
          GH_TOKEN: ${{ github.token }}
        run: autoresearch-tui sync

      # This runs the kept code, so it gets no token.
      - name: Measure the keeps
        run: |
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          autoresearch-tui finalize --yes --onto "$GITHUB_REF_NAME"

      - name: Open or update the drafts
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          resume=$(openssl rand -hex 16)
          echo "::stop-commands::$resume"
          trap 'echo "::$resume::"' EXIT
          autoresearch-tui finalize --pr --no-measure --yes --onto "$GITHUB_REF_NAME"
