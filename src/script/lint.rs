//! Finds the mistakes that Rhai would report only on reaching them, or never.

use std::collections::{BTreeMap, BTreeSet};

use rhai::{AST, ASTNode, Expr, FnAccess, FnCallExpr, FnNamespace, Position, Stmt};

use super::resolver::{Import, imports, name_of};
use super::{Diagnostic, Location, Script};
use crate::text;

/// Calls that the interpreter handles itself.
const KEYWORDS: [&str; 10] =
    ["print", "debug", "type_of", "Fn", "call", "curry", "is_shared", "is_def_var", "is_def_fn", "eval"];

/// The overloads of each function, by name.
type Functions = BTreeMap<String, BTreeSet<Overload>>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Overload {
    parameters: usize,
    is_native: bool,
}

struct Call {
    namespace: String,
    name: String,
    arguments: usize,
    is_method: bool,
    position: Position,
    /// The first argument, if it is a plain string.
    literal: Option<String>,
}

impl Script {
    /// Every problem in the script and its imports, also in branches that never run.
    pub fn lint(&self) -> Vec<Diagnostic> {
        let (native, own) = (self.native_functions(true), self.native_functions(false));
        let files = self.modules.files();
        let mut problems = Vec::new();
        for (file, ast) in files.iter() {
            let mut scopes = native.clone();
            add_defined(scopes.entry(String::new()).or_default(), ast, true);
            for import in imports(ast) {
                if let Some(module) = import.path.and_then(|path| files.get(&name_of(file, &path)?)) {
                    add_defined(scopes.entry(import.alias).or_default(), module, false);
                }
            }
            for call in calls(ast) {
                let message = scopes.get(&call.namespace).and_then(|known| call.problem(known));
                problems.extend(
                    message.map(|message| Diagnostic::new(message).within(self.modules.locate(file, call.position))),
                );
            }
            for defined in ast.iter_functions() {
                let same = Overload { parameters: defined.params.len(), is_native: true };
                let is_native = |scope: &Functions| scope.get(defined.name).is_some_and(|known| known.contains(&same));
                if *file == self.name && own.get("").is_some_and(is_native) {
                    let message = format!(
                        "`{}` would replace the built-in of that name, also inside imported modules; rename it",
                        defined.name
                    );
                    problems.push(
                        Diagnostic::new(message).within(self.modules.find(file, &format!("fn {}", defined.name))),
                    );
                }
            }
        }
        problems.extend(self.name_clashes());
        problems.extend(self.alias_clashes(&native));
        problems.extend(self.uses_of_global());
        problems
    }

    /// While a module is on the stack its aliases win, also inside a closure that another file wrote.
    fn alias_clashes(&self, native: &BTreeMap<String, Functions>) -> Vec<Diagnostic> {
        let files = self.modules.files();
        // The script goes last, so that the blame falls on the file which its author can change.
        let (own, modules): (Vec<_>, Vec<_>) = files.iter().partition(|(file, _)| **file == self.name);
        let (mut meanings, mut problems) = (BTreeMap::new(), Vec::new());
        for (file, ast) in modules.into_iter().chain(own) {
            for Import { path, alias, position } in imports(ast).into_iter().filter(|import| !import.alias.is_empty()) {
                let Some(module) = path.and_then(|path| name_of(file, &path)) else { continue };
                let (meant, by) = meanings.entry(alias.clone()).or_insert((module.clone(), file));
                let clash = match native.contains_key(&alias) {
                    true => format!("`{alias}` would hide the built-in `{alias}::`"),
                    false if *meant == module => continue,
                    false => format!("`{alias}` already means {meant} in {by}, and Rhai can confuse the two"),
                };
                let message = format!("{clash}; import this one under another name");
                problems.push(Diagnostic::new(message).within(self.modules.locate(file, position)));
            }
        }
        problems
    }

    fn uses_of_global(&self) -> Vec<Diagnostic> {
        let mut problems = Vec::new();
        for (file, ast) in self.modules.files().iter() {
            ast.walk(&mut |nodes| {
                if let Some(ASTNode::Expr(Expr::Variable(variable, ..))) = nodes.last()
                    && let (_, name, namespace, _) = &**variable
                    && namespace.to_string() == "global"
                {
                    let message = format!(
                        "`global::{name}` can mean another file's `{name}` when a module is on the stack; \
                         pass it as an argument, or return it from a function"
                    );
                    problems.push(Diagnostic::new(message).within(self.modules.locate(file, namespace.position())));
                }
                true
            });
        }
        problems
    }

    /// Rhai caches a call's target by name and arity alone, so either file could get the other's function.
    fn name_clashes(&self) -> Vec<Diagnostic> {
        let files = self.modules.files();
        let mut users: BTreeMap<(&str, usize), Vec<&String>> = BTreeMap::new();
        for (file, ast) in files.iter() {
            let calls = calls(ast);
            for defined in ast.iter_functions() {
                let arity = defined.params.len();
                let is_called =
                    |call: &Call| call.namespace.is_empty() && call.name == defined.name && call.arguments == arity;
                // A script's own functions are also visible inside its modules, called or not.
                if *file == self.name || calls.iter().any(is_called) {
                    users.entry((defined.name, arity)).or_default().push(file);
                }
            }
        }
        let clashes = users.into_iter().filter(|((name, _), files)| files.len() > 1 && !name.contains('$'));
        let problem = |((name, _), mut files): ((&str, usize), Vec<&String>)| {
            files.sort_by_key(|file| **file != self.name);
            let message =
                format!("{} uses a `{name}` of its own, and Rhai can confuse the two; rename this one", files[1]);
            Diagnostic::new(message).within(self.modules.find(files[0], &format!("fn {name}")))
        };
        clashes.map(problem).collect()
    }

