db:
  password: only-an-example
