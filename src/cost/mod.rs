//! What runs cost: tokens, Actions minutes and dollars.

mod bill;
mod meter;
mod prices;

pub use bill::{Bill, PriceSource};
pub use meter::{price_folder, price_run};
pub use prices::Prices;

/// `$1.23`, with more digits where two would show a real cost as nothing.
pub fn dollars(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${:.2}", usd.abs()) }
}

/// `$1.20`, `at least $1.20` or `unknown`.
pub fn amount(usd: Option<f64>, complete: bool) -> String {
    match usd {
        Some(usd) if complete => dollars(usd),
        Some(usd) => format!("at least {}", dollars(usd)),
        None => "unknown".to_owned(),
    }
}
