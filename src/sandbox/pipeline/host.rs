//! The state behind the script's native functions, and the `sandbox` namespace.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;
use std::rc::Rc;

use rhai::{FuncRegistration, Module};

use super::Switches;
use crate::sandbox::model::{PIPELINE_APP, Repo};
use crate::sandbox::world::Shared;
use crate::script::{Native, Source};

pub struct Host {
    pub world: Shared,
    /// The index of the repository whose event or job the script is handling.
    pub repo: Cell<usize>,
    pub switches: RefCell<Switches>,
}

impl Host {
    pub fn new(world: Shared) -> Self {
        Self { world, repo: Cell::new(0), switches: RefCell::default() }
    }

    pub fn with_repo<T>(&self, work: impl FnOnce(&mut Repo) -> T) -> T {
        work(&mut self.world.lock().repos[self.repo.get()])
    }
}

/// Starts to register a function. `signature` lists its parameters and then its return type.
pub fn native(name: &str, signature: &[&str], doc: &str) -> FuncRegistration {
    FuncRegistration::new(name).with_volatility(true).with_params_info(signature).with_comments([format!("/// {doc}")])
}

pub fn module(host: &Rc<Host>, root: PathBuf) -> Module {
    let mut module = Module::new();

    let this = host.clone();
    native("fault", &["name: &str", "bool"], "Whether a fault is on, by option or by a deployed workflow file.")
        .set_into_module(&mut module, move |name: &str| -> Native<bool> {
            this.switches.borrow().fault(name).map_err(|error| error.to_string().into())
        });

    let this = host.clone();
    native("variation", &["name: &str", "bool"], "Whether a variation is on.").set_into_module(
        &mut module,
        move |name: &str| -> Native<bool> {
            this.switches.borrow().variation(name).map_err(|error| error.to_string().into())
        },
    );

    let this = host.clone();
    native("today", &["String"], "The date on the sandbox's clock, as YYYY-MM-DD.")
        .set_into_module(&mut module, move || this.world.lock().now.strftime("%Y-%m-%d").to_string());

    native("file", &["path: &str", "String"], "The text of a file in the project, such as an agent's prompt.")
        .set_into_module(&mut module, move |path: &str| -> Native<String> {
            Ok(Source::read(&root, path).map_err(|error| error.to_string())?.text)
        });

    native("app_id", &["String"], "The id of the GitHub App that the pipeline writes as.")
        .set_into_module(&mut module, || PIPELINE_APP.app_id.unwrap_or_default().to_string());
    module
}
