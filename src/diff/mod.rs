//! The structure of documents and outputs, and its comparison. Pure: no files, no network.

pub mod markdown;
