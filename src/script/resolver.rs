//! Finds, compiles and caches a script's imports, inside the project only.

use std::cell::{Ref, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rhai::{AST, ASTNode, Engine, EvalAltResult, Expr, Module, ModuleResolver, Position, Scope, Stmt};

use super::{Diagnostic, Location, Native};
use crate::project::files;

const MAX_IMPORT_DEPTH: usize = 32;

/// A script's text, named by its path in the project.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// Reads `path` from the project at `root`, or its embedded copy.
    pub fn read(root: &Path, path: &str) -> Result<Self, Diagnostic> {
        match files::read(root, path) {
            Ok(text) => Ok(Self { name: path.to_owned(), text }),
            Err(error) => Err(Diagnostic::new(format!("cannot read {path}: {error}"))),
        }
    }
}

/// The files of one script. `import "x"` means `stdlib/x.rhai`; `import "./x"` is relative to the importer.
#[derive(Clone)]
pub struct Modules(Rc<State>);

struct State {
    root: PathBuf,
    texts: RefCell<HashMap<String, String>>,
    compiled: RefCell<BTreeMap<String, AST>>,
    evaluated: RefCell<HashMap<String, Rc<Module>>>,
    compiling: RefCell<Vec<String>>,
}

impl Modules {
    pub fn new(root: &Path) -> Self {
        Self(Rc::new(State {
            root: root.to_owned(),
            texts: RefCell::default(),
            compiled: RefCell::default(),
            evaluated: RefCell::default(),
            compiling: RefCell::default(),
        }))
    }

    /// Compiles `source` and, so that nothing is left to fail later, everything it imports.
    pub(super) fn compile(&self, engine: &Engine, source: &Source) -> Result<AST, Diagnostic> {
        self.0.texts.borrow_mut().insert(source.name.clone(), source.text.clone());
        let code =
            if source.text.starts_with("#!") { source.text.replacen("#!", "//", 1) } else { source.text.clone() };
        let mut ast = engine
            .compile(code)
            .map_err(|error| Diagnostic::new(error.0.to_string()).within(self.locate(&source.name, error.1)))?;
        ast.set_source(source.name.as_str());

        self.0.compiling.borrow_mut().push(source.name.clone());
        for Import { path, position, .. } in imports(&ast) {
            self.compile_import(engine, &source.name, path.as_deref())
                .map_err(|diagnostic| diagnostic.within(self.locate(&source.name, position)))?;
        }
        self.0.compiling.borrow_mut().pop();
        self.0.compiled.borrow_mut().insert(source.name.clone(), ast.clone());
        Ok(ast)
    }

    fn compile_import(&self, engine: &Engine, importer: &str, path: Option<&str>) -> Result<(), Diagnostic> {
        let path = path.ok_or_else(|| Diagnostic::new("an import's path must be a plain string"))?;
        let name = name_of(importer, path)
            .ok_or_else(|| Diagnostic::new(format!("cannot import \"{path}\": it is outside the project")))?;
        let chain = self.0.compiling.borrow().clone();
        if let Some(start) = chain.iter().position(|open| *open == name) {
            return Err(Diagnostic::new(format!("import cycle: {} -> {name}", chain[start..].join(" -> "))));
        }
        if chain.len() > MAX_IMPORT_DEPTH {
            return Err(Diagnostic::new(format!("imports nest deeper than the limit of {MAX_IMPORT_DEPTH}")));
        }
        if !self.0.compiled.borrow().contains_key(&name) {
            self.compile(engine, &Source::read(&self.0.root, &name)?)?;
        }
        Ok(())
    }

    /// Every compiled file, by name.
    pub(super) fn files(&self) -> Ref<'_, BTreeMap<String, AST>> {
        self.0.compiled.borrow()
    }

    /// Where `text` first occurs in `file` outside a comment. Rhai keeps no position for a definition.
    pub(super) fn find(&self, file: &str, text: &str) -> Option<Location> {
        let texts = self.0.texts.borrow();
        texts.get(file)?.lines().enumerate().find_map(|(index, line)| {
            let column = line[..line.split("//").next()?.find(text)?].chars().count() + 1;
            Some(Location { file: file.to_owned(), line: index + 1, column, text: line.to_owned() })
        })
    }

    pub(super) fn locate(&self, file: &str, position: Position) -> Option<Location> {
        let line = position.line()?;
        let texts = self.0.texts.borrow();
        Some(Location {
            file: file.to_owned(),
            line,
            column: position.position().unwrap_or(1),
            text: texts.get(file)?.lines().nth(line - 1).unwrap_or_default().to_owned(),
        })
    }

    /// The file that holds a called function. Rhai credits a closure to whichever file calls it.
    pub(super) fn file_of(&self, function: &str, credited: Option<&str>, caller: &str) -> String {
        let compiled = self.0.compiled.borrow();
        let defines = |ast: &AST| ast.iter_functions().any(|defined| defined.name == function);
        let likeliest = credited.into_iter().chain([caller]).chain(compiled.keys().map(String::as_str));
        likeliest.into_iter().find(|file| compiled.get(*file).is_some_and(defines)).unwrap_or(caller).to_owned()
    }
}

impl ModuleResolver for Modules {
    fn resolve(&self, engine: &Engine, importer: Option<&str>, path: &str, at: Position) -> Native<Rc<Module>> {
        let missing = || EvalAltResult::ErrorModuleNotFound(path.to_owned(), at);
        let name = name_of(importer.unwrap_or_default(), path).ok_or_else(missing)?;
        if let Some(module) = self.0.evaluated.borrow().get(&name) {
            return Ok(module.clone());
        }
        let ast = self.0.compiled.borrow().get(&name).cloned().ok_or_else(missing)?;
        let module = Module::eval_ast_as_new(Scope::new(), &ast, engine)
            .map_err(|error| EvalAltResult::ErrorInModule(name.clone(), error, at))?;
        Ok(self.0.evaluated.borrow_mut().entry(name).or_insert(module.into()).clone())
    }
}

pub(super) fn name_of(importer: &str, path: &str) -> Option<String> {
    let base =
        if path.starts_with('.') { importer.rsplit_once('/').map_or("", |(folder, _)| folder) } else { "stdlib" };
    files::join(base, path.strip_suffix(".rhai").unwrap_or(path)).map(|name| name + ".rhai")
}

pub(super) struct Import {
    /// `None` unless it is a literal.
    pub path: Option<String>,
    pub alias: String,
    pub position: Position,
}

pub(super) fn imports(ast: &AST) -> Vec<Import> {
    let mut found = Vec::new();
    ast.walk(&mut |nodes| {
        if let Some(ASTNode::Stmt(Stmt::Import(import, _))) = nodes.last() {
            let path = match &import.0 {
                Expr::StringConstant(path, _) => Some(path.to_string()),
                _ => None,
            };
            found.push(Import { path, alias: import.1.name.to_string(), position: import.0.start_position() });
        }
        true
    });
    found
}
