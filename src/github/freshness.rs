//! Reads that allow for GitHub's replicas, any of which can be some seconds behind.

use std::rc::Rc;

use http::Method;

use super::client::{Client, Request};
use super::error::Result;
use super::transport::Reply;

/// A doubtful answer is believed once it has come this often in a row. Asking again is free while it holds.
const AGREEING_READS: u32 = 3;
/// Something that changes with every read is not stale.
const MAX_READS: u32 = 8;
const REMEMBERED_VERSIONS: usize = 8;

/// What is known of one URL.
#[derive(Clone)]
pub(super) struct Known {
    pub reply: Rc<Reply>,
    moment: u64,
    is_confirmed: bool,
    /// The ETags of the answers that came before, newest last.
    superseded: Vec<Option<String>>,
}

impl Client {
    /// Confirms every read that `work` makes. It is for what is judged or acted on, where no next poll would
    /// put a stale answer right.
    pub fn carefully<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.is_careful.replace(true);
        let outcome = work();
        self.is_careful.set(before);
        outcome
    }

    pub(super) fn read(&self, path: &str, expected: &[u16]) -> Result<Rc<Reply>> {
        let must_confirm = self.is_careful.get() && can_mislead(path);
        let known = self.cache.borrow().get(path).cloned();
        let current = known.as_ref().filter(|known| {
            known.moment == self.moment.get() && (known.reply.is_success() || expected.contains(&known.reply.status))
        });
        if let Some(current) = current.filter(|current| current.is_confirmed || !must_confirm) {
            return Ok(current.reply.clone());
        }

        let (mut agreeing, mut is_doubtful) = (u32::from(current.is_some()), must_confirm);
        let mut last = known.as_ref().map(|known| etag(&known.reply));
        let mut superseded = known.map(|known| known.superseded).unwrap_or_default();
        let mut reads = 0;
        loop {
            let reply = self.repeatable(&Request { method: Method::GET, path, body: None, expected })?;
            let version = etag(&reply);
            if last.as_ref() != Some(&version) {
                // Things do change back, but far less often than a replica lags.
                is_doubtful |= superseded.contains(&version);
                superseded.extend(last.replace(version));
                superseded.drain(..superseded.len().saturating_sub(REMEMBERED_VERSIONS));
                agreeing = 0;
            }
            (agreeing, reads) = (agreeing + 1, reads + 1);
            let is_confirmed = agreeing >= AGREEING_READS || reads == MAX_READS;
            let (moment, superseded) = (self.moment.get(), superseded.clone());
            let known = Known { reply: reply.clone(), moment, is_confirmed, superseded };
            self.cache.borrow_mut().insert(path.to_owned(), known);
            if is_confirmed || !is_doubtful {
                return Ok(reply);
            }
        }
    }
}

fn etag(reply: &Reply) -> Option<String> {
    reply.header("etag").map(str::to_owned)
}

/// What a hash names never changes, and runs are followed by a log that only moves forward.
fn can_mislead(path: &str) -> bool {
    let is_hash = |part: &str| part.len() == 40 && part.bytes().all(|byte| byte.is_ascii_hexdigit());
    !path.contains("/actions/runs") && !path.split(['/', '=', '?']).any(is_hash)
}
