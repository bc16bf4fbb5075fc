//! The `text` namespace: regular expressions and joining, which Rhai lacks.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;
use rhai::{Array, Dynamic, Module};

use super::host::native;
use crate::script::Native;

const MAX_CACHED_PATTERNS: usize = 256;

#[derive(Clone, Default)]
struct Patterns(Rc<RefCell<HashMap<String, Rc<Regex>>>>);

impl Patterns {
    fn get(&self, pattern: &str) -> Native<Rc<Regex>> {
        let mut cache = self.0.borrow_mut();
        if let Some(regex) = cache.get(pattern) {
            return Ok(regex.clone());
        }
        if cache.len() >= MAX_CACHED_PATTERNS {
            cache.clear();
        }
        let regex = Rc::new(Regex::new(pattern).map_err(|error| error.to_string())?);
        cache.insert(pattern.to_owned(), regex.clone());
        Ok(regex)
    }
}

pub fn module() -> Module {
    let (mut module, cache) = (Module::new(), Patterns::default());

    let patterns = cache.clone();
    native("matches", &["text: &str", "pattern: &str", "bool"], "Whether the pattern matches anywhere in the text.")
        .set_into_module(&mut module, move |text: &str, pattern: &str| -> Native<bool> {
            Ok(patterns.get(pattern)?.is_match(text))
        });

    let patterns = cache.clone();
    native("find_all", &["text: &str", "pattern: &str", "Array"], "Every match, or its first group if it has one.")
        .set_into_module(&mut module, move |text: &str, pattern: &str| -> Native<Array> {
            let regex = patterns.get(pattern)?;
            let found = regex.captures_iter(text).filter_map(|groups| groups.get(1).or(groups.get(0)));
            Ok(found.map(|found| Dynamic::from(found.as_str().to_owned())).collect())
        });

    let signature = ["text: &str", "pattern: &str", "replacement: &str", "String"];
    native("replace", &signature, "The text with every match replaced. `$1` stands for the first group.")
        .set_into_module(&mut module, move |text: &str, pattern: &str, replacement: &str| -> Native<String> {
            Ok(cache.get(pattern)?.replace_all(text, replacement).into_owned())
        });

    native("join", &["items: Array", "separator: &str", "String"], "The items with the separator between them.")
        .set_into_module(&mut module, |items: Array, separator: &str| {
            items.iter().map(Dynamic::to_string).collect::<Vec<_>>().join(separator)
        });
    module
}
