//! The Debug Adapter Protocol: its framing, and a client's requests.

use std::{collections::HashMap, io, sync::Arc};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader},
    net::TcpStream,
    sync::{mpsc, oneshot},
};

const MAX_HEADER_BYTES: u64 = 1024;
const MAX_MESSAGE_BYTES: u64 = 64 << 20;
/// A program that floods its output waits once so many events are unread.
const EVENTS_QUEUED: usize = 64;

pub async fn read_message(input: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Value> {
    let mut length = None;
    let mut header = input.take(MAX_HEADER_BYTES);
    loop {
        let mut line = String::new();
        if header.read_line(&mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        } else if line.trim().is_empty() {
            break;
        } else if let Some(number) = line.strip_prefix("Content-Length:") {
            length = number.trim().parse::<u64>().ok();
        }
    }
    let length = length.filter(|&length| length <= MAX_MESSAGE_BYTES).ok_or(io::ErrorKind::InvalidData)?;
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).await?;
    Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
}

pub async fn write_message(output: &mut (impl AsyncWrite + Unpin), message: &Value) -> io::Result<()> {
    let body = message.to_string();
    output.write_all(format!("Content-Length: {}\r\n\r\n{body}", body.len()).as_bytes()).await?;
    output.flush().await
}

#[derive(Debug)]
pub enum Fault {
    /// The adapter has gone, as it does when its program ends.
    Closed,
    Refused(String),
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Closed => "the program has ended",
            Self::Refused(why) => why,
        })
    }
}

#[derive(Default)]
struct Requests {
    last_number: u64,
    waiting: HashMap<u64, oneshot::Sender<Value>>,
    is_closed: bool,
}

pub struct Adapter {
    outgoing: mpsc::UnboundedSender<Value>,
    requests: Arc<Mutex<Requests>>,
}

/// An adapter with its events. Whoever reads those must not wait for a response meanwhile.
pub struct Connection {
    pub adapter: Adapter,
    pub events: mpsc::Receiver<Value>,
}

impl Connection {
    pub async fn to_port(port: u16) -> io::Result<Self> {
        let stream = TcpStream::connect(("127.0.0.1", port)).await?;
        stream.set_nodelay(true)?;
        let (input, output) = stream.into_split();
        Ok(Self::new(BufReader::new(input), output))
    }

    pub fn new(
        mut input: impl AsyncBufRead + Send + Unpin + 'static,
        mut output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> Self {
        let (outgoing, mut to_write) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = to_write.recv().await
                && write_message(&mut output, &message).await.is_ok()
            {}
        });
        let (heard, events) = mpsc::channel(EVENTS_QUEUED);
        let requests = Arc::<Mutex<Requests>>::default();
        let adapter = Adapter { outgoing, requests: requests.clone() };
        tokio::spawn(async move {
            while let Ok(message) = read_message(&mut input).await {
                if message["type"] == "event" {
                    let _ = heard.send(message).await;
                } else if let Some(number) = message["request_seq"].as_u64()
                    && let Some(asker) = requests.lock().waiting.remove(&number)
                {
                    let _ = asker.send(message);
                }
            }
            *requests.lock() = Requests { is_closed: true, ..Requests::default() };
        });
        Self { adapter, events }
    }
}

impl Adapter {
    /// Sends the request at once. The future gives the response's body, and need not be awaited.
    pub fn request(
        &self,
        command: &str,
        arguments: Value,
    ) -> impl Future<Output = Result<Value, Fault>> + Send + use<> {
        let (asker, answer) = oneshot::channel();
        let mut requests = self.requests.lock();
        if !requests.is_closed {
            requests.last_number += 1;
            let number = requests.last_number;
            requests.waiting.insert(number, asker);
            let _ = self
                .outgoing
                .send(json!({"type": "request", "seq": number, "command": command, "arguments": arguments}));
        }
        async move {
            let mut response = answer.await.map_err(|_| Fault::Closed)?;
            if response["success"] == true {
                return Ok(response["body"].take());
            }
            let why = response["body"]["error"]["format"].as_str().or(response["message"].as_str());
            Err(Fault::Refused(why.unwrap_or("the debug adapter refused").to_owned()))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn messages_come_back_as_they_were_written_and_a_cut_one_is_an_error() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let text: String = (0..random.usize(..50)).map(|_| random.char(..)).collect();
            let message = json!({"output": format!("\r\n\r\nContent-Length: 1{text}")});
            let mut bytes = Vec::new();
            write_message(&mut bytes, &message).await.unwrap();
            let length = bytes.len();
            bytes.extend_from_within(..random.usize(..length));
            let mut input = &bytes[..];
            assert_eq!(read_message(&mut input).await.unwrap(), message, "seed {seed}");
            assert!(read_message(&mut input).await.is_err(), "seed {seed}");
        }
    }
}
