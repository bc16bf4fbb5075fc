//! Prompt replay: which agents an edit affects, and how their output changes.

pub mod affected;
pub mod cache;
pub mod candidate;
mod edits;
pub mod evidence;
pub mod fixture;
pub mod plan;
pub mod policy;
#[cfg(test)]
mod policy_properties;
mod purse;
pub mod record;
pub mod result;
pub mod review;
pub mod run;
pub mod sample;
