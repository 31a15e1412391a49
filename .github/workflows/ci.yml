name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the network namespace that the real programs run in
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # A login shell has micromamba on its PATH.
      - run: .ci/run
        shell: bash -el {0}
