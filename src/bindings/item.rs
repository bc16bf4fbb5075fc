//! The handle of an issue or a pull request. Its properties are live: each read is current.

use std::fmt;
use std::rc::Rc;

use rhai::Array;
use rhai::plugin::*;
use serde_json::json;

use super::value::{array, from_json, show};
use super::{Session, Step, host};
use crate::github::{Comment, Issue, Merge, Pull};
use crate::judge::{Failure, diagnosis};
use crate::script::Native;
use crate::{secret, text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Item {
    pub number: u64,
    pub is_pull: bool,
}

#[export_module]
pub mod api {
    pub type Item = super::Item;

    /// The issue's or pull request's number.
    #[rhai_fn(get = "number")]
    pub fn number(item: Item) -> i64 {
        item.number.cast_signed()
    }

    /// Its title.
    #[rhai_fn(get = "title", return_raw, volatile)]
    pub fn title(context: NativeCallContext, item: Item) -> Native<String> {
        host(&context, |session| Ok(item.issue(session)?.title.clone()))
    }

    /// Its description.
    #[rhai_fn(get = "body", return_raw, volatile)]
    pub fn body(context: NativeCallContext, item: Item) -> Native<String> {
        host(&context, |session| Ok(item.issue(session)?.body.replace("\r\n", "\n")))
    }

    /// Its page on GitHub.
    #[rhai_fn(get = "url", return_raw, volatile)]
    pub fn url(context: NativeCallContext, item: Item) -> Native<String> {
        host(&context, |session| Ok(item.issue(session)?.html_url.clone()))
    }

    /// When it was opened, in seconds since 1970.
    #[rhai_fn(get = "created_at", return_raw, volatile)]
    pub fn created_at(context: NativeCallContext, item: Item) -> Native<i64> {
        host(&context, |session| Ok(item.issue(session)?.created_at.as_second()))
    }

    /// `"open"` or `"closed"`.
    #[rhai_fn(get = "state", return_raw, volatile)]
    pub fn state(context: NativeCallContext, item: Item) -> Native<Dynamic> {
        item.read(&context, "state", |session| Ok(item.issue(session)?.state.as_str().into()))
    }

    /// The names of its labels.
    #[rhai_fn(get = "labels", return_raw, volatile)]
    pub fn labels(context: NativeCallContext, item: Item) -> Native<Dynamic> {
        item.read(
            &context,
            "labels",
            |session| Ok(array(item.issue(session)?.labels.iter().map(String::as_str)).into()),
        )
    }

    /// Whether it has the label now.
    #[rhai_fn(return_raw, volatile)]
    pub fn has_label(context: NativeCallContext, item: Item, label: &str) -> Native<bool> {
        host(&context, |session| {
            let issue = item.issue(session)?;
            session.saw(format!("{item} labels"), format!("{:?}", issue.labels));
            Ok(issue.has_label(label))
        })
    }

    /// Every change of its labels, however brief, as `#{label, added, at}`.
    #[rhai_fn(get = "label_history", return_raw, volatile)]
    pub fn label_history(context: NativeCallContext, item: Item) -> Native<Array> {
        host(&context, |session| {
            let history = session.repo().label_history(item.number)?;
            let changes = history.iter().map(|event| format!("{}{}", if event.added { '+' } else { '-' }, event.label));
            session.saw(format!("{item} label history"), changes.collect::<Vec<_>>().join(" "));
            let events = history
                .iter()
                .map(|event| json!({ "label": event.label, "added": event.added, "at": event.at.as_second() }));
            Ok(array(events.map(from_json)))
        })
    }

    /// Its comments, oldest first, as `#{id, author, from_app, body, url, created_at}`.
    #[rhai_fn(get = "comments", return_raw, volatile)]
    pub fn comments(context: NativeCallContext, item: Item) -> Native<Array> {
        host(&context, |session| Ok(item.comment_list(session, "comment", &session.repo().comments(item.number)?)))
    }

    /// Its direct sub-issues.
    #[rhai_fn(get = "sub_issues", return_raw, volatile)]
    pub fn sub_issues(context: NativeCallContext, item: Item) -> Native<Array> {
        host(&context, |session| {
            Ok(array(session.repo().sub_issues(item.number)?.iter().map(Item::of).map(Dynamic::from)))
        })
    }

    /// Posts `body` as a comment, exactly as given, and gives that comment.
    #[rhai_fn(return_raw, volatile)]
    pub fn comment(context: NativeCallContext, item: Item, body: &str) -> Native<Dynamic> {
        let words = format!("commented `{}` on {item}", diagnosis::one_line(body, 60));
        host(&context, |session| {
            session.make_move(|repo| Ok((comment_map(&repo.comment(item.number, &secret::mask(body))?), Some(words))))
        })
    }

    /// Adds a label.
    #[rhai_fn(return_raw, volatile)]
    pub fn add_label(context: NativeCallContext, item: Item, label: &str) -> Native<()> {
        let words = format!("added {label} to {item}");
        host(&context, |session| session.make_move(|repo| Ok((repo.set_label(item.number, label, true)?, Some(words)))))
    }

    /// Removes a label, if it is there.
    #[rhai_fn(return_raw, volatile)]
    pub fn remove_label(context: NativeCallContext, item: Item, label: &str) -> Native<()> {
        host(&context, |session| {
            // Removing an absent label starts no run, so it must not count as a move that awaits one.
            let words = item.issue(session)?.has_label(label).then(|| format!("removed {label} from {item}"));
            session.make_move(|repo| Ok((repo.set_label(item.number, label, false)?, words)))
        })
    }

    /// Makes `child` a sub-issue.
    #[rhai_fn(return_raw, volatile)]
    pub fn add_sub_issue(context: NativeCallContext, item: Item, child: Item) -> Native<()> {
        host(&context, |session| {
            session.make_move(|repo| Ok((repo.add_sub_issue(item.number, &*child.issue(session)?)?, None)))
        })
    }

    /// Closes it, as not planned or unmerged.
    #[rhai_fn(return_raw, volatile)]
    pub fn close(context: NativeCallContext, item: Item) -> Native<()> {
        let words = format!("closed {item}");
        host(&context, |session| session.make_move(|repo| Ok((repo.close(item.number, item.is_pull)?, Some(words)))))
    }

    /// A pull request's head commit.
    #[rhai_fn(get = "head_sha", return_raw, volatile)]
    pub fn head_sha(context: NativeCallContext, pr: Item) -> Native<Dynamic> {
        pr.read(&context, "head_sha", |session| Ok(pr.pull(session)?.head.sha.as_str().into()))
    }

    /// A pull request's branch.
    #[rhai_fn(get = "branch", return_raw, volatile)]
    pub fn branch(context: NativeCallContext, pr: Item) -> Native<String> {
        host(&context, |session| Ok(pr.pull(session)?.head.branch.clone()))
    }

    /// A pull request's kind, of those given to `pipeline::describe`, or `()`.
    #[rhai_fn(get = "kind", return_raw, volatile)]
    pub fn kind(context: NativeCallContext, pr: Item) -> Native<Dynamic> {
        host(&context, |session| {
            Ok(from_json(session.scene.kind_of(&*pr.pull(session)?, &session.profile.borrow())?.into()))
        })
    }

    /// When a pull request was merged, in seconds since 1970, or `()`.
    #[rhai_fn(get = "merged_at", return_raw, volatile)]
    pub fn merged_at(context: NativeCallContext, pr: Item) -> Native<Dynamic> {
        host(&context, |session| Ok(from_json(pr.pull(session)?.merged_at.map(|at| at.as_second()).into())))
    }

    /// Whether a pull request merges without conflict, or `()` while GitHub works that out.
    #[rhai_fn(get = "mergeable", return_raw, volatile)]
    pub fn mergeable(context: NativeCallContext, pr: Item) -> Native<Dynamic> {
        pr.read(&context, "mergeable", |session| {
            Ok(from_json(session.repo().pull(pr.pull_number()?)?.mergeable.into()))
        })
    }

    /// The files that a pull request changes, as `#{path, status}`.
    #[rhai_fn(get = "files", return_raw, volatile)]
    pub fn files(context: NativeCallContext, pr: Item) -> Native<Array> {
        host(&context, |session| {
            let files = session.repo().pull_files(pr.pull_number()?)?;
            Ok(array(files.iter().map(|file| from_json(json!({ "path": file.filename, "status": file.status })))))
        })
    }

    /// A pull request's inline review comments, in the shape of `comments`.
    #[rhai_fn(get = "review_comments", return_raw, volatile)]
    pub fn review_comments(context: NativeCallContext, pr: Item) -> Native<Array> {
        host(&context, |session| {
            Ok(pr.comment_list(session, "review comment", &session.repo().review_comments(pr.pull_number()?)?))
        })
    }

    /// Squash-merges a pull request if its head is still `sha`. Gives `false` if the head has moved.
    #[rhai_fn(return_raw, volatile)]
    pub fn merge(context: NativeCallContext, pr: Item, sha: &str) -> Native<bool> {
        host(&context, |session| {
            session.make_move(|repo| match repo.merge(pr.pull_number()?, sha)? {
                Merge::Merged => Ok((true, Some(format!("merged {pr}")))),
                Merge::HeadMoved => Ok((false, None)),
                Merge::Refused(reason) => {
                    Err(Failure::of_pipeline(format!("{pr} cannot be merged: {reason}"))
                        .at(&pr.pull(session)?.html_url))
                }
            })
        })
    }

    #[rhai_fn(name = "==")]
    pub fn equal(a: Item, b: Item) -> bool {
        a == b
    }

    #[rhai_fn(name = "!=")]
    pub fn unequal(a: Item, b: Item) -> bool {
        a != b
    }

    #[rhai_fn(name = "to_string", name = "to_debug")]
    pub fn to_string(item: Item) -> String {
        item.to_string()
    }
}

impl Item {
    pub fn of(issue: &Issue) -> Self {
        Self { number: issue.number, is_pull: issue.is_pull() }
    }

    fn issue(self, session: &Session) -> Step<Rc<Issue>> {
        Ok(session.scene.issue(self.number)?)
    }

    fn pull_number(self) -> Step<u64> {
        self.is_pull.then_some(self.number).ok_or_else(|| Failure::of_script(format!("{self} is not a pull request")))
    }

    fn pull(self, session: &Session) -> Step<Rc<Pull>> {
        Ok(session.scene.pull(self.pull_number()?)?)
    }

    /// Reads a property that is worth showing when a wait on it expires.
    fn read(
        self,
        context: &NativeCallContext,
        name: &str,
        read: impl FnOnce(&Session) -> Step<Dynamic>,
    ) -> Native<Dynamic> {
        host(context, |session| read(session).inspect(|value| session.saw(format!("{self} {name}"), show(value))))
    }

    fn comment_list(self, session: &Session, noun: &str, comments: &[Comment]) -> Array {
        let last = comments.last().map(|last| format!(", the last \"{}\"", diagnosis::one_line(&last.body, 100)));
        session.saw(format!("{self} {noun}s"), text::count(comments.len(), noun) + last.as_deref().unwrap_or_default());
        array(comments.iter().map(comment_map))
    }
}

fn comment_map(comment: &Comment) -> Dynamic {
    from_json(json!({
        "id": comment.id,
        "author": comment.user.login,
        "from_app": comment.user.is_app(),
        "body": comment.body.replace("\r\n", "\n"),
        "url": comment.html_url,
        "created_at": comment.created_at.as_second(),
    }))
}

impl fmt::Display for Item {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} #{}", if self.is_pull { "PR" } else { "issue" }, self.number)
    }
}
