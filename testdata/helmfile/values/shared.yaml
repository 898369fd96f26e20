extra:
  shared: 2
