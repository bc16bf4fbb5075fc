seed_labels: [kind:feature, sdd:spec]
terminal_label: sdd:done
forbid_labels: [needs-human]
label_order: [sdd:triage, sdd:ready, sdd:done]

prs:
  all_merged: true

timeout: 45m
