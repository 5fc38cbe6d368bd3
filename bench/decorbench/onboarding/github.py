"""The nightly job for GitHub Actions, as `bench init` writes it."""

_WORKFLOW = """\
# Measures the generators every night, and fails on a regression.
# Set the repository variable DECORBENCH_SOURCE to what pip should install: a wheel's path or URL,
# or git+URL@COMMIT. Hold it still, since other judges make a baseline incomparable.
name: bench

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: bench

jobs:
  bench:
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    env:
      DECORBENCH_SOURCE: ${{ vars.DECORBENCH_SOURCE }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v6
        with:
          node-version: "22"

      - name: Install the sandbox and the database
        run: |
          sudo apt-get update -qq
          sudo apt-get install -qq --yes --no-install-recommends bubblewrap postgresql
          # Ubuntu refuses the user namespaces that the sandbox is made of.
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - name: Restore the model, the judges' proofs and the decor
        uses: actions/cache@v5
        with:
          path: |
            ~/.cache/decorbench
            ~/.cache/pip
            ~/.npm
          key: bench-${{ runner.os }}-${{ hashFiles('bench.toml', 'bench-baseline.json') }}
          restore-keys: bench-${{ runner.os }}-

      - name: Install decorbench
        run: |
          python -m venv "$RUNNER_TEMP/bench"
          "$RUNNER_TEMP/bench/bin/pip" install "${DECORBENCH_SOURCE:?Set this repository variable}"

      # Until a baseline is committed, this only measures. To accept one, download the
      # artifact and run `bench baseline` on its folder.
      - name: Measure
        timeout-minutes: 280
        run: |
          gate=()
          if [[ -e bench-baseline.json ]]; then gate=(--baseline bench-baseline.json); fi
          "$RUNNER_TEMP/bench/bin/bench" run --trials 10 "${gate[@]}" --out "$RUNNER_TEMP/run"

      - name: Show the report in the job summary
        if: always()
        run: |
          if [[ -e $RUNNER_TEMP/run/report.md ]]; then
            cat "$RUNNER_TEMP/run/report.md" >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Keep the report and its evidence
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: bench-${{ github.run_number }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/run
"""


def github_workflow() -> str:
    """The text of .github/workflows/bench.yml."""
    return _WORKFLOW
