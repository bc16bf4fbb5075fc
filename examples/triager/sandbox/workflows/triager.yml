# Stands in for triager.lock.yml in the sandbox, which looks only at the file's name.
name: triager

on:
  issues:
    types: [opened]

permissions: {}

jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - run: echo "simulated"
