# Hooks for pre-commit. They run the `faultweave` that is on the PATH.
- id: faultweave-fmt
  name: Format specs
  entry: faultweave fmt
  language: system
  files: \.weave$

# An imported file need not be a system of its own, so this checks the entry files: those of faultweave.toml, or `args`.
- id: faultweave-check
  name: Check specs
  entry: faultweave check --format short
  language: system
  files: (\.weave|faultweave\.toml)$
  pass_filenames: false
