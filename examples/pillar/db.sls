db:
  password: only-an-example
  max_connections: 100
