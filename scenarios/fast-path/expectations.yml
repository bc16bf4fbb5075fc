seed_labels: [kind:feature, sdd:spec]
terminal_label: sdd:done
require_label: needs-human
label_order: [sdd:fastpath-review, sdd:in-progress, sdd:done]

artifacts:
  - docs/specs/*/*-spec-*.md
adr: forbidden

prs:
  all_merged: true
  kinds:
    architecture: { opened: 0 }
    implementation: { opened: 1, merged: 1 }
