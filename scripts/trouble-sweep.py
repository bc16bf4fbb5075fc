#!/usr/bin/env python3
"""Runs every scenario and pipeline fault against a sandbox that makes seeded trouble, and counts the outcomes.

It exits 1 on a wrong verdict, a duplicated write, a run that does not end, or too few verdicts.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STAGING = "sandbox/staging"
RUN_LIMIT_SECONDS = 600
EXPIRED = "no verdict: the token expired"
RIGHT = "right verdict"
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def cases():
    """Each scenario on a healthy pipeline, then each fault with the scenario and the phase that catch it."""
    healthy = [(script.stem, None, None) for script in sorted(ROOT.glob("scenarios/*.rhai"))]
    rows = re.findall(r'^    \["([\w-]+)", "([\w-]+)", "(\w+)", ', (ROOT / "tests/it/faults.rs").read_text(), re.M)
    assert healthy and rows
    return healthy + [(scenario, fault, phase) for fault, scenario, phase in rows]


def make_project(folder):
    for name in ["scenarios", "fixtures/sandbox", "fixtures/staging"]:
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "spectacles.yml", folder)
    identity = ["-c", "user.name=sweep", "-c", "user.email=sweep@example.invalid"]
    for step in [["init", "-q"], ["add", "-A"], ["commit", "-qm", "sweep"]]:
        subprocess.run(["git", *identity, *step], cwd=folder, env={"PATH": os.environ["PATH"]}, check=True)


def duplicates(ask):
    """What the runner wrote more than once, going by the sandbox's state. No scenario repeats a move."""
    repo, runner = f"/repos/{STAGING}", ask("/user")["login"]
    writes = Counter()
    for issue in ask(f"{repo}/issues?state=all&per_page=100"):
        number = issue["number"]
        writes["issue"] += issue["user"]["login"] == runner
        for comment in ask(f"{repo}/issues/{number}/comments?per_page=100"):
            writes[f"comment {comment['body']!r} on #{number}"] += comment["user"]["login"] == runner
    for commit in ask(f"{repo}/commits?per_page=100"):
        writes[f"commit {commit['commit']['message']!r} on main"] += 1
    if ask(f"{repo}/git/matching-refs/heads/spectacles/state"):
        if any(file["name"] == "ledger.json" for file in ask(f"{repo}/contents?ref=spectacles/state")):
            ledger = ask(f"{repo}/contents/ledger.json?ref=spectacles/state", accept="application/vnd.github.raw")
            writes["ledger entry"] = len(ledger["entries"])
    return [what for what, count in writes.items() if count > 1]


def judge(code, result, fault, phase, trouble):
    if code == 3:
        return EXPIRED if "expired-token" in trouble else "no verdict"
    if code == 0:
        return "WRONG: a broken pipeline passed" if fault else RIGHT
    if code == 1 and fault:
        return RIGHT if result["failed_phase"] == phase else "WRONG: another phase was blamed"
    return "WRONG: a healthy pipeline failed" if code == 1 else f"WRONG: exit {code}"


def run(options, project, seed, case):
    scenario, fault, phase = case
    flags = ["--trouble", options.rate, "--seed", str(seed), *(["--fault", fault] if fault else [])]
    place = {"cwd": project, "text": True, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
    with subprocess.Popen([options.binary, "sandbox", "serve", *flags], env={}, **place) as server:
        try:
            sandbox = json.loads(server.stdout.readline())
            token = sandbox["tokens"]["admin"]

            def ask(path, method="GET", accept="application/json"):
                headers = {"Authorization": f"Bearer {token}", "Accept": accept}
                with HTTP.open(urllib.request.Request(sandbox["url"] + path, None, headers, method=method)) as reply:
                    return json.load(reply)

            env = {"PATH": os.environ["PATH"], "SPECTACLES_TOKEN": token, "GITHUB_API_URL": sandbox["url"]}
            env["SPECTACLES_CLOCK_URL"] = sandbox["clock_url"]
            command = [options.binary, "run", f"scenarios/{scenario}.rhai", "--staging", STAGING, "--keep", "--json"]
            command += ["--output", f".spectacles/{seed}.json"]
            try:
                ran = subprocess.run(command, env=env, stderr=subprocess.PIPE, timeout=RUN_LIMIT_SECONDS, **place)
            except subprocess.TimeoutExpired:
                print(f"seed {seed}, {scenario}, {fault}: did not end", flush=True)
                return ["WRONG: did not end"], {}, 0
            trouble = ask("/_sandbox/trouble", "DELETE")
            result = json.loads(ran.stdout)["scenarios"][0] if ran.stdout else {}
            outcomes = [judge(ran.returncode, result, fault, phase, trouble)]
            doubled = duplicates(ask)
        finally:
            server.kill()
    outcomes += ["WRONG: a duplicated write"] if doubled else []
    if outcomes != [RIGHT]:
        said = [failure["message"] for failure in result["failures"]] if result else ran.stderr
        print(f"seed {seed}, {scenario}, {fault or 'healthy'}: {outcomes} {doubled or said}", flush=True)
    return outcomes, trouble, result.get("requests", {}).get("total", 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: str(Path(path).resolve()))
    parser.add_argument("--runs", type=int, default=len(cases()), help="default: each case once")
    parser.add_argument("--seed", type=int, default=0, help="the first run's; a seed also picks its run's case")
    parser.add_argument("--rate", default="0.1")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--minutes", type=float, default=float("inf"), help="start no run after this long")
    options, every, started = parser.parse_args(), cases(), time.monotonic()

    with tempfile.TemporaryDirectory() as project, ThreadPoolExecutor(options.jobs) as pool:
        make_project(Path(project))

        def in_time(seed):
            if time.monotonic() - started < options.minutes * 60:
                return run(options, project, seed, every[seed % len(every)])

        runs = list(filter(None, pool.map(in_time, range(options.seed, options.seed + options.runs))))
    outcomes = Counter(outcome for found, _, _ in runs for outcome in found)
    trouble = sum((Counter(made) for _, made, _ in runs), Counter())
    requests = sum(count for _, _, count in runs)
    print(f"{len(runs)} simulated runs in {time.monotonic() - started:.0f} s: {dict(outcomes)}")
    print(f"trouble on {sum(trouble.values())} of {requests} requests: {dict(trouble.most_common())}")
    is_wrong = any(outcome.startswith("WRONG") for outcome in outcomes)
    sys.exit(is_wrong or not runs or outcomes[RIGHT] < 0.99 * len(runs))


main()
