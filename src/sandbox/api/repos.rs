//! The caller, the repository, its branches and their protection.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Answer, Call, Reply, commits, render};
use crate::sandbox::model::{Access, Account, Protection, Refusal, Sha};

pub fn user(site: &str, account: &Account) -> Answer {
    if account.is_app() {
        return Err(Refusal::new(403, "Resource not accessible by integration"));
    }
    let joined = "2020-01-01T00:00:00Z";
    let details = json!({
        "name": null, "company": null, "blog": "", "location": null, "email": null, "hireable": null, "bio": null,
        "public_repos": 0, "public_gists": 0, "followers": 0, "following": 0,
        "created_at": joined, "updated_at": joined,
    });
    Ok(Reply::ok(render::extend(render::user(site, account), details)))
}

pub fn get(call: &Call) -> Answer {
    let (admin, push) = (call.actor().access >= Access::Admin, call.actor().access >= Access::Write);
    let permissions = json!({ "admin": admin, "maintain": admin, "push": push, "triage": push, "pull": true });
    Ok(Reply::ok(render::extend(render::repository(call.repo), json!({ "permissions": permissions }))))
}

pub fn topics(call: &Call) -> Answer {
    Ok(Reply::ok(json!({ "names": call.repo.topics })))
}

pub fn set_topics(call: &mut Call) -> Answer {
    #[derive(Deserialize)]
    struct Topics {
        names: Vec<String>,
    }
    call.repo.topics = call.body::<Topics>()?.names.iter().map(|name| name.to_lowercase()).collect();
    topics(call)
}

pub fn permission(call: &Call, login: &str) -> Answer {
    let account = Account::named(login).ok_or_else(|| Refusal::new(404, format!("{login} is not a user")))?;
    let role = account.permission();
    let user = render::extend(render::user(&call.repo.site, account), json!({ "role_name": role }));
    Ok(Reply::ok(json!({ "permission": role, "role_name": role, "user": user })))
}

pub fn branches(call: &Call) -> Answer {
    let branches = call.repo.refs.iter().filter_map(|(name, sha)| Some((name.strip_prefix("refs/heads/")?, sha)));
    call.list(branches, |(name, sha)| {
        let commit = json!({ "sha": sha, "url": format!("{}/commits/{sha}", call.repo.api_url()) });
        json!({ "name": name, "commit": commit, "protected": call.repo.protection.contains_key(*name) })
    })
}

pub fn branch(call: &Call, name: &str) -> Answer {
    let escaped = render::escape_path(name);
    let url = format!("{}/branches/{escaped}", call.repo.api_url());
    let protected = call.repo.protection.contains_key(name);
    Ok(Reply::ok(json!({
        "name": name, "commit": commits::render(call.repo, tip(call, name)?), "protected": protected,
        "protection": { "enabled": protected }, "protection_url": format!("{url}/protection"),
        "_links": { "self": url, "html": format!("{}/tree/{escaped}", call.repo.html_url()) },
    })))
}

fn tip<'a>(call: &'a Call, branch: &str) -> Result<&'a Sha, Refusal> {
    call.repo.branch(branch).ok_or_else(|| Refusal::new(404, "Branch not found"))
}

fn unprotected() -> Refusal {
    Refusal::new(404, "Branch not protected")
}

pub fn protection(call: &Call, branch: &str) -> Answer {
    tip(call, branch)?;
    let protection = call.repo.protection.get(branch).ok_or_else(unprotected)?;
    let switch = |enabled: bool| -> Value { json!({ "enabled": enabled }) };
    Ok(Reply::ok(json!({
        "url": format!("{}/branches/{}/protection", call.repo.api_url(), render::escape_path(branch)),
        "allow_force_pushes": switch(protection.allow_force_pushes),
        "allow_deletions": switch(protection.allow_deletions),
    })))
}

pub fn protect(call: &mut Call, branch: &str) -> Answer {
    #[derive(Deserialize)]
    struct Rules {
        allow_force_pushes: Option<bool>,
        allow_deletions: Option<bool>,
    }
    tip(call, branch)?;
    let rules: Rules = call.body()?;
    let rules = Protection {
        allow_force_pushes: rules.allow_force_pushes.unwrap_or_default(),
        allow_deletions: rules.allow_deletions.unwrap_or_default(),
    };
    call.repo.protection.insert(branch.to_owned(), rules);
    protection(call, branch)
}

pub fn unprotect(call: &mut Call, branch: &str) -> Answer {
    call.repo.protection.remove(branch).map(|_| Reply::empty(204)).ok_or_else(unprotected)
}
