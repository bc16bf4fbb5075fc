//! Who can act in the sandbox. The tokens are dummies, and the same in every sandbox.

use crate::sandbox::SOURCE;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Admin,
}

#[derive(PartialEq, Eq)]
pub struct Account {
    pub id: u64,
    pub login: &'static str,
    pub access: Access,
    pub app_id: Option<u64>,
}

pub struct Credential {
    pub role: &'static str,
    pub token: &'static str,
    pub account: &'static Account,
    pub may_change_workflows: bool,
    pub is_read_only: bool,
    /// The one repository that it can see, if it cannot see all.
    pub confined_to: Option<&'static str>,
}

pub const ADMIN_TOKEN: &str = "sandbox-admin-token";

pub static ADMIN: Account = user(101, "sandbox-admin", Access::Admin);
pub static PIPELINE_APP: Account = app(201, "sandbox-pipeline[bot]", 1001);
static ACTIONS: Account = app(203, "github-actions[bot]", 1003);

pub static CREDENTIALS: [Credential; 7] = [
    credential("admin", ADMIN_TOKEN, &ADMIN),
    credential("writer", "sandbox-writer-token", &user(102, "sandbox-writer", Access::Write)),
    credential("reader", "sandbox-reader-token", &user(103, "sandbox-reader", Access::Read)),
    credential("app", "sandbox-app-token", &app(202, "sandbox-other-app[bot]", 1002)),
    Credential {
        may_change_workflows: false,
        ..credential("no_workflows", "sandbox-no-workflows-token", &user(104, "sandbox-no-workflows", Access::Admin))
    },
    job_token("actions", "sandbox-actions-token"),
    Credential { is_read_only: true, ..job_token("actions_read", "sandbox-actions-read-token") },
];

const fn user(id: u64, login: &'static str, access: Access) -> Account {
    Account { id, login, access, app_id: None }
}

const fn app(id: u64, login: &'static str, app_id: u64) -> Account {
    Account { id, login, access: Access::Write, app_id: Some(app_id) }
}

const fn credential(role: &'static str, token: &'static str, account: &'static Account) -> Credential {
    Credential { role, token, account, may_change_workflows: true, is_read_only: false, confined_to: None }
}

/// The `GITHUB_TOKEN` of a job in the source repository.
const fn job_token(role: &'static str, token: &'static str) -> Credential {
    Credential { may_change_workflows: false, confined_to: Some(SOURCE), ..credential(role, token, &ACTIONS) }
}

impl Account {
    pub fn named(login: &str) -> Option<&'static Self> {
        let mut everyone = CREDENTIALS.iter().map(|credential| credential.account).chain([&PIPELINE_APP]);
        everyone.find(|account| account.login.eq_ignore_ascii_case(login))
    }

    pub fn is_app(&self) -> bool {
        self.app_id.is_some()
    }

    /// What the collaborator API says, which for an App is not what it can do.
    pub fn permission(&self) -> &'static str {
        match self.access {
            _ if self.is_app() => "none",
            Access::Read => "read",
            Access::Write => "write",
            Access::Admin => "admin",
        }
    }
}
