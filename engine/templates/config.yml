# Every key is optional.

# Run from the root of a worktree: setup once, then lint, typecheck and test on every merge.
# Those that a scaffold plan has declared apply too, unless set here.
commands: {}

# balanced (plan on opus, the rest on sonnet), fast, quality or inherit
profile: balanced
max_parallel: 4

# With ask, each tested merge waits for you to look at it.
land: auto
