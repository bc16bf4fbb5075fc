//! Generates the script API's reference and its editor definitions from the doc comments, and fails when
//! the committed ones are stale. `UPDATE_DOCS=1 cargo test reference` rewrites them.

use std::fs;
use std::path::Path;

use rhai::{Engine, FnAccess, FnNamespace};

use super::api::{self, Api, Users};

const HEAD: &str = "\
# Script API

Generated from the doc comments in `src/bindings/` and `stdlib/`; `UPDATE_DOCS=1 cargo test reference` rewrites it.
`definitions/` holds the same for editors.

A function whose first argument is a value can also be called as its method: `issue.comment(body)`. A missing value
is `()`. [Writing scenarios](scenarios.md) and [Diffs and policies](policies.md) show these in use.
";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Function {
    name: String,
    /// Each one's name, and its type if it has one.
    parameters: Vec<(String, Option<String>)>,
    returns: Option<String>,
    is_global: bool,
    doc: Vec<String>,
}

struct Section {
    title: String,
    namespace: Option<String>,
    intro: String,
    functions: Vec<Function>,
}

fn doc_lines<'a>(comments: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    comments
        .into_iter()
        .flat_map(str::lines)
        .map(|line| line.trim_start_matches(['/', '!']).trim().to_owned())
        .collect()
}

/// A Rust type as a script knows it.
fn script_type(rust: &str) -> Option<String> {
    let rust = rust.replace(' ', "");
    let inner = rust.trim_start_matches("Native<").trim_start_matches("Rc<").trim_end_matches('>');
    let name = match inner {
        "" | "()" => return None,
        "&str" | "String" => "string",
        "i64" => "int",
        "f64" => "float",
        "Dynamic" => "?",
        "Array" => "array",
        "Map" => "map",
        other => other,
    };
    Some(name.to_owned())
}

fn native(api: Api) -> Section {
    let mut engine = Engine::new_raw();
    engine.register_global_module(api.module.into());
    let mut functions = engine.collect_fn_metadata(
        None,
        |info| {
            let parameters = info.metadata.params_info.iter().filter_map(|parameter| parameter.split_once(':'));
            Some(Function {
                name: info.metadata.name.to_string(),
                parameters: parameters.map(|(name, kind)| (name.to_owned(), script_type(kind))).collect(),
                returns: script_type(&info.metadata.return_type),
                is_global: info.metadata.namespace == FnNamespace::Global,
                doc: doc_lines(info.metadata.comments.iter().map(|comment| comment.as_str())),
            })
        },
        false,
    );
    // What has no comment is an operator, or another spelling of one that has.
    functions.retain(|function| !function.doc.is_empty());
    let users = match api.users {
        Users::Scenarios => "scenarios",
        Users::Policies => "policies",
        Users::Both => "scenarios and policies",
    };
    Section {
        title: api.title.to_owned(),
        namespace: api.namespace.map(str::to_owned),
        intro: format!("For {users}. {}", api.notes),
        functions,
    }
}

fn stdlib(root: &Path, name: &str) -> Section {
    let text = fs::read_to_string(root.join(format!("stdlib/{name}.rhai"))).unwrap();
    let ast = crate::script::engine().set_strict_variables(false).compile(text).unwrap();
    let public =
        ast.iter_functions().filter(|function| function.access == FnAccess::Public && !function.name.contains('$'));
    let functions = public.map(|function| {
        assert!(!function.comments.is_empty(), "{name}::{} has no doc comment", function.name);
        Function {
            name: function.name.to_owned(),
            parameters: function.params.iter().map(|name| ((*name).to_owned(), None)).collect(),
            returns: None,
            is_global: false,
            doc: doc_lines(function.comments),
        }
    });
    let intro = format!("`import \"{name}\" as {name};`\n\n{}", doc_lines([ast.doc()]).join("\n"));
    Section {
        title: format!("stdlib: {name}"),
        namespace: Some(name.to_owned()),
        intro,
        functions: functions.collect(),
    }
}

impl Function {
    fn parameter_list(&self, untyped: &str) -> String {
        let typed = |(name, kind): &(String, Option<String>)| {
            kind.as_ref().map_or(format!("{name}{untyped}"), |kind| format!("{name}: {kind}"))
        };
        self.parameters.iter().map(typed).collect::<Vec<_>>().join(", ")
    }

    fn result(&self) -> String {
        self.returns.as_ref().map(|kind| format!(" -> {kind}")).unwrap_or_default()
    }

    fn row(&self, namespace: Option<&str>) -> String {
        let call = match (self.name.strip_prefix("get$"), namespace.filter(|_| !self.is_global)) {
            (Some(property), _) => format!("{}.{property}", self.parameters[0].0),
            (None, Some(namespace)) => format!("{namespace}::{}({})", self.name, self.parameter_list("")),
            (None, None) => format!("{}({})", self.name, self.parameter_list("")),
        };
        let signature = format!("{call}{}", self.result()).replace(": ?", "").replace(" -> ?", "");
        format!("| `{signature}` | {} |\n", self.doc.join(" ").replace('|', "\\|"))
    }

    fn definition(&self) -> String {
        let doc: String = self.doc.iter().map(|line| format!("/// {line}\n")).collect();
        format!("\n{doc}fn {}({}){};\n", self.name.replace('$', " "), self.parameter_list(": ?"), self.result())
    }
}

#[test]
fn the_reference_and_the_definitions_are_current() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut files = std::collections::BTreeMap::from([("docs/api.md".to_owned(), HEAD.to_owned())]);
    // The files in stdlib's subfolders are its private parts, and a script that defines nothing is no module.
    let top = crate::project::files::tree(root, "stdlib").unwrap().into_keys().filter(|path| !path.contains('/'));
    let modules =
        top.map(|path| stdlib(root, path.trim_end_matches(".rhai"))).filter(|module| !module.functions.is_empty());
    for mut section in api::all().into_iter().map(native).chain(modules) {
        section.functions.sort_by_key(|function| {
            (function.name.replace("get$", ""), function.parameters.len(), function.doc.clone())
        });
        let rows: String =
            section.functions.iter().map(|function| function.row(section.namespace.as_deref())).collect();
        let page = format!(
            "\n## {}\n\n{}\n\n| Function | What it does |\n|---|---|\n{rows}",
            section.title,
            section.intro.trim()
        );
        files.get_mut("docs/api.md").unwrap().push_str(&page);
        for function in &section.functions {
            let module = section.namespace.as_deref().filter(|_| !function.is_global).unwrap_or("static");
            let file =
                files.entry(format!("definitions/{module}.d.rhai")).or_insert_with(|| format!("module {module};\n"));
            file.push_str(&function.definition());
        }
    }
    for (path, text) in files {
        if std::env::var_os("UPDATE_DOCS").is_some() {
            fs::create_dir_all(root.join(&path).parent().unwrap()).unwrap();
            fs::write(root.join(&path), &text).unwrap();
        }
        let is_current = fs::read_to_string(root.join(&path)).is_ok_and(|committed| committed == text);
        assert!(is_current, "{path} is stale; run `UPDATE_DOCS=1 cargo test reference`");
    }
}
