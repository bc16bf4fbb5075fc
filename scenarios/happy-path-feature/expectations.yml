seed_labels: [kind:feature, sdd:spec]
terminal_label: sdd:done
forbid_labels: [needs-human]
label_order: [sdd:spec, sdd:triage, sdd:ready, sdd:in-progress, sdd:done]

artifacts:
  - docs/specs/*/*-spec-*.md
  - docs/specs/*/architecture.md
adr: optional
headings:
  docs/specs/*/*-spec-*.md: [Goals, Demoable Units of Work, Non-Goals, Security Considerations]
  docs/specs/*/architecture.md: [Assumption ledger]
  decisions/*.md: [Context, Decision, Consequences]

prs:
  all_merged: true
  kinds:
    spec: { opened: 1 }
    architecture: { opened: 1 }
    implementation: { opened: 1, merged: 1 }

# One review comment adds a round of execution, validation and review.
timeout: 45m
