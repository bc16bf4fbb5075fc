//! The SDD operator.
