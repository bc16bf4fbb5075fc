//! Regular expressions and globs on strings.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;
use rhai::Array;
use rhai::plugin::*;

use super::value::array;
use crate::project::Glob;
use crate::script::{self, Native};

const MAX_CACHED: usize = 256;

#[export_module]
pub mod api {
    /// Whether the regular expression `pattern` matches somewhere in `text`.
    #[rhai_fn(return_raw)]
    pub fn matches(text: &str, pattern: &str) -> Native<bool> {
        Ok(regex(pattern)?.is_match(text))
    }

    /// Every match of the regular expression `pattern`, or of its first group if it has one.
    #[rhai_fn(return_raw)]
    pub fn find_all(text: &str, pattern: &str) -> Native<Array> {
        let regex = regex(pattern)?;
        let found = regex.captures_iter(text).filter_map(|found| found.get(1).or(found.get(0)));
        // One too many is enough for Rhai to refuse the array.
        Ok(array(found.take(script::MAX_ITEMS + 1).map(|found| found.as_str())))
    }

    /// Whether `path` matches `glob`, in which only `**` crosses a `/`.
    #[rhai_fn(return_raw)]
    pub fn matches_glob(path: &str, glob: &str) -> Native<bool> {
        Ok(glob.parse::<Glob>().map_err(|error| error.to_string())?.matches(path))
    }
}

/// Compiles a pattern once: a condition uses the same few at every poll.
pub fn regex(pattern: &str) -> Result<Rc<Regex>, String> {
    thread_local! {
        static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        if let Some(regex) = compiled.get(pattern) {
            return Ok(regex.clone());
        }
        if compiled.len() == MAX_CACHED {
            compiled.clear();
        }
        let regex = Rc::new(Regex::new(pattern).map_err(|error| error.to_string())?);
        compiled.insert(pattern.to_owned(), regex.clone());
        Ok(regex)
    })
}
