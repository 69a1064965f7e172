# Written by `gitmem review install`. Running that again replaces this file.
# It tells a pull request of the code which memories it puts in doubt. Add --strict to fail it then.
name: gitmem citations

on:
  pull_request:
    branches-ignore: ["gitmem/**"]

permissions:
  contents: read

jobs:
  memories-in-doubt:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      # -I keeps the pull request's files off Python's path.
      - run: python -I -m pip install --quiet "gitmem-store @ @SOURCE@"
      - name: List the memories whose cited code this changes
        env:
          RANGE: origin/${{ github.base_ref }}...${{ github.event.pull_request.head.sha }}
        run: |
          git branch --force --no-track gitmem/main origin/gitmem/main
          python -I -m gitmem memory check --diff "$RANGE" --format github
