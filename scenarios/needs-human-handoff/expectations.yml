seed_labels: [kind:feature, sdd:spec]
terminal_label: null
require_label: needs-human
forbid_labels: [sdd:triage, sdd:fastpath, sdd:done]

prs:
  kinds:
    spec: { opened: 0 }
