module diff;

/// Like `sets`, where it also matters how often a fact occurs.
fn counts(kind: string, owner: string, verb: string, before: array, after: array) -> array;

/// A difference of your own. `change` is "added", "removed" or "changed".
fn difference(kind: string, change: string, subject: string, message: string) -> ?;

/// The arrays in `lists` as one. Unlike `+=` in a loop, it stays quick when there are thousands.
fn flatten(lists: array) -> array;

/// The keys of a document's frontmatter.
fn frontmatter(document: ?) -> array;

/// The section headings of a Markdown text, a document, or an array of them, as facts with a `level`.
/// A document's title is left out.
fn headings(documents: ?) -> array;

/// The distinct matches of the regular expression `pattern`, or of its first group, in a text, a
/// document, or an array of them.
fn ids(documents: ?, pattern: string) -> array;

/// The differences in how many of several texts or documents have each match of `pattern`, as `ids` finds them.
fn ids_in_each(kind: string, owner: string, verb: string, before: array, after: array, pattern: string) -> array;

/// `text` with every match of the regular expression `pattern` replaced, so that it cannot differ there.
fn mask(text: string, pattern: string, replacement: string) -> string;

/// The differences between the section headings of two texts or documents.
fn sections(owner: string, before: ?, after: ?) -> array;

/// The differences in how many of several texts or documents, such as new issues, have each section.
fn sections_in_each(owner: string, before: array, after: array) -> array;

/// The differences between two sets of facts, worded as in `OWNER no longer VERB "FACT"`.
fn sets(kind: string, owner: string, verb: string, before: array, after: array) -> array;

/// The first of `templates` that `text` fits, or `()`. In a template `{a|b}` is one of its
/// alternatives, and any other `{name}` is some text.
fn template(text: string, templates: array) -> ?;

/// A difference for each text in `after` that leaves the templates which those in `before` kept to.
fn within_templates(kind: string, noun: string, before: array, after: array, templates: array) -> array;
