//! The structure of documents and outputs, and its comparison. Pure: no files, no network.

mod compare;
mod kinds;
pub mod markdown;
mod output;
mod template;

pub use compare::{Change, Difference, Fact, Severity, Wording, compare, compare_each};
pub use kinds::Kinds;
pub use output::{Call, FileChange, Output, Status, share_trigger};
pub use template::Templates;
