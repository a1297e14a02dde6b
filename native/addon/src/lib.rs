//! Node-API bindings over the hub and agents' config files, and nothing else.
//!
//! The editor's thread only ever queues work. The hub runs on a thread of its own, and a panic
//! there rejects a promise instead of taking the extension host down.

pub mod agents;
pub mod editor;
pub mod servers;
pub mod window;

use napi::{
    bindgen_prelude::{create_custom_tokio_runtime, spawn},
    threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode},
};
use napi_derive::{module_init, napi};
use patchbay_config::Home;
use patchbay_hub::{log, tls};
use tracing_subscriber::prelude::*;

/// A JavaScript function of one argument, callable from any thread, that lets Node exit.
type Callback<T, R = ()> = ThreadsafeFunction<T, R, T, napi::Status, false, true>;

fn notify<T: napi::bindgen_prelude::ToNapiValue>(callback: &Callback<T>, value: T) {
    callback.call(value, ThreadsafeFunctionCallMode::NonBlocking);
}

fn js<T>(result: Result<T, impl ToString>) -> napi::Result<T> {
    result.map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Runs file work where it holds up neither the editor nor the hub.
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> napi::Result<T> + Send + 'static,
) -> napi::Result<T> {
    js(tokio::task::spawn_blocking(work).await)?
}

#[module_init]
fn use_one_thread() {
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("patchbay")
        .enable_all()
        .build();
    // Without this, napi falls back on a runtime of its own.
    runtime.into_iter().for_each(create_custom_tokio_runtime);
}

#[napi(object)]
pub struct LogRecord {
    #[napi(ts_type = "'error' | 'warn' | 'info' | 'debug'")]
    pub level: String,
    pub message: String,
}

/// Sends the log of every hub in this process to `listener`.
#[napi(catch_unwind, ts_args_type = "listener: (record: LogRecord) => void")]
pub fn follow_log(listener: Callback<LogRecord>) {
    if tracing_subscriber::registry().with(log::layer()).try_init().is_ok() {
        log::record_panics();
    }
    spawn(log::follow(move |patchbay_protocol::control::LogRecord { level, message }| {
        notify(&listener, LogRecord { level, message })
    }));
}

#[napi(object)]
pub struct Certificate {
    pub file: String,
    /// Makes this system trust it. For PowerShell on Windows, and else `sh`.
    pub install_command: String,
}

/// The HTTPS endpoint's certificate, which is made if there is none.
#[napi]
pub async fn certificate() -> napi::Result<Certificate> {
    let found = blocking(|| js(Home::from_env().and_then(|home| tls::Certificate::load(&home)))).await?;
    Ok(Certificate { file: found.file.to_string_lossy().into(), install_command: found.install_command() })
}

/// The text that stands for a server's resource in a prompt.
#[napi(catch_unwind)]
pub fn mention_of(server: String, uri: String) -> String {
    patchbay_config::mention::mention_of(&server, &uri)
}
