//! `cost::`, what the scenario's finished runs have cost so far.

use rhai::plugin::*;

use super::host;
use super::value::from_json;
use crate::cost::Bill;
use crate::script::Native;

#[export_module]
pub mod api {
    /// Dollars for models and runners, or `()` when nothing is known.
    #[rhai_fn(return_raw, volatile)]
    pub fn usd(context: NativeCallContext) -> Native<Dynamic> {
        spent(&context).map(|bill| from_json(bill.usd().into()))
    }

    /// Tokens of every kind, cached ones included.
    #[rhai_fn(return_raw, volatile)]
    pub fn tokens(context: NativeCallContext) -> Native<i64> {
        spent(&context).map(|bill| i64::try_from(bill.tokens().total()).unwrap_or(i64::MAX))
    }

    /// Actions minutes, each job rounded up.
    #[rhai_fn(return_raw, volatile)]
    pub fn actions_minutes(context: NativeCallContext) -> Native<i64> {
        spent(&context).map(|bill| bill.actions_minutes.unwrap_or(0).cast_signed())
    }

    /// Whether every part of the cost is known. If not, the other figures are lower bounds.
    #[rhai_fn(return_raw, volatile)]
    pub fn complete(context: NativeCallContext) -> Native<bool> {
        spent(&context).map(|bill| bill.is_complete())
    }
}

fn spent(context: &NativeCallContext) -> Native<Bill> {
    host(context, |session| session.observe_runs().map(|()| session.runs.borrow().spent()))
}
