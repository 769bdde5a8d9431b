# This workflow has not been run yet.
name: tests
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y openbox weston xdotool xvfb
      # The tests in a browser need Xvfb, so they run on Linux alone. The other systems play one real game instead.
      - run: python scripts/run.py test
      - run: python scripts/run.py play
      - if: runner.os == 'Linux'
        run: python scripts/run.py lint
