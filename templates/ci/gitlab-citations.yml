# Written by `gitmem review install`. Running that again replaces this file.
# It tells a merge request of the code which memories it puts in doubt. Add --strict to fail it then.
# Use it from .gitlab-ci.yml with `include: /.gitlab/gitmem-citations.yml`.
gitmem-memories-in-doubt:
  image: python:3.12
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    # -I keeps the merge request's files off Python's path.
    - python -I -m pip install --quiet "gitmem-store @ @SOURCE@"
    - git fetch --quiet origin +gitmem/main:gitmem/main "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
    - >-
      python -I -m gitmem memory check --diff "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME...HEAD"
      --format gitlab > gitmem-quality.json
  artifacts:
    when: always
    reports:
      codequality: gitmem-quality.json
