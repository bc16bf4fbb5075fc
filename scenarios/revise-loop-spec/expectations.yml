seed_labels: [kind:feature, sdd:spec]
terminal_label: sdd:done
forbid_labels: [needs-human]

artifacts:
  - docs/specs/*/*-spec-*.md

prs:
  all_merged: true
  kinds:
    spec: { opened: 1, merged: 1 }
    implementation: { opened: 1, merged: 1 }

# The revision and its validation are two more agent runs.
timeout: 45m
