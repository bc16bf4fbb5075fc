terminal_label: bug
forbid_labels: [enhancement, question]
timeout: 10m
