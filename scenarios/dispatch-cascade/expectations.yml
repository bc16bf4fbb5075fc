seed_labels: [kind:feature, sdd:spec]
terminal_label: sdd:done
forbid_labels: [needs-human, sdd:dispatched]
label_order: [sdd:ready, sdd:dispatched, sdd:done]

prs:
  all_merged: true
  kinds:
    implementation: { opened: 3, merged: 3 }

# Each merge moves the other PRs, which are then validated and reviewed again.
timeout: 1h 15m
