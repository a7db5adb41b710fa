simulated:
  test.nop
