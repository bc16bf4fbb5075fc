module static;

/// Polls `condition` for `duration`, and fails the first time that it is unmet.
fn hold(what: string, duration: Duration, condition: FnPtr);

/// Runs `body` as the phase `name`, and gives its result. A failure inside names that phase.
fn phase(name: string, body: FnPtr) -> ?;

/// The same, and fails if the phase takes longer than `timeout`.
fn phase(name: string, timeout: Duration, body: FnPtr) -> ?;

/// Lets `duration` pass, give or take a second, while the pipeline is watched for failures.
fn sleep(duration: Duration);

/// Sets the whole scenario's timeout, counted from its start. `--timeout` overrides it.
fn timeout(duration: Duration);

/// Polls `condition` until it is met, and gives its value. It is unmet while it gives `false`, `()` or an
/// empty array or string. The wait fails when the pipeline does, or stalls.
fn wait_for(what: string, condition: FnPtr) -> ?;

/// The same, and fails if the condition is still unmet after `timeout`.
fn wait_for(what: string, timeout: Duration, condition: FnPtr) -> ?;

/// Checks `issue` and the repository against an `expectations.yml`, and reports every failure.
fn expect(issue: Item, expectations: Expectations);

/// Fails unless `condition` is true.
fn expect(condition: ?, what: string);

/// Fails unless the string or array `actual` contains `part`.
fn expect_contains(actual: ?, part: ?, what: string);

/// Fails unless `actual` equals `expected`. Arrays and maps are compared item by item.
fn expect_eq(actual: ?, expected: ?, what: string);

/// Fails unless the number or duration `actual` is at least `least`.
fn expect_ge(actual: ?, least: ?, what: string);

/// Fails unless the number or duration `actual` is at most `most`.
fn expect_le(actual: ?, most: ?, what: string);

/// Fails unless the regular expression `pattern` matches somewhere in `actual`.
fn expect_match(actual: ?, pattern: string, what: string);

/// Fails if `actual` equals `other`.
fn expect_ne(actual: ?, other: ?, what: string);

/// Fails the scenario at once, also inside `soft`.
fn fail(message: string);

/// Runs `body` with its expectations soft: each failure is recorded, and the script goes on.
fn soft(body: FnPtr) -> ?;

/// That many hours, as in `2.hours`.
fn get hours(count: int) -> Duration;

/// That many minutes, as in `5.minutes`.
fn get minutes(count: int) -> Duration;

/// That many seconds, as in `90.seconds`.
fn get seconds(count: int) -> Duration;

/// Adds a label.
fn add_label(item: Item, label: string);

/// Makes `child` a sub-issue.
fn add_sub_issue(item: Item, child: Item);

/// Its description.
fn get body(item: Item) -> string;

/// A pull request's branch.
fn get branch(pr: Item) -> string;

/// Closes it, as not planned or unmerged.
fn close(item: Item);

/// Posts `body` as a comment, exactly as given, and gives that comment.
fn comment(item: Item, body: string) -> ?;

/// Its comments, oldest first, as `#{id, author, from_app, body, url, created_at}`.
fn get comments(item: Item) -> array;

/// When it was opened, in seconds since 1970.
fn get created_at(item: Item) -> int;

/// The files that a pull request changes, as `#{path, status}`.
fn get files(pr: Item) -> array;

/// Whether it has the label now.
fn has_label(item: Item, label: string) -> bool;

/// A pull request's head commit.
fn get head_sha(pr: Item) -> ?;

/// A pull request's kind, of those given to `pipeline::describe`, or `()`.
fn get kind(pr: Item) -> ?;

/// Every change of its labels, however brief, as `#{label, added, at}`.
fn get label_history(item: Item) -> array;

/// The names of its labels.
fn get labels(item: Item) -> ?;

/// Squash-merges a pull request if its head is still `sha`. Gives `false` if the head has moved.
fn merge(pr: Item, sha: string) -> bool;

/// Whether a pull request merges without conflict, or `()` while GitHub works that out.
fn get mergeable(pr: Item) -> ?;

/// When a pull request was merged, in seconds since 1970, or `()`.
fn get merged_at(pr: Item) -> ?;

/// The issue's or pull request's number.
fn get number(item: Item) -> int;

/// Removes a label, if it is there.
fn remove_label(item: Item, label: string);

/// A pull request's inline review comments, in the shape of `comments`.
fn get review_comments(pr: Item) -> array;

/// `"open"` or `"closed"`.
fn get state(item: Item) -> ?;

/// Its direct sub-issues.
fn get sub_issues(item: Item) -> array;

/// Its title.
fn get title(item: Item) -> string;

/// Its page on GitHub.
fn get url(item: Item) -> string;

/// The other label that is required at the end, in lower case, or `()`.
fn get require_label(expectations: Expectations) -> ?;

/// The expected terminal label, in lower case, or `()`.
fn get terminal_label(expectations: Expectations) -> ?;

/// Every match of the regular expression `pattern`, or of its first group if it has one.
fn find_all(text: string, pattern: string) -> array;

/// Whether the regular expression `pattern` matches somewhere in `text`.
fn matches(text: string, pattern: string) -> bool;

/// Whether `path` matches `glob`, in which only `**` crosses a `/`.
fn matches_glob(path: string, glob: string) -> bool;

/// `differences` without those of `kind`, or with "*" of any kind, whose subject matches `pattern`:
/// a regular expression, in any case.
fn ignore(differences: array, kind: string, pattern: string) -> array;

/// `differences`, with those that `ignore` would drop set to the severity "note", "normal" or "high".
/// A note is shown, but does not count as a change.
fn severity(differences: array, kind: string, pattern: string, level: string) -> array;

/// The labels that are added, those of new issues included, as facts whose `place` is the target.
fn get added_labels(output: Output) -> array;

/// The calls, as maps of their fields.
fn get calls(output: Output) -> array;

/// The commits' subjects.
fn get commits(output: Output) -> array;

/// The files that are deleted, in the same shape.
fn deleted(output: Output, file_kinds: array) -> array;

/// The Markdown files of each kind that both outputs write, paired as `#{kind, before, after}`. A
/// document with no partner is paired with `()`.
fn documents(baseline: Output, candidate: Output, file_kinds: array) -> array;

/// Whether the document is new. Of one that is edited, only the changed lines are known.
fn get is_new(document: Document) -> bool;

/// Whether gh-aw's sanitiser has removed the HTML comments from the calls.
fn get is_sanitised(output: Output) -> bool;

/// A document's path.
fn get path(document: Document) -> string;

/// The labels that are removed, in the same shape.
fn get removed_labels(output: Output) -> array;

/// The lines that an edit removes.
fn get removed_text(document: Document) -> string;

/// A new document's whole text, or the lines that an edit adds.
fn get text(document: Document) -> string;

/// The text of `field` in each call of the type `kind`, or with "*" of any type.
fn texts(output: Output, kind: string, field: string) -> array;

/// The type of each safe-output call, such as "add_comment".
fn get types(output: Output) -> array;

/// The files that are written, as facts keyed by kind. `file_kinds` is `[[glob, name], ...]`; any other
/// file's kind is its top folder and extension.
fn written(output: Output, file_kinds: array) -> array;
