//! The default replay policy. It is coarse on purpose, so that a model's drift in wording is no difference.

/// The rules that `compare` goes by. Change a copy of them to tighten or loosen it.
fn rules() {
    #{
        // The first glob that matches a path names its kind.
        kinds: [
            ["docs/specs/**/architecture.md", "the architecture record"],
            ["docs/specs/**/*.md", "the spec"],
            ["decisions/*.md", "the decision record"],
            ["docs/spikes/*.md", "the spike report"],
        ],
        // The ids that a kind of document must keep. A spec's own ids vary from run to run.
        ids: #{ "the architecture record": "(?-u)\\bR[0-9]+\\.[0-9]+\\b" },
        // gh-aw adds the `docs` prefix to a raw title that lacks it.
        templates: [
            "{docs|}(spec-{slug}): {summary}",
            "{docs|}(arch-{slug}): {summary}",
            "{feat|fix|chore|docs|test|refactor|perf|build|ci|style|revert}({scope}){!|}: {summary}",
            "{feat|fix|chore|docs|test|refactor|perf|build|ci|style|revert}{!|}: {summary}",
        ],
        max_subject: 72,
        // Markers that other workflows look for. gh-aw's sanitiser removes the second kind from calls.
        sentinels: "(?-u)\\[(sdd-[\\w-]+(?::[\\w-]+)?)(?::|\\](?:(?u:[^(])|$))",
        html_sentinels: "(?-u)<\\\\?!--\\s*([\\w-]+:[\\w:-]+|sdd-[\\w-]+)",
    }
}

/// Every structural difference between two outputs, by the default rules.
fn compare(baseline, candidate) {
    compare_outputs(baseline, candidate, rules())
}

/// The same, by `rules`.
fn compare(baseline, candidate, rules) {
    compare_outputs(baseline, candidate, rules)
}

// Nothing here may call `compare`: Rhai could confuse it with that of a policy which imports this one.
private fn compare_outputs(baseline, candidate, rules) {
    let found = diff::counts("output", "the agent", "emits", baseline.types, candidate.types)
        + diff::counts("label", "the agent", "adds the label", baseline.added_labels, candidate.added_labels)
        + diff::counts("label", "the agent", "removes the label", baseline.removed_labels, candidate.removed_labels)
        + diff::sets("file", "the agent", "writes", baseline.written(rules.kinds), candidate.written(rules.kinds))
        + diff::sets("file", "the agent", "deletes", baseline.deleted(rules.kinds), candidate.deleted(rules.kinds))
        + compare_subjects(baseline, candidate, rules)
        + compare_bodies(baseline, candidate, rules);
    // Inside a closure, the name `rules` would mean the function.
    let chosen = rules;
    let pairs = documents(baseline, candidate, rules.kinds);
    found + diff::flatten(pairs.map(|pair| compare_documents(pair.kind, pair.before, pair.after, chosen)))
}

private fn compare_subjects(baseline, candidate, rules) {
    let titles = [baseline, candidate].map(|output| output.texts("create_pull_request", "title"));
    let found = diff::within_templates("title", "pull request title", titles[0], titles[1], rules.templates)
        + diff::within_templates("commit", "commit subject", baseline.commits, candidate.commits, rules.templates);
    let limit = rules.max_subject;
    let long = candidate.commits.find(|subject| subject.len() > limit);
    if long != () && baseline.commits.all(|subject| subject.len() <= limit) {
        let message = `the commit subject "${long}" is longer than ${limit} characters`;
        found.push(diff::difference("commit", "changed", long, message) + #{ key: "too long" });
    }
    found
}

private fn compare_bodies(baseline, candidate, rules) {
    let found = [];
    // Comments and PR descriptions have no fixed headings, but other workflows parse a new issue's.
    if "create_issue" in baseline.types && "create_issue" in candidate.types {
        found += diff::sections_in_each("a new issue", baseline.texts("create_issue", "body"), candidate.texts("create_issue", "body"));
    }
    let patterns = [rules.sentinels];
    if baseline.is_sanitised == candidate.is_sanitised { patterns.push(rules.html_sentinels); }
    for pattern in patterns {
        found += diff::ids_in_each("sentinel", "the agent", "writes the marker", baseline.texts("*", "body"), candidate.texts("*", "body"), pattern);
    }
    found
}

private fn compare_documents(kind, before, after, rules) {
    if before == () {
        return [diff::difference("file", "added", after.path, `the agent writes one more of ${kind}: "${after.path}"`) + #{ key: kind }];
    }
    if after == () {
        return [diff::difference("file", "removed", before.path, `the agent writes one fewer of ${kind}: "${before.path}"`) + #{ key: kind }];
    }
    let owner = if kind.contains("*") { before.path } else { kind };
    if !before.is_new && !after.is_new {
        return diff::counts("heading", `the edit of ${owner}`, "adds the section", edited(before, "added"), edited(after, "added"))
            + diff::counts("heading", `the edit of ${owner}`, "removes the section", edited(before, "removed"), edited(after, "removed"))
            + compare_ids(`the edit of ${owner}`, kind, before, after, rules)
            + compare_edited_markers(`the edit of ${owner}`, before, after, rules.sentinels)
            + compare_edited_markers(`the edit of ${owner}`, before, after, rules.html_sentinels);
    }
    let found = diff::sections(owner, before, after)
        + compare_ids(owner, kind, before, after, rules)
        + diff::sets("frontmatter", owner, "has the frontmatter key", diff::frontmatter(before), diff::frontmatter(after));
    for pattern in [rules.sentinels, rules.html_sentinels] {
        found += diff::sets("sentinel", owner, "has the marker", diff::ids(before, pattern), diff::ids(after, pattern));
    }
    found
}

/// An edit is compared by the ids that it drops: which ones it passes over is chance.
private fn compare_ids(owner, kind, before, after, rules) {
    if kind !in rules.ids { return []; }
    let pattern = rules.ids[kind];
    if before.is_new || after.is_new {
        return diff::sets("requirement", owner, "has the requirement", diff::ids(before, pattern), diff::ids(after, pattern));
    }
    diff::sets("requirement", owner, "drops the requirement", edited_ids(before, pattern, "removed"), edited_ids(after, pattern, "removed"))
}

private fn compare_edited_markers(owner, before, after, pattern) {
    diff::sets("sentinel", owner, "adds the marker", edited_ids(before, pattern, "added"), edited_ids(after, pattern, "added"))
        + diff::sets("sentinel", owner, "drops the marker", edited_ids(before, pattern, "removed"), edited_ids(after, pattern, "removed"))
}

/// The matches of `pattern` that an edit adds or removes for good, and does not only move.
private fn edited_ids(document, pattern, change) {
    let net = diff::sets("", "", "", diff::ids(document.removed_text, pattern), diff::ids(document, pattern));
    net.filter(|found| found.change == change).map(|found| found.subject)
}

/// The headings that an edit adds or removes for good, and does not only move or reword.
private fn edited(document, change) {
    let net = diff::sections("", document.removed_text, document).filter(|found| found.change == change);
    net.map(|found| #{ text: found.subject, key: found.key })
}
