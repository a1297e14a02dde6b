//! The process's log as a live feed, for the editor's log channel and for `--verbose`.

use std::{
    collections::VecDeque,
    fmt::{self, Write},
    sync::LazyLock,
};

use parking_lot::Mutex;
use patchbay_protocol::control::LogRecord;
use tokio::sync::broadcast;
use tracing::{Event, Level, Subscriber, field::Field};
use tracing_subscriber::{Layer, filter::Targets, layer::Context, registry::LookupSpan};

/// How many lines a reader that arrives late still gets.
const HISTORY: usize = 64;

struct Feed {
    history: VecDeque<LogRecord>,
    live: broadcast::Sender<LogRecord>,
}

/// Global because `tracing`'s subscriber is.
static FEED: LazyLock<Mutex<Feed>> =
    LazyLock::new(|| Mutex::new(Feed { history: VecDeque::new(), live: broadcast::Sender::new(1024) }));

/// Patchbay's own events down to `level`, and its libraries' warnings.
pub fn filter(level: Level) -> Targets {
    Targets::new().with_target("patchbay", level).with_default(Level::WARN)
}

/// The `tracing` layer that fills the feed.
pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>() -> impl Layer<S> {
    FeedLayer.with_filter(filter(Level::DEBUG))
}

/// Sends panics to the log, since neither a detached hub nor an editor has a stderr that is read.
pub fn record_panics() {
    std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
}

/// Passes on the recent lines and then each new one, until dropped. A slow reader skips lines.
pub async fn follow(mut each: impl FnMut(LogRecord)) {
    let (history, mut live) = {
        let feed = FEED.lock();
        (feed.history.clone(), feed.live.subscribe())
    };
    history.into_iter().for_each(&mut each);
    loop {
        if let Ok(record) = live.recv().await {
            each(record);
        }
    }
}

struct FeedLayer;

impl<S: Subscriber> Layer<S> for FeedLayer {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let record = LogRecord { level: event.metadata().level().as_str().to_ascii_lowercase(), message };
        let mut feed = FEED.lock();
        if feed.history.len() == HISTORY {
            feed.history.pop_front();
        }
        feed.history.push_back(record.clone());
        let _ = feed.live.send(record);
    }
}
