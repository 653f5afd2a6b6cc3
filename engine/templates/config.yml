# Every key is optional.

# Run from the root of a worktree: setup once, then lint, typecheck and test on every merge.
commands: {}

# balanced (plan on opus, the rest on sonnet), fast, quality or inherit
profile: balanced
max_parallel: 4
