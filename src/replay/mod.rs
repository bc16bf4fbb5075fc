//! Prompt replay: which agents an edit affects, and how their output changes.

pub mod affected;
pub mod fixture;
pub mod policy;
#[cfg(test)]
mod policy_properties;
pub mod sample;
