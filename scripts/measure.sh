#!/bin/sh
# Prints the figures in docs/measurements.md. Needs jq and GNU time.
# Usage, from the repository's root: scripts/measure.sh [BINARY]
set -eu

binary=${1:-target/release/spectacles}
seeds="0 1 2 3 4"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Runs in the sandbox, insists on the exit code in $1, and prints each scenario's result.
play() {
    expected=$1 code=0
    shift
    "$binary" run --sandbox --output "$scratch/result.json" "$@" >"$scratch/log" 2>&1 || code=$?
    [ "$code" = "$expected" ] || { cat "$scratch/log" >&2; exit 1; }
    jq -c '.scenarios[]' "$scratch/result.json"
}

report() {
    jq -rs --arg title "$1" "
        def seconds: sub(\"\\\\.[0-9]+Z\"; \"Z\") | fromdate;
        def ends: select(.conclusion != null) | .updated_at | seconds;
        [$2] | sort | \"\(\$title): median \(.[length / 2 | floor]), max \(max), n = \(length)\"" "$3"
}

for seed in $seeds; do play 0 scenarios --seed "$seed"; done >"$scratch/passes"
report "simulated seconds from ready to move" '.[] | . as $run | .moves[1:][].at | seconds as $move
    | $move - ([$run.runs[] | select(.agent) | ends | select(. <= $move)] | max)' "$scratch/passes"
report "charged requests for happy-path-feature" \
    '.[] | select(.name == "happy-path-feature") | .requests.charged' "$scratch/passes"

while read -r scenario faults; do
    for fault in $faults; do
        for seed in $seeds; do play 1 "scenarios/$scenario.rhai" --fault "$fault" --seed "$seed"; done >"$scratch/fails"
        report "simulated seconds from death to verdict, $fault" '.[] | ((.started_at | seconds) + .duration_s) as $verdict
            | (.runs | map(select(.agent))) as $agents
            | [(.moves[].at | seconds), (.runs[] | select(.workflow | test("^sdd-(?!status|monitor)")) | ends)]
            | ($verdict - (map(select(. <= $verdict)) | max)) as $silence
            | if any($agents[]; (.created_at | seconds) <= $verdict and ends > $verdict) then 0 else $silence end' \
            "$scratch/fails"
    done
done <<FAULTS
needs-human-handoff powers-through spec-crash
revise-loop-spec revise-no-push revise-second-pr
happy-path-feature spec-no-file startup-failure spec-touches-code merge-closes-tracker
happy-path-feature agent-skipped sub-issue-left-open plan-silent duplicate-tasks
happy-path-bug execute-empty-pr execute-cancelled
dispatch-cascade cascade-stall
fast-path approval-swallowed
FAULTS

for _ in $(seq 11); do
    /usr/bin/time -a -o "$scratch/times" -f '{"wall": %e, "user": %U, "system": %S, "kib": %M}' \
        "$binary" run --sandbox --output "$scratch/result.json" scenarios/happy-path-feature.rhai >/dev/null 2>&1
done
report "real milliseconds for happy-path-feature" '.[].wall * 1000 | round' "$scratch/times"
report "CPU milliseconds" '.[] | (.user + .system) * 1000 | round' "$scratch/times"
report "peak MiB" '.[].kib / 1024 | ceil' "$scratch/times"
