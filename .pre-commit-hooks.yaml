- id: gitmem-review-check
  name: gitmem review check
  description: In a checkout of a proposal, check its records. Beside the code, check every open proposal.
  entry: gitmem review check
  language: python
  pass_filenames: false
  always_run: true

- id: gitmem-memory-check
  name: gitmem memory check
  description: Fail a commit that changes code which a memory cites.
  entry: gitmem memory check --strict --diff HEAD
  language: python
  pass_filenames: false
  always_run: true
