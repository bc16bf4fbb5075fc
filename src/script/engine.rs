//! The engine's limits, and the built-ins that would get round them.

use rhai::debugger::DebuggerCommand;
use rhai::module_resolvers::DummyModuleResolver;
use rhai::{Dynamic, Engine, ImmutableString, OptimizationLevel};

use super::Native;

/// Rhai sums this over all the strings in an array or map.
const MAX_STRING_BYTES: usize = 16 << 20;
pub const MAX_ITEMS: usize = 200_000;

/// A confined engine with no host functions. Give it a `Watchdog` before it runs anything.
pub fn engine() -> Engine {
    let mut engine = Engine::new();
    engine
        // The optimizer folds away the very errors that strictness is meant to show.
        .set_optimization_level(OptimizationLevel::None)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        .set_max_expr_depths(128, 128)
        .set_max_call_levels(64)
        .set_max_string_size(MAX_STRING_BYTES)
        .set_max_array_size(MAX_ITEMS)
        .set_max_map_size(MAX_ITEMS)
        .set_max_variables(1_000)
        .set_module_resolver(DummyModuleResolver)
        .disable_symbol("eval")
        .on_print(|text| tracing::info!("{text}"))
        .on_debug(|text, _, _| tracing::info!("{text}"));

    // The built-in `sleep` cannot be interrupted, and `exit` would skip the checks after it.
    engine
        .register_fn("sleep", |_: i64| refuse("`sleep` needs a unit, as in `sleep(5.seconds)`"))
        .register_fn("sleep", |_: f64| refuse("`sleep` needs a unit, as in `sleep(5.seconds)`"))
        .register_fn("exit", || refuse("`exit` is not available: a script runs to its end"))
        .register_fn("exit", |_: Dynamic| refuse("`exit` is not available: a script runs to its end"));

    // Rhai measures a value only once it has been built, and these two can multiply a size in one step.
    engine.register_fn("replace", |text: &mut ImmutableString, old: &str, new: &str| replace(text, old, new));
    engine.register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
        replace(text, &old.to_string(), new)
    });
    engine
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Native<()> {
    room_for_text(text.matches(old).count().saturating_mul(new.len()))?;
    *text = text.replace(old, new).into();
    Ok(())
}

/// For a native function that is about to build this much text.
pub fn room_for_text(bytes: usize) -> Native<()> {
    if bytes > MAX_STRING_BYTES { refuse("the text would be larger than the limit of 16 MiB") } else { Ok(()) }
}

fn refuse(reason: &str) -> Native<()> {
    Err(reason.into())
}

/// Makes the engine keep a call stack, for `Location::of_call`. Rhai does so only for a debugger.
#[expect(deprecated, reason = "Rhai marks its volatile API as deprecated; the version is pinned")]
pub fn track_calls(engine: &mut Engine) {
    engine.register_debugger(|_, debugger| debugger, |_, _, _, _, _| Ok(DebuggerCommand::Continue));
}
