# A minion chooses its own grains, so secrets are given out by id.
base:
  'web*':
    - web
  'db*':
    - db
