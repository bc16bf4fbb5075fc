//! Issues, with their labels, comments and history. A pull request is an issue too.

use jiff::Timestamp;

use super::{Account, Label, Payload, Pull, Refusal, Repo, comment_view, markdown};

const MAX_BODY_CHARS: usize = 65_536;
const MAX_TITLE_CHARS: usize = 256;

pub struct Issue {
    pub id: u64,
    pub number: u64,
    pub author: &'static Account,
    pub title: String,
    pub body: Option<String>,
    pub labels: Vec<u64>,
    pub parent: Option<u64>,
    pub pull: Option<Pull>,
    pub comments: Vec<Comment>,
    pub reactions: Vec<Reaction>,
    pub history: Vec<Moment>,
    pub state_reason: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub closed_at: Option<Timestamp>,
}

#[derive(Default)]
pub struct NewIssue {
    pub title: String,
    pub body: Option<String>,
    pub labels: Vec<String>,
    pub pull: Option<Pull>,
}

pub struct Comment {
    pub id: u64,
    pub author: &'static Account,
    pub body: String,
    pub reactions: Vec<Reaction>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Clone)]
pub struct Reaction {
    pub id: u64,
    pub author: &'static Account,
    pub content: String,
    pub created_at: Timestamp,
}

pub struct Moment {
    pub id: u64,
    pub actor: &'static Account,
    pub at: Timestamp,
    pub what: Happening,
}

#[derive(Clone)]
pub enum Happening {
    Labeled(Label),
    Unlabeled(Label),
    Closed,
    Reopened,
    Merged,
    Renamed { from: String, to: String },
    SubIssueAdded,
    ParentAdded,
    Commented(u64),
    MentionedBy(u64),
}

impl Reaction {
    pub const CONTENTS: [&str; 8] = ["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"];
}

impl Issue {
    pub fn is_open(&self) -> bool {
        self.closed_at.is_none()
    }
}

fn check_body(resource: &str, body: &str) -> Result<(), Refusal> {
    if body.chars().count() > MAX_BODY_CHARS {
        return Err(Refusal::invalid(resource, "body", "custom", "Body is too long (maximum is 65536 characters)"));
    }
    Ok(())
}

fn check_comment(body: &str) -> Result<(), Refusal> {
    if body.trim().is_empty() {
        return Err(Refusal::invalid("IssueComment", "body", "missing_field", "Body cannot be blank"));
    }
    check_body("IssueComment", body)
}

fn check_issue(title: &str, body: Option<&str>) -> Result<(), Refusal> {
    if title.trim().is_empty() || title.chars().count() > MAX_TITLE_CHARS {
        return Err(Refusal::invalid("Issue", "title", "invalid", "title must have 1 to 256 characters"));
    }
    check_body("Issue", body.unwrap_or_default())
}

fn position(number: u64) -> Option<usize> {
    usize::try_from(number).ok()?.checked_sub(1)
}

impl Repo {
    pub fn issue(&self, number: u64) -> Result<&Issue, Refusal> {
        position(number).and_then(|at| self.issues.get(at)).ok_or_else(Refusal::not_found)
    }

    pub fn issue_mut(&mut self, number: u64) -> Result<&mut Issue, Refusal> {
        position(number).and_then(|at| self.issues.get_mut(at)).ok_or_else(Refusal::not_found)
    }

    pub fn children(&self, number: u64) -> impl Iterator<Item = &Issue> {
        self.issues.iter().filter(move |issue| issue.parent == Some(number))
    }

    pub fn note(&mut self, actor: &'static Account, number: u64, what: Happening) -> Result<&mut Issue, Refusal> {
        let (id, at) = (self.next_id(), self.now);
        let issue = self.issue_mut(number)?;
        issue.history.push(Moment { id, actor, at, what });
        issue.updated_at = at;
        Ok(issue)
    }

    pub fn open_issue(&mut self, author: &'static Account, new: NewIssue) -> Result<u64, Refusal> {
        check_issue(&new.title, new.body.as_deref())?;
        self.ensure_labels(&new.labels)?;
        let (id, number) = (self.next_id(), self.issues.len() as u64 + 1);
        self.note_mentions(author, number, new.body.as_deref().unwrap_or_default());
        self.issues.push(Issue {
            id,
            number,
            author,
            title: new.title,
            body: new.body.filter(|body| !body.is_empty()),
            labels: Vec::new(),
            parent: None,
            pull: new.pull,
            comments: Vec::new(),
            reactions: Vec::new(),
            history: Vec::new(),
            state_reason: None,
            created_at: self.now,
            updated_at: self.now,
            closed_at: None,
        });
        // Every event of a new issue already shows all of its labels.
        let added = self.attach_labels(author, number, &new.labels)?;
        self.emit_about(author, number, "opened", Payload::default());
        self.announce_labels(author, number, "labeled", added);
        Ok(number)
    }

    pub fn edit_issue(
        &mut self,
        actor: &'static Account,
        number: u64,
        title: Option<String>,
        body: Option<String>,
    ) -> Result<(), Refusal> {
        let (old_title, now) = (self.issue(number)?.title.clone(), self.now);
        check_issue(title.as_deref().unwrap_or(&old_title), body.as_deref())?;
        if let Some(to) = title.filter(|title| *title != old_title) {
            let renamed = Happening::Renamed { from: old_title, to: to.clone() };
            self.note(actor, number, renamed)?.title = to;
        }
        if let Some(body) = body {
            self.note_mentions(actor, number, &body);
            let issue = self.issue_mut(number)?;
            (issue.body, issue.updated_at) = (Some(body), now);
        }
        Ok(())
    }

