# Copy this to .github/workflows/, and drift.cal to the repository's root.
# It needs the variable CALIB_URL, which is calib's git address, and three secrets for reaching the machines.
name: drift
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
concurrency: drift

jobs:
  measure:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install calib
        env:
          CALIB_URL: ${{ vars.CALIB_URL }}
        run: pip install "git+$CALIB_URL"
      - name: Set up SSH
        env:
          SSH_KEY: ${{ secrets.SSH_KEY }}
          SSH_CONFIG: ${{ secrets.SSH_CONFIG }}
          SSH_KNOWN_HOSTS: ${{ secrets.SSH_KNOWN_HOSTS }}
        run: |
          umask 077
          mkdir -p ~/.ssh
          printenv SSH_KEY > ~/.ssh/id_ed25519
          printenv SSH_CONFIG > ~/.ssh/config
          printenv SSH_KNOWN_HOSTS > ~/.ssh/known_hosts
      - name: Measure
        run: calib build drift.cal
      - name: Fail if a machine has drifted
        if: ${{ !cancelled() }}
        run: |
          status=0
          for machine in baseline/*/; do
            calib diff "$machine" "outputs/$(basename "$machine")" --drift 10 || status=1
          done
          exit $status
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: outputs
