mod sandbox_rest;
mod server;
