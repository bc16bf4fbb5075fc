# The labels that the issue is opened with.
seed_labels: [kind:feature, sdd:spec]

# What must be true at the end. A key that is left out asserts nothing.
terminal_label: sdd:triage
forbid_labels: [needs-human]
artifacts:
  - docs/specs/*/*-spec-*.md
prs:
  kinds:
    spec: { opened: 1, merged: 1 }
