"""Each module has `cases(programs, inputs)`, which does no work until a case runs."""
