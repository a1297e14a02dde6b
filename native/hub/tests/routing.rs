//! A real hub, with a real child behind it and raw lines on its socket.
#![cfg(unix)]

use std::{path::Path, sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use patchbay_client::windows::{DebugSession, Editor};
use patchbay_config::{Home, Workspace};
use patchbay_hub::{Hub, HubOptions, StopReason};
use patchbay_protocol::Error;
use patchbay_upstream::supervisor::ServerSpec;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    net::UnixStream,
    sync::watch,
};

fn options(folder: &Path) -> HubOptions {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test/servers/unruly.mjs");
    HubOptions {
        workspace: Workspace::at(folder, Home::at(folder.join("home"))).unwrap(),
        engine: ServerSpec {
            name: "test".into(),
            program: "node".into(),
            args: vec![script.into()],
            cwd: folder.into(),
        },
        editor: None,
        idle_timeout: None,
        http_port: None,
        restricted: false,
    }
}

fn start() -> (TempDir, Hub) {
    let folder = TempDir::new().unwrap();
    let hub = Hub::start(options(folder.path()), |_| Vec::new()).unwrap();
    (folder, hub)
}

struct Client(BufReader<UnixStream>);

impl Client {
    async fn of(hub: &Hub) -> Self {
        Self(BufReader::new(UnixStream::connect(hub.status().owner.socket).await.unwrap()))
    }

    async fn send(&mut self, message: impl ToString) {
        self.0.write_all((message.to_string() + "\n").as_bytes()).await.unwrap();
    }

    async fn line(&mut self) -> String {
        let mut line = String::new();
        tokio::time::timeout(Duration::from_secs(60), self.0.read_line(&mut line)).await.unwrap().unwrap();
        line
    }

    async fn receive(&mut self) -> Value {
        serde_json::from_str(&self.line().await).unwrap()
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.send(call(tool, arguments)).await;
        self.receive().await["result"]["structuredContent"].take()
    }
}

fn call(tool: &str, arguments: Value) -> Value {
    json!({"id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})
}

#[tokio::test]
async fn what_passes_through_is_not_retyped() {
    let (_folder, hub) = start();
    let mut client = Client::of(&hub).await;
    client.send(call("exotic", json!({}))).await;
    assert!(
        client
            .line()
            .await
            .contains(r#"{"z":123456789012345678901234567890,"content":[{"type":"hologram"}]}"#)
    );

    let arguments = r#""arguments":{"z":1.50,"a":123456789012345678901234567890},"new":[1]"#;
    client.send(format!(r#"{{"id":1,"method":"tools/call","params":{{"name":"echo",{arguments}}}}}"#)).await;
    assert!(client.receive().await["result"]["structuredContent"].as_str().unwrap().contains(arguments));

    client.send(json!({"id": 1, "method": "tools/list"})).await;
    assert_eq!(client.receive().await["result"]["tools"][1]["futureField"], true);
}

#[tokio::test]
async fn a_large_result_arrives_and_an_oversized_one_is_refused() {
    let (_folder, hub) = start();
    let mut client = Client::of(&hub).await;
    assert_eq!(client.call("bytes", json!({"count": 33 << 20})).await["code"], "TOO_LARGE");
    assert_eq!(client.call("bytes", json!({"count": 8 << 20})).await.as_str().unwrap().len(), 8 << 20);
    assert_eq!(hub.status().servers[0].restarts, 0);
}

#[tokio::test]
async fn clients_that_share_an_id_get_their_own_progress_and_cancellation() {
    let (_folder, hub) = start();
    let mut clients = [Client::of(&hub).await, Client::of(&hub).await];
    for (client, token) in clients.iter_mut().zip(["first", "second"]) {
        let params = json!({"name": "hang", "_meta": {"progressToken": token}});
        client.send(json!({"id": 1, "method": "tools/call", "params": params})).await;
        assert_eq!(client.receive().await["params"]["progressToken"], token);
    }
    let [first, _second] = &mut clients;
    first.send(json!({"method": "notifications/cancelled", "params": {"requestId": 1}})).await;
    let seen = first.call("notifications", json!({})).await;
    let cancellations =
        seen.as_array().unwrap().iter().filter(|it| it["method"] == "notifications/cancelled");
    assert_eq!(cancellations.count(), 1);
}

#[tokio::test]
async fn a_client_that_stops_reading_stalls_no_other() {
    let (_folder, hub) = start();
    let mut deaf = Client::of(&hub).await;
    deaf.send(call("bytes", json!({"count": 8 << 20}))).await;
    deaf.0.fill_buf().await.unwrap();
    assert_eq!(Client::of(&hub).await.call("bytes", json!({"count": 2})).await, "xx");
}

#[tokio::test]
async fn a_call_in_doubt_runs_again_only_if_it_is_read_only() {
    let (folder, hub) = start();
    for (tool, is_refused) in [("write_and_crash", true), ("echo", false)] {
        let mut client = Client::of(&hub).await;
        client.send(json!({"method": "patchbay/attach", "params": {"inDoubt": ["1"]}})).await;
        assert_eq!(client.receive().await["method"], "patchbay/attached");
        assert_eq!(client.call(tool, json!({})).await["code"] == "SERVER_UNAVAILABLE", is_refused);
    }
    assert!(!folder.path().join("crashed").exists());
}

struct Mirror;

impl Editor for Mirror {
    fn debug_sessions(&self) -> watch::Receiver<Vec<DebugSession>> {
        watch::channel(Vec::new()).1
    }

    fn request(&self, name: &str, params: Value) -> BoxFuture<'_, Result<Value, String>> {
        Box::pin(std::future::ready(Ok(json!([name, params]))))
    }
}

#[tokio::test]
async fn a_server_reaches_the_editor_or_learns_at_once_that_there_is_none() {
    let folder = TempDir::new().unwrap();
    for (editor, expected) in [
        (Some(Arc::new(Mirror) as Arc<dyn Editor>), json!(["references", {"path": "/a"}])),
        (None, json!("no editor window has this workspace open")),
    ] {
        let hub = Hub::start(HubOptions { editor, ..options(folder.path()) }, |_| Vec::new()).unwrap();
        let answer =
            Client::of(&hub).await.call("ask", json!({"method": "patchbay/editor/references"})).await;
        assert_eq!(answer, expected);
        hub.stop(StopReason::Requested).await;
    }
}

#[tokio::test]
async fn a_workspace_has_one_hub_and_an_idle_one_lets_go() {
    let folder = TempDir::new().unwrap();
    let hub = Hub::start(HubOptions { idle_timeout: Some(Duration::ZERO), ..options(folder.path()) }, |_| {
        Vec::new()
    })
    .unwrap();
    assert!(matches!(Hub::start(options(folder.path()), |_| Vec::new()), Err(Error::Owned { .. })));
    assert_eq!(hub.stopped().await, StopReason::Idle);
    assert!(Hub::start(options(folder.path()), |_| Vec::new()).is_ok());
}
