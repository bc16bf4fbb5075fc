staging:
  labels: [bug, enhancement, question]

# On a real staging repository, the compiled agent is what runs.
deploy:
  mode: locks

sandbox:
  pipeline: sandbox/pipeline.rhai
  workflows: sandbox/workflows
  model: sandbox/model.rhai
