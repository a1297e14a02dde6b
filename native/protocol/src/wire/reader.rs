//! Splits a byte stream into lines, in bounded memory.

use std::io::{self, BufRead};

use tokio::io::{AsyncBufReadExt, AsyncRead, BufReader};

use super::{MAX_MESSAGE_BYTES, Message};

const BUFFER_BYTES: usize = 64 << 10;
const MAX_OUTLINE_BYTES: usize = 4 << 10;

#[derive(Debug)]
pub enum Frame {
    Line(Vec<u8>),
    /// A line over the limit, with its envelope alone if it had one, so that it can be answered.
    Oversized(Option<Message>),
}

/// Reads frames from `R`, which is either an async stream or a blocking [`BufRead`].
pub struct FrameReader<R> {
    source: R,
    framer: Framer,
}

impl<R: AsyncRead + Unpin> FrameReader<BufReader<R>> {
    pub fn new(source: R) -> Self {
        Self {
            source: BufReader::with_capacity(BUFFER_BYTES, source),
            framer: Framer::new(MAX_MESSAGE_BYTES),
        }
    }

    /// The next frame, or `None` when the stream has ended or broken. Safe to cancel.
    pub async fn next(&mut self) -> Option<Frame> {
        loop {
            let chunk = self.source.fill_buf().await.unwrap_or_default();
            if chunk.is_empty() {
                return self.framer.end_line();
            }
            let (used, frame) = self.framer.feed(chunk);
            self.source.consume(used);
            if frame.is_some() {
                return frame;
            }
        }
    }
}

impl<R: BufRead> FrameReader<R> {
    pub fn blocking(source: R) -> Self {
        Self { source, framer: Framer::new(MAX_MESSAGE_BYTES) }
    }

    pub fn next_blocking(&mut self) -> Option<Frame> {
        loop {
            let (used, frame) = match self.source.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) | Err(_) => return self.framer.end_line(),
                Ok(chunk) => self.framer.feed(chunk),
            };
            self.source.consume(used);
            if frame.is_some() {
                return frame;
            }
        }
    }
}

struct Framer {
    limit: usize,
    line: Vec<u8>,
    overflow: Option<Outline>,
}

impl Framer {
    fn new(limit: usize) -> Self {
        Self { limit, line: Vec::new(), overflow: None }
    }

    /// Takes bytes up to the end of a line, and says how many.
    fn feed(&mut self, chunk: &[u8]) -> (usize, Option<Frame>) {
        let end = memchr::memchr(b'\n', chunk);
        let part = &chunk[..end.unwrap_or(chunk.len())];
        if self.overflow.is_none() && self.line.len() + part.len() <= self.limit {
            self.line.extend_from_slice(part);
        } else {
            let outline = self.overflow.get_or_insert_default();
            outline.extend(&std::mem::take(&mut self.line));
            outline.extend(part);
        }
        match end {
            Some(end) => (end + 1, self.end_line()),
            None => (chunk.len(), None),
        }
    }

    fn end_line(&mut self) -> Option<Frame> {
        let line = std::mem::take(&mut self.line);
        match self.overflow.take() {
            Some(outline) => Some(Frame::Oversized(Message::parse(&outline.kept).ok())),
            None => (!line.trim_ascii().is_empty()).then_some(Frame::Line(line)),
        }
    }
}

/// The start of a JSON object with all that is nested in it emptied.
pub(super) fn top_level(json: &[u8]) -> String {
    let mut outline = Outline::default();
    outline.extend(json);
    String::from_utf8_lossy(&outline.kept).into_owned()
}

/// Keeps the top level of a JSON object and empties what is nested in it.
///
/// Some SDKs write `id` after the payload, so the start of a line is not enough to answer it.
#[derive(Default)]
struct Outline {
    kept: Vec<u8>,
    depth: usize,
    in_string: bool,
    escaped: bool,
}

impl Outline {
    fn extend(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            let depth_before = self.depth;
            match byte {
                _ if self.escaped => self.escaped = false,
                b'\\' => self.escaped = self.in_string,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before.min(self.depth) <= 1 && self.kept.len() < MAX_OUTLINE_BYTES {
                self.kept.push(byte);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lines_and_oversized_ids_survive_any_chunking() {
        const LIMIT: usize = 120;
        const AWKWARD: [char; 8] = ['{', '}', '[', ']', '"', '\\', '\n', 'é'];
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let lines: Vec<String> = (0..8)
                .map(|id| {
                    let noise = (0..random.usize(..90)).map(|_| random.choice(AWKWARD).unwrap());
                    json!({"method": "m", "params": {"id": [noise.collect::<String>()]}, "id": id})
                        .to_string()
                })
                .collect();
            let stream = lines.join("\n \r\n");
            let source = io::BufReader::with_capacity(random.usize(1..200), stream.as_bytes());
            let mut reader = FrameReader { source, framer: Framer::new(LIMIT) };

            for (id, line) in (0..).zip(&lines) {
                match reader.next_blocking() {
                    Some(Frame::Line(read)) if line.len() <= LIMIT => assert_eq!(read, line.as_bytes()),
                    Some(Frame::Oversized(Some(Message::Request(request)))) if line.len() > LIMIT => {
                        assert_eq!(request.id.as_number(), Some(id));
                    }
                    other => panic!("{line} was read as {other:?}"),
                }
            }
            assert!(reader.next_blocking().is_none());
        }
    }
}