    fn note_mentions(&mut self, actor: &'static Account, source: u64, text: &str) {
        let from_source = |moment: &Moment| matches!(moment.what, Happening::MentionedBy(by) if by == source);
        for number in markdown::mentioned(text) {
            if number != source && self.issue(number).is_ok_and(|issue| !issue.history.iter().any(from_source)) {
                let _ = self.note(actor, number, Happening::MentionedBy(source));
            }
        }
    }

    pub fn close(&mut self, actor: &'static Account, number: u64, reason: Option<String>) -> Result<(), Refusal> {
        if self.issue(number)?.is_open() {
            let issue = self.note(actor, number, Happening::Closed)?;
            issue.closed_at = Some(issue.updated_at);
            issue.state_reason = issue.pull.is_none().then(|| reason.unwrap_or_else(|| "completed".to_owned()));
            self.emit_about(actor, number, "closed", Payload::default());
        }
        Ok(())
    }

    pub fn reopen(&mut self, actor: &'static Account, number: u64) -> Result<(), Refusal> {
        if !self.issue(number)?.is_open() {
            self.revive_pull(number)?;
            let issue = self.note(actor, number, Happening::Reopened)?;
            (issue.closed_at, issue.state_reason) = (None, Some("reopened".to_owned()));
            self.emit_about(actor, number, "reopened", Payload::default());
        }
        Ok(())
    }

    pub fn add_labels(&mut self, actor: &'static Account, number: u64, names: &[String]) -> Result<(), Refusal> {
        let added = self.attach_labels(actor, number, names)?;
        self.announce_labels(actor, number, "labeled", added);
        Ok(())
    }

    /// Returns whether the issue had the label.
    pub fn remove_label(&mut self, actor: &'static Account, number: u64, name: &str) -> Result<bool, Refusal> {
        let issue = self.issue(number)?;
        let Some(label) = self.label(name).filter(|label| issue.labels.contains(&label.id)).cloned() else {
            return Ok(false);
        };
        self.note(actor, number, Happening::Unlabeled(label.clone()))?.labels.retain(|id| *id != label.id);
        self.announce_labels(actor, number, "unlabeled", vec![label.name]);
        Ok(true)
    }

    fn attach_labels(
        &mut self,
        actor: &'static Account,
        number: u64,
        names: &[String],
    ) -> Result<Vec<String>, Refusal> {
        let mut added = Vec::new();
        for label in self.ensure_labels(names)? {
            if !self.issue(number)?.labels.contains(&label.id) {
                self.note(actor, number, Happening::Labeled(label.clone()))?.labels.push(label.id);
                added.push(label.name);
            }
        }
        Ok(added)
    }

    fn announce_labels(&mut self, actor: &'static Account, number: u64, action: &'static str, names: Vec<String>) {
        for name in names {
            self.emit_about(actor, number, action, Payload { label: Some(name), ..Payload::default() });
        }
    }

    pub fn add_sub_issue(&mut self, actor: &'static Account, parent: u64, child: u64) -> Result<(), Refusal> {
        let (above, below) = (self.issue(parent)?, self.issue(child)?);
        let mut ancestors = std::iter::successors(Some(above), |issue| self.issue(issue.parent?).ok());
        let problem = match () {
            () if above.pull.is_some() || below.pull.is_some() => Some("Pull requests cannot have or be sub-issues"),
            () if below.parent.is_some() => Some("Sub issue may only have one parent"),
            () if ancestors.any(|issue| issue.number == child) => Some("Sub issue may not be an ancestor"),
            () => None,
        };
        if let Some(problem) = problem {
            return Err(Refusal::invalid("Issue", "sub_issue_id", "custom", problem));
        }
        self.note(actor, parent, Happening::SubIssueAdded)?;
        self.note(actor, child, Happening::ParentAdded)?.parent = Some(parent);
        Ok(())
    }

    pub fn add_comment(&mut self, author: &'static Account, number: u64, body: String) -> Result<u64, Refusal> {
        self.issue(number)?;
        check_comment(&body)?;
        self.note_mentions(author, number, &body);
        let (id, now) = (self.next_id(), self.now);
        let comment = Comment { id, author, body, reactions: Vec::new(), created_at: now, updated_at: now };
        let payload = Payload { comment: comment_view(&comment), ..Payload::default() };
        self.note(author, number, Happening::Commented(id))?.comments.push(comment);
        self.emit_about(author, number, "created", payload);
        Ok(id)
    }

    pub fn comment(&self, id: u64) -> Result<(&Issue, &Comment), Refusal> {
        let mut all = self.issues.iter().flat_map(|issue| issue.comments.iter().map(move |comment| (issue, comment)));
        all.find(|(_, comment)| comment.id == id).ok_or_else(Refusal::not_found)
    }

    pub fn comment_mut(&mut self, id: u64) -> Result<&mut Comment, Refusal> {
        let mut all = self.issues.iter_mut().flat_map(|issue| &mut issue.comments);
        all.find(|comment| comment.id == id).ok_or_else(Refusal::not_found)
    }

    pub fn edit_comment(&mut self, id: u64, body: String) -> Result<(), Refusal> {
        check_comment(&body)?;
        let now = self.now;
        let comment = self.comment_mut(id)?;
        (comment.body, comment.updated_at) = (body, now);
        Ok(())
    }

    pub fn new_reaction(&mut self, author: &'static Account, content: &str) -> Result<Reaction, Refusal> {
        if !Reaction::CONTENTS.contains(&content) {
            return Err(Refusal::invalid("Reaction", "content", "invalid", "content is not a known reaction"));
        }
        Ok(Reaction { id: self.next_id(), author, content: content.to_owned(), created_at: self.now })
    }
}
