//! Reading Server-Sent Events in bounded memory.

use std::{collections::VecDeque, time::Duration};

use patchbay_protocol::wire::{Frame, MAX_MESSAGE_BYTES};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const RETRY_MILLIS: std::ops::RangeInclusive<u64> = 10..=60_000;

pub(super) struct Event {
    pub is_endpoint: bool,
    pub data: Frame,
}

/// Outlives a response, since a stream may be resumed on the next.
pub(super) struct Events {
    pub last_id: Option<String>,
    /// How long to wait before resuming.
    pub retry: Duration,
    limit: usize,
    ready: VecDeque<Event>,
    partial: Partial,
}

#[derive(Default)]
struct Partial {
    line: Vec<u8>,
    after_return: bool,
    kind: Vec<u8>,
    id: Option<String>,
    data: Vec<u8>,
    is_oversized: bool,
}

impl Events {
    pub fn new() -> Self {
        let limit = MAX_MESSAGE_BYTES + "data: ".len();
        Self { last_id: None, retry: FIRST_RETRY, limit, ready: VecDeque::new(), partial: Partial::default() }
    }

    /// The next event, or `None` when the response has ended or broken.
    pub async fn next(&mut self, response: &mut reqwest::Response) -> Option<Event> {
        while self.ready.is_empty() {
            let Ok(Some(chunk)) = response.chunk().await else {
                self.partial = Partial::default();
                return None;
            };
            self.feed(&chunk);
        }
        self.ready.pop_front()
    }

    fn feed(&mut self, mut chunk: &[u8]) {
        while let [first, rest @ ..] = chunk {
            if std::mem::take(&mut self.partial.after_return) && *first == b'\n' {
                chunk = rest;
                continue;
            }
            let end = memchr::memchr2(b'\n', b'\r', chunk);
            let part = &chunk[..end.unwrap_or(chunk.len())];
            let Partial { line, data, is_oversized, .. } = &mut self.partial;
            *is_oversized |= data.len() + line.len() + part.len() > self.limit;
            match is_oversized {
                // One byte is enough to tell this line from the blank one that ends the event.
                true => *line = line.first().or(part.first()).map(|_| vec![b':']).unwrap_or_default(),
                false => line.extend_from_slice(part),
            }
            let Some(end) = end else { return };
            self.partial.after_return = chunk[end] == b'\r';
            chunk = &chunk[end + 1..];
            self.end_line();
        }
    }

    fn end_line(&mut self) {
        let line = std::mem::take(&mut self.partial.line);
        let line = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line);
        let (field, value) = line.split_at(memchr::memchr(b':', line).unwrap_or(line.len()));
        let value = value.strip_prefix(b": ").or(value.strip_prefix(b":")).unwrap_or(value);
        let text = || String::from_utf8_lossy(value);
        match field {
            _ if line.is_empty() => self.end_event(),
            b"data" => {
                let data = &mut self.partial.data;
                data.extend((!data.is_empty()).then_some(b'\n'));
                data.extend_from_slice(value);
            }
            b"event" => self.partial.kind = value.to_vec(),
            b"id" => self.partial.id = Some(text().into_owned()),
            b"retry" => {
                let clamp = |millis: u64| millis.clamp(*RETRY_MILLIS.start(), *RETRY_MILLIS.end());
                self.retry = text().parse().map(clamp).map_or(self.retry, Duration::from_millis);
            }
            _ => {}
        }
    }

    fn end_event(&mut self) {
        let next = Partial { after_return: self.partial.after_return, ..Partial::default() };
        let Partial { kind, id, data, is_oversized, .. } = std::mem::replace(&mut self.partial, next);
        self.last_id = id.or(self.last_id.take());
        if matches!(&*kind, b"" | b"message" | b"endpoint") && (is_oversized || !data.is_empty()) {
            let data = if is_oversized { Frame::Oversized(None) } else { Frame::Line(data) };
            self.ready.push_back(Event { is_endpoint: kind == b"endpoint", data });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_survive_any_line_ending_and_chunking() {
        let long = "x".repeat(100);
        let stream = format!(
            "\u{FEFF}event: endpoint\ndata:/a\n\n: hello\n\nid: 7\nretry: 500\ndata:\n\n\
             data: {long}\ndata: tail\n\nevent: ping\ndata: no\n\ndata: é\ndata:  b\n\nid: 8\ndata: cut"
        );
        let mut random = fastrand::Rng::with_seed(6);
        for round in 0..600 {
            let stream = stream.replace('\n', ["\n", "\r\n", "\r"][round % 3]);
            let mut events = Events { limit: 64, ..Events::new() };
            stream.as_bytes().chunks(random.usize(1..200)).for_each(|chunk| events.feed(chunk));
            let read = events.ready.iter().map(|event| match &event.data {
                Frame::Line(data) => (event.is_endpoint, str::from_utf8(data).unwrap()),
                Frame::Oversized(_) => (event.is_endpoint, "too large"),
            });
            assert_eq!(read.collect::<Vec<_>>(), [(true, "/a"), (false, "too large"), (false, "é\n b")]);
            assert_eq!((events.last_id.as_deref(), events.retry.as_millis()), (Some("7"), 500));
        }
    }
}
