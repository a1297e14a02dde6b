use std::{fs, path::Path};

use patchbay_protocol::{mcp::CallError, wire::Object};
use patchbay_tool::ErrorCode;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::session::Outgoing;

fn start(folder: &TempDir, timing: Timing) -> Server {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/servers/unruly.mjs");
    let spec = ServerSpec {
        name: "test".into(),
        program: "node".into(),
        args: vec![script.into()],
        cwd: folder.path().into(),
    };
    Server::start(spec, Timing { backoff: Duration::from_millis(1), ..timing }, Arc::new(|_| {}))
}

async fn call(server: &Server, tool: &str, repeatable: bool) -> Result<Value, Failure> {
    match server
        .request(&Outgoing::new(method::CALL_TOOL, Object::default().with("name", tool)), repeatable, &())
        .await
    {
        Ok(result) => Ok(Object::parse(&result).unwrap().get("structuredContent").unwrap()),
        Err(CallError::Failure(failure)) => Err(failure),
        Err(CallError::Protocol(error)) => panic!("{error}"),
    }
}

#[tokio::test]
async fn a_crash_repeats_a_read_and_replays_retained_state() {
    let folder = TempDir::new().unwrap();
    let server = start(&folder, Timing::default());
    server.session().await.unwrap();
    for (key, keep) in [("kept", true), ("dropped", true), ("dropped", false)] {
        server.notify_retained(key.into(), Notification::new(key, &json!({})), keep);
    }

    assert_eq!(call(&server, "read_and_crash", true).await.unwrap(), "survived");
    assert_eq!(server.status().restarts, 1);
    assert_eq!(
        call(&server, "notifications", true).await.unwrap(),
        json!([{"method": method::INITIALIZED, "params": {}}, {"method": "kept", "params": {}}])
    );
    server.stop().await;
}

#[tokio::test]
async fn a_crash_never_repeats_a_write() {
    let folder = TempDir::new().unwrap();
    let server = start(&folder, Timing::default());
    let failure = call(&server, "write_and_crash", false).await.unwrap_err();
    assert!(failure.message.contains("outcome is unknown"), "{failure}");
    assert_eq!(call(&server, "write_and_crash", false).await.unwrap(), "survived");
    server.stop().await;
}

#[tokio::test]
async fn a_server_that_keeps_failing_is_given_up_on_and_later_tried_again() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("broken"), "").unwrap();
    let mut server =
        start(&folder, Timing { crash_limit: 3, retry_after: Duration::MAX, ..Timing::default() });

    let failure = call(&server, "echo", true).await.unwrap_err();
    assert_eq!(failure.code, ErrorCode::ServerUnavailable);
    assert!(failure.message.contains("cannot find libfoo"), "{failure}");
    assert_eq!((server.status().state, server.status().restarts), (ServerState::Failed, 2));

    fs::remove_file(folder.path().join("broken")).unwrap();
    server.timing.retry_after = Duration::ZERO;
    call(&server, "echo", true).await.unwrap();
    server.stop().await;
}

#[tokio::test]
async fn a_server_that_stops_answering_is_replaced() {
    let folder = TempDir::new().unwrap();
    let ping_interval = Duration::from_millis(10);
    let ping_timeout = Duration::from_secs(1);
    let server = start(&folder, Timing { ping_interval, ping_timeout, ..Timing::default() });
    call(&server, "freeze", false).await.unwrap_err();
    call(&server, "echo", true).await.unwrap();
    assert!(server.status().last_error.unwrap().contains("stopped answering"));
    server.stop().await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn stopping_ends_the_whole_tree() {
    let folder = TempDir::new().unwrap();
    let server = start(&folder, Timing { stop_grace: Duration::from_millis(50), ..Timing::default() });
    let descendant = call(&server, "descendant", false).await.unwrap();
    // A zombie, which an idle `init` may leave for a while, has no executable.
    let is_alive = || fs::read_link(format!("/proc/{descendant}/exe")).is_ok();
    assert!(is_alive());

    server.stop().await;
    let gone = async {
        while is_alive() {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    timeout(Duration::from_secs(10), gone).await.unwrap();
    assert!(call(&server, "echo", true).await.unwrap_err().message.contains("is stopped"));
}
