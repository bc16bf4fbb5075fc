//! The list of the script API's modules, from which both the engines and the reference are made.

use rhai::{Engine, Module, exported_module};

use super::{cost, diff, expect, fixture, github, item, output, pipeline, strings, time, wait};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Users {
    Scenarios,
    Policies,
    Both,
}

#[cfg_attr(not(test), expect(dead_code, reason = "only the reference reads the title and the notes"))]
pub struct Api {
    pub title: &'static str,
    pub namespace: Option<&'static str>,
    pub users: Users,
    pub module: Module,
    pub notes: &'static str,
}

pub fn all() -> [Api; 11] {
    use Users::{Both, Policies, Scenarios};
    let api = |title, namespace, users, module, notes| Api { title, namespace, users, module, notes };
    let facts = "A fact is a string or `#{text, key, place}`; facts with the same key are the same. \
                 A difference is `#{kind, change, subject, message, severity, key}`.";
    [
        api("Phases and waits", None, Scenarios, exported_module!(wait::api), ""),
        api("Expectations", None, Scenarios, exported_module!(expect::api), "Each checks its arguments' types."),
        api("Durations", None, Scenarios, exported_module!(time::api), "They can be added, multiplied and compared."),
        api(
            "Issues and pull requests",
            None,
            Scenarios,
            exported_module!(item::api),
            "Each read of a property is current.",
        ),
        api(
            "github",
            Some("github"),
            Scenarios,
            exported_module!(github::api),
            "Lists hold only what this scenario made.",
        ),
        api("pipeline", Some("pipeline"), Scenarios, exported_module!(pipeline::api), ""),
        api("fixture", Some("fixture"), Scenarios, exported_module!(fixture::api), ""),
        api("cost", Some("cost"), Scenarios, exported_module!(cost::api), "It counts the runs that have finished."),
        api("Strings", None, Both, exported_module!(strings::api), ""),
        api("diff", Some("diff"), Both, exported_module!(diff::api), facts),
        api("Outputs and documents", None, Policies, exported_module!(output::api), "`compare` gets two outputs."),
    ]
}

pub fn install(engine: &mut Engine, users: Users) {
    for api in all().into_iter().filter(|api| [users, Users::Both].contains(&api.users)) {
        match api.namespace {
            Some(namespace) => engine.register_static_module(namespace, api.module.into()),
            None => engine.register_global_module(api.module.into()),
        };
    }
}