    /// Where the script itself first calls `namespace::name`.
    pub fn first_call(&self, namespace: &str, name: &str) -> Option<Location> {
        let call = calls(&self.ast).into_iter().find(|call| call.namespace == namespace && call.name == name)?;
        self.modules.locate(&self.name, call.position)
    }

    /// Each call of `namespace::name` in the script itself that starts with a plain string, with that string.
    pub fn literal_calls(&self, namespace: &str, name: &str) -> Vec<(String, Location)> {
        let named = calls(&self.ast).into_iter().filter(|call| call.namespace == namespace && call.name == name);
        named.filter_map(|call| call.literal.zip(self.modules.locate(&self.name, call.position))).collect()
    }

    /// Whether the script or anything that it imports calls `namespace::name`.
    pub fn ever_calls(&self, namespace: &str, name: &str) -> bool {
        self.modules.files().values().flat_map(calls).any(|call| call.namespace == namespace && call.name == name)
    }

    /// By namespace; the global one is named "".
    fn native_functions(&self, with_standard: bool) -> BTreeMap<String, Functions> {
        let functions = self.engine.collect_fn_metadata(
            None,
            |info| {
                let namespace = if info.metadata.namespace == FnNamespace::Global { "" } else { &info.namespace };
                Some((namespace.to_owned(), info.metadata.name.to_string(), info.metadata.num_params))
            },
            with_standard,
        );
        let mut scopes: BTreeMap<String, Functions> = BTreeMap::new();
        for (namespace, name, parameters) in functions {
            let overload = Overload { parameters, is_native: true };
            scopes.entry(namespace).or_default().entry(name).or_default().insert(overload);
        }
        scopes
    }
}

fn add_defined(scope: &mut Functions, ast: &AST, with_private: bool) {
    for defined in ast.iter_functions().filter(|defined| with_private || defined.access == FnAccess::Public) {
        let overload = Overload { parameters: defined.params.len(), is_native: false };
        scope.entry(defined.name.to_owned()).or_default().insert(overload);
    }
}

fn calls(ast: &AST) -> Vec<Call> {
    let mut calls = Vec::new();
    let mut note = |call: &FnCallExpr, is_method: bool, position: Position| {
        if call.op_token.is_none()
            && call.name.starts_with(char::is_alphabetic)
            && !KEYWORDS.contains(&call.name.as_str())
        {
            let (namespace, name) = (call.namespace.to_string(), call.name.to_string());
            let literal = match call.args.first() {
                Some(Expr::StringConstant(text, _)) => Some(text.to_string()),
                _ => None,
            };
            calls.push(Call { namespace, name, arguments: call.args.len(), is_method, position, literal });
        }
    };
    ast.walk(&mut |nodes| {
        match nodes.last() {
            Some(ASTNode::Stmt(Stmt::FnCall(call, at)) | ASTNode::Expr(Expr::FnCall(call, at))) => {
                note(call, false, *at)
            }
            Some(ASTNode::Expr(Expr::MethodCall(call, at))) => note(call, true, *at),
            _ => {}
        }
        true
    });
    calls.sort_by_key(|call| call.position);
    calls.dedup_by(|a, b| a.position == b.position && a.name == b.name);
    calls
}

impl Call {
    fn problem(&self, known: &Functions) -> Option<String> {
        let prefix = if self.namespace.is_empty() { String::new() } else { format!("{}::", self.namespace) };
        let Some(overloads) = known.get(&self.name) else {
            let callable = known.keys().map(String::as_str).filter(|name| !name.contains('$'));
            let advice = match text::nearest(&self.name, callable) {
                _ if known.contains_key(&format!("get${}", self.name)) => {
                    "; it is a property, so leave out the `()`".to_owned()
                }
                Some(nearest) => format!("; did you mean `{prefix}{nearest}`?"),
                None => String::new(),
            };
            return Some(format!("unknown function `{prefix}{}`{advice}", self.name));
        };
        // A method's receiver is a native function's first argument, but a script function's `this`.
        let arguments = |known: &Overload| known.parameters.checked_sub(usize::from(self.is_method && known.is_native));
        let counts: BTreeSet<usize> = overloads.iter().filter_map(arguments).collect();
        if counts.contains(&self.arguments) {
            return None;
        }
        if counts.is_empty() {
            return Some(format!("`{0}` is not a method; call it as `{0}()`", self.name));
        }
        let counts = counts.iter().map(usize::to_string).collect::<Vec<_>>().join(" or ");
        Some(format!(
            "`{prefix}{}` takes {counts} argument(s), not {}; call it with {counts}",
            self.name, self.arguments
        ))
    }
}
