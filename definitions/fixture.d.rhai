module fixture;

/// `expectations.yml`, to pass to `expect`.
fn expectations() -> Expectations;

/// `issue.md` as `#{title, body, labels}`. The title is its `# Heading`, or else its first sentence.
/// The labels are the `seed_labels` of `expectations.yml`.
fn issue() -> ?;

/// The text of any file in the fixture folder.
fn read(path: string) -> string;
