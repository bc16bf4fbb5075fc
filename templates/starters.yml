# What `spectacles init` copies out of this repository.

# For a project with no scenarios. A bare `/e2e` runs the first.
scenarios: [happy-path-feature, needs-human-handoff]

# For a project with no agents, along with its fixtures.
demo:
  agent: sdd-spec
  sources:
    sdd-spec.md: fixtures/sandbox/agents/sdd-spec.md
    shared/conventions.md: fixtures/sandbox/agents/shared/conventions.md
