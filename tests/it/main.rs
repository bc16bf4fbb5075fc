mod sandbox_actions;
mod sandbox_clock;
mod sandbox_git;
mod sandbox_pipeline;
mod sandbox_rest;
mod sandbox_staging;
mod sandbox_trouble;
mod server;
