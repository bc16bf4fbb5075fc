module github;

/// The paths that were added or changed on the default branch since the scenario began.
fn changed_files() -> array;

/// The text of a file on the default branch, or `()`.
fn file(path: string) -> ?;

/// The text of a file at a branch or a commit, or `()`.
fn file(path: string, revision: string) -> ?;

/// The issues, open or closed, oldest first.
fn issues() -> array;

/// The issue or pull request with this number, or `()`.
fn item(number: int) -> ?;

/// The jobs of the run with this id, as `#{name, status, conclusion, url, steps: [#{name, conclusion}]}`.
fn jobs(run_id: int) -> array;

/// Opens an issue from `#{title, body, labels}`. The first one is the scenario's tracking issue.
fn open_issue(draft: map) -> Item;

/// The pull requests, open or closed, oldest first.
fn pulls() -> array;

/// Sends a request to a path inside the staging repository, such as `"issues/1/reactions"`, and gives
/// `#{status, body}`. A refusal is an answer like any other.
fn request(method: string, path: string) -> ?;

/// The same, with a JSON body.
fn request(method: string, path: string, body: map) -> ?;

/// The runs of the workflows whose file name starts with `prefix`, oldest first, as
/// `#{id, workflow, event, status, conclusion, live, agent, head_sha, url, created_at}`. `agent` names
/// the agent that a finished run started, or is `()`. Skipped runs are left out.
fn runs(prefix: string) -> array;

/// Sets an Actions variable, or with `()` deletes it. The next reset puts it back.
fn set_variable(name: string, value: ?);

/// The value of an Actions variable, or `()`.
fn variable(name: string) -> ?;
