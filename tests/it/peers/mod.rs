//! The client and the sandbox, checked against the work of others. See `docs/peers.md`.
//!
//! `.ci/peers` installs them. Then run `cargo test peers:: -- --ignored`.

mod emulate;
mod gh;
mod openapi;
