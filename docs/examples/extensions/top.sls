base:
  'G@role:web':
    - flags
