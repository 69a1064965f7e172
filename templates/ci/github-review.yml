# Written by `gitmem review install`. Running that again replaces this file.
# It checks pull requests into gitmem/main, and must be on that branch to run for them.
name: gitmem review

on:
  pull_request:
    branches: [gitmem/main]
    types: [opened, synchronize, reopened, labeled, unlabeled]

permissions:
  contents: read

jobs:
  review-check:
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
      - name: Check the change against the base branch's policy
        env:
          BASE: origin/${{ github.base_ref }}
          HEAD: ${{ github.event.pull_request.head.sha }}
          CODE: origin/${{ github.event.repository.default_branch }}
          # A maintainer adds this label once they have read a change of policy, workflow or rule.
          ALLOW: ${{ contains(github.event.pull_request.labels.*.name, 'gitmem-approved') && 'policy,workflow,executable' || '' }}
        run: python -I -m gitmem review check --base "$BASE" --head "$HEAD" --code "$CODE" --allow "$ALLOW" --format github
