seed_labels: [kind:bug, sdd:spec]
terminal_label: sdd:done
forbid_labels: [needs-human]
label_order: [sdd:spec, sdd:triage, sdd:ready, sdd:in-progress, sdd:done]

artifacts:
  - docs/specs/*/*-spec-*.md
  - greet.sh

prs:
  all_merged: true
  kinds:
    implementation: { opened: 1, merged: 1 }

# One review comment adds a round of execution, validation and review.
timeout: 45m
