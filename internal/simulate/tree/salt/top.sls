base:
  '*':
    - simulated
