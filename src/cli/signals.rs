//! Turns SIGINT, SIGTERM and SIGHUP into a cancellation.

use std::io;
use std::sync::{Arc, OnceLock};

use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::exit::Exit;

#[derive(Clone, Default)]
pub struct Signals {
    pub stop: CancellationToken,
    received: Arc<OnceLock<u8>>,
}

impl Signals {
    /// From now on a signal no longer kills the process: the caller must honour `stop`.
    pub fn listen(runtime: &Handle) -> io::Result<Self> {
        let _inside = runtime.enter();
        let signals = Self::default();
        for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
            let (mut stream, signals) = (signal(kind)?, signals.clone());
            runtime.spawn(async move {
                stream.recv().await;
                signals.received.get_or_init(|| u8::try_from(kind.as_raw_value()).unwrap_or_default());
                signals.stop.cancel();
            });
        }
        Ok(signals)
    }

    pub fn exit(&self) -> Option<Exit> {
        self.received.get().copied().map(Exit::Signal)
    }
}
