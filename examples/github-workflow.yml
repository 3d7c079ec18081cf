# Copy to .github/workflows/gate.yml in a plugin's repository, and commit a baseline:
#   harness gate baseline.json --update --methods mine,logistic-regression --dataset ra-synthetic
# Set the repository variable HARNESS_URL to where pip finds harness, such as git+https://HOST/PATH.git@TAG.
name: gate
on: [pull_request]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install
        env:
          HARNESS_URL: ${{ vars.HARNESS_URL }}
        run: pip install "$HARNESS_URL" .
      - name: Hold quality and runtime to the baseline
        shell: bash # with pipefail, so that tee does not hide the exit code
        run: harness gate baseline.json --format markdown --junit gate.xml | tee -a "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: gate
          path: gate.xml
