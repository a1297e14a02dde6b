//! The loopback port at which a run's processes announce themselves, and at which an editor joins.

use std::{io, sync::Arc};

use serde_json::Value;
use tokio::{
    io::BufReader,
    net::{TcpListener, TcpStream},
    task::JoinSet,
};

use crate::{
    dap::{Connection, read_message},
    debuggee::Debuggee,
    languages::{self, Setup},
    mirror, stand_in,
    start::Start,
};

/// Holds `PORT:TOKEN` for the processes. Other users of the machine can reach the port, and not the variable.
pub const ADDRESS_VARIABLE: &str = "PATCHBAY_DEBUGGER";

pub struct Gateway {
    listener: TcpListener,
    pub port: u16,
    pub token: String,
}

impl Gateway {
    /// Also puts its address among the variables of the run.
    pub async fn open(setup: &mut Setup) -> io::Result<Self> {
        let listener = TcpListener::bind(("127.0.0.1", 0)).await?;
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
        let token = format!("{:032x}", u128::from_le_bytes(secret));
        let port = listener.local_addr()?.port();
        setup.set(ADDRESS_VARIABLE, format!("{port}:{token}"));
        Ok(Self { port, listener, token })
    }

    /// It never ends. Dropping it ends the adapters that it has started.
    pub async fn serve(self, debuggee: Arc<Debuggee>, setup: Arc<Setup>) {
        let mut visits = JoinSet::new();
        loop {
            tokio::select! {
                Ok((stream, _)) = self.listener.accept() => {
                    visits.spawn(visit(stream, self.token.clone(), debuggee.clone(), setup.clone()));
                }
                Some(_) = visits.join_next() => {}
                else => tokio::task::yield_now().await,
            }
        }
    }
}

async fn visit(
    stream: TcpStream,
    token: String,
    debuggee: Arc<Debuggee>,
    setup: Arc<Setup>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let (input, output) = stream.into_split();
    let mut input = BufReader::new(input);
    let first: Value = read_message(&mut input).await?;
    if first["command"] == "initialize" {
        return mirror::serve(debuggee, &token, first, input, output).await;
    }
    let language = languages::named(first["language"].as_str().unwrap_or_default());
    let language = language.filter(|_| first["token"] == token).ok_or(io::ErrorKind::PermissionDenied)?;
    if first["invocation"].is_object() {
        return stand_in::run_for(&debuggee, language, &setup, serde_json::from_value(first)?, input, output)
            .await;
    }
    let port = first["port"].as_u64().map(|port| port as u16);
    let connection = match port {
        Some(port) => Connection::to_port(port).await?,
        None => Connection::new(input, output),
    };
    let arguments = language.attach_arguments(port.unwrap_or_default(), debuggee.settings);
    debuggee.follow(language, connection, Start::attach(arguments)).await;
    Ok(())
}
