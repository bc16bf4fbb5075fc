//! The confined Rhai engine. It knows nothing of GitHub or of any pipeline.

mod diagnostic;
mod engine;
mod lint;
mod resolver;
mod watchdog;
pub mod workers;

use std::path::Path;

use rhai::{AST, CallFnOptions, Dynamic, Engine, EvalAltResult, FuncArgs, Scope};

pub use diagnostic::{Diagnostic, Location};
pub use engine::{MAX_ITEMS, engine, room_for_text, track_calls};
pub use resolver::{Modules, Source};
pub use watchdog::Watchdog;

/// What a native function returns to a script.
pub type Native<T> = Result<T, Box<EvalAltResult>>;

/// The stack of a thread that runs scripts: the deepest allowed recursion needs several MiB.
pub const STACK_BYTES: usize = 32 << 20;

/// A script that compiled, along with everything it imports. It stays on the thread that made it.
pub struct Script {
    engine: Engine,
    ast: AST,
    modules: Modules,
    name: String,
}

impl Script {
    /// Compiles `source` and its imports without running any of them.
    pub fn compile(mut engine: Engine, modules: &Modules, source: &Source) -> Result<Self, Diagnostic> {
        engine.set_module_resolver(modules.clone());
        let ast = modules.compile(&engine, source)?;
        Ok(Self { engine, ast, modules: modules.clone(), name: source.name.clone() })
    }

    /// Compiles and lints the file at `path` in the project at `root`, or its embedded copy.
    pub fn load(engine: Engine, root: &Path, path: &str) -> Result<Self, Diagnostic> {
        let script = Self::compile(engine, &Modules::new(root), &Source::read(root, path)?)?;
        script.lint().into_iter().next().map_or(Ok(script), Err)
    }

    /// The script's `//!` comment.
    pub fn description(&self) -> String {
        let lines = self.ast.doc().lines().map(|line| line.trim_start_matches("//!").trim());
        lines.collect::<Vec<_>>().join(" ")
    }

    /// Runs the top-level statements.
    pub fn run(&self) -> Result<(), Diagnostic> {
        self.engine.run_ast(&self.ast).map_err(|error| self.explain(&error))
    }

    pub fn defines(&self, function: &str, arity: usize) -> bool {
        self.ast.iter_functions().any(|defined| defined.name == function && defined.params.len() == arity)
    }

    /// Calls one of the script's functions. The top-level statements run first, for their imports.
    pub fn call(&self, function: &str, arguments: impl FuncArgs) -> Result<Dynamic, Diagnostic> {
        self.engine
            .call_fn_with_options(CallFnOptions::new(), &mut Scope::new(), &self.ast, function, arguments)
            .map_err(|error| self.explain(&error))
    }

    fn explain(&self, error: &EvalAltResult) -> Diagnostic {
        Diagnostic::of_error(error, &self.name, &self.modules)
    }
}
