"""The workflow that `bench init --ci github` writes. Both of its jobs begin and end alike."""

from pathlib import Path
from textwrap import indent

_SET_UP = """\
- uses: actions/checkout@v6
  with:
    fetch-depth: 0 # a version may come from the tags
    persist-credentials: false
- uses: actions/setup-python@v6
  with:
    python-version: "3.12"
- uses: actions/setup-node@v6
  with:
    node-version: "22"

- name: Install the sandbox, the databases and decorbench
  run: |
    sudo apt-get update -qq
    sudo apt-get install -qq --yes --no-install-recommends \\
      bubblewrap postgresql mariadb-server-core mariadb-client-core
    # Ubuntu refuses the user namespaces that the sandbox is made of.
    sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
    python -m venv "$RUNNER_TEMP/bench"
    "$RUNNER_TEMP/bench/bin/pip" install "${DECORBENCH_SOURCE:?Set this repository variable}"
    sudo ln -s "$RUNNER_TEMP/bench/bin/bench" /usr/local/bin/bench
    mkdir "$RUNNER_TEMP/run"

- name: Restore the model, the judges' proofs and the decor
  uses: actions/cache@v5
  with:
    path: |
      ~/.cache/decorbench
      ~/.cache/pip
      ~/.npm
    key: bench-${{ github.job }}-${{ hashFiles('bench.toml', 'bench-*.json') }}
    restore-keys: bench-${{ github.job }}-
"""
_RESULTS = """\
# An artifact keeps neither dot files nor every file name, and an archive does.
- name: Show the reports, and pack them with their evidence
  if: always()
  run: |
    cat "$RUNNER_TEMP"/run/*/*.md >> "$GITHUB_STEP_SUMMARY" || true
    tar -czf "$RUNNER_TEMP/run.tar.gz" -C "$RUNNER_TEMP" run
- if: always()
  uses: actions/upload-artifact@v7
  with:
    name: bench-${{ github.job }}-${{ github.run_number }}-${{ github.run_attempt }}
    path: ${{ runner.temp }}/run.tar.gz
"""


def github_workflow() -> str:
    text, margin = Path(__file__).with_suffix(".yml").read_text(encoding="utf-8"), " " * 6
    for mark, steps in (("# SET-UP", _SET_UP), ("# RESULTS", _RESULTS)):
        text = text.replace(f"{margin}{mark}\n", indent(steps, margin))
    return text
