//! Reading what sloppy servers send, where strict JSON would leave a call waiting for ever.
//!
//! | A server sends                                     | The call gets                    |
//! |----------------------------------------------------|----------------------------------|
//! | `Loading...{"jsonrpc":"2.0","id":3,"result":{…}}`  | The reply, and the rest is logged |
//! | `NaN` or `Infinity`, as Python's `json` writes     | The reply, with `null` there     |
//! | Any other damage, in a reply that still has its id | An error that names the damage   |

use std::borrow::Cow;

use serde::de::{DeserializeOwned, IgnoredAny};

use super::{Id, Message, Response, reader::top_level};

/// A line may be a long print with many braces, and each try reads on from one of them.
const MAX_STARTS_TRIED: usize = 16;
/// One of these opens a response, whichever SDK wrote it.
const FIRST_KEYS: [&str; 4] = ["\"jsonrpc\"", "\"id\"", "\"result\"", "\"error\""];

/// What a line holds that is not one well-formed message.
#[derive(Debug, Default)]
pub(super) struct Salvage {
    pub responses: Vec<Response>,
    /// The id of a reply that cannot be read, and why not.
    pub damaged: Option<(u64, String)>,
    /// The rest of the line.
    pub printed: String,
}

pub(super) fn salvage(line: &str) -> Salvage {
    let mut found = Salvage::default();
    // A structured log may quote a whole reply.
    if next_start(line).is_some_and(|start| !line[..start].trim().is_empty())
        && serde_json::from_str::<IgnoredAny>(line).is_ok()
    {
        return Salvage { printed: line.to_owned(), ..found };
    }
    let mut rest = Cow::Borrowed(line);
    for _ in 0..MAX_STARTS_TRIED {
        let Some(start) = next_start(&rest) else { break };
        found.printed += &rest[..start];
        let text = without_non_finite_numbers(&rest[start..]);
        match leading_response(&text) {
            Ok((response, length)) => {
                found.responses.push(response);
                rest = text[length..].to_owned().into();
            }
            Err(why) => {
                if found.damaged.is_none() {
                    found.damaged = id_of_reply(&text).map(|id| (id, why));
                }
                found.printed.push('{');
                rest = rest[start + 1..].to_owned().into();
            }
        }
    }
    found.printed += &rest;
    found
}

fn next_start(text: &str) -> Option<usize> {
    let opens_response = |at: &usize| {
        let inside = text[at + 1..].trim_start();
        FIRST_KEYS.iter().any(|key| inside.starts_with(key))
    };
    text.match_indices('{').map(|(at, _)| at).find(opens_response)
}

/// The response that `text` starts with, and its length.
fn leading_response(text: &str) -> Result<(Response, usize), String> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if let Some(Err(error)) = values.next() {
        return Err(format!("it is not valid JSON: {error}"));
    }
    let message = &text[..values.byte_offset()];
    match Message::parse(message.as_bytes()) {
        Ok(Message::Response(response)) if message.contains("\"jsonrpc\"") => Ok((response, message.len())),
        _ => Err("it has neither `result` nor `error`".into()),
    }
}

/// Looks only at the top level, since a result may hold ids of its own.
fn id_of_reply(text: &str) -> Option<u64> {
    let outline = top_level(text.as_bytes());
    if !outline.contains("\"jsonrpc\"") || outline.contains("\"method\"") {
        return None;
    }
    let value = outline.split_once("\"id\"")?.1.trim_start().strip_prefix(':')?;
    Id::from(value.split([',', '}']).next()?.trim().trim_matches('"')).as_number()
}

/// `null` is what JavaScript and pydantic write for these.
fn without_non_finite_numbers(json: &str) -> Cow<'_, str> {
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    let mut mended = String::with_capacity(json.len());
    let mut is_in_string = false;
    let mut is_escaped = false;
    let mut rest = json;
    while let Some(char) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| rest.starts_with(word));
        if let Some(word) = word.filter(|_| !is_in_string) {
            mended += "null";
            rest = &rest[word.len()..];
            continue;
        }
        is_in_string ^= char == '"' && !is_escaped;
        is_escaped = is_in_string && char == '\\' && !is_escaped;
        mended.push(char);
        rest = &rest[char.len_utf8()..];
    }
    mended.into()
}

/// Reads JSON in which a string may hold half a surrogate pair, which becomes U+FFFD.
///
/// JavaScript makes these whenever it cuts a text in the middle of an emoji.
pub fn from_json<T: DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    serde_json::from_str(json).or_else(|error| match without_lone_surrogates(json) {
        Some(mended) => serde_json::from_str(&mended),
        None => Err(error),
    })
}

/// `None` if there are none.
fn without_lone_surrogates(json: &str) -> Option<String> {
    const ESCAPE_LENGTH: usize = r"\uD800".len();
    let unit_at =
        |at: usize| u16::from_str_radix(json.get(at..at + ESCAPE_LENGTH)?.strip_prefix(r"\u")?, 16).ok();
    let mut mended: Option<String> = None;
    let mut at = 0;
    while let Some(offset) = memchr::memchr(b'\\', json.as_bytes().get(at..).unwrap_or_default()) {
        at += offset;
        at += match (unit_at(at), unit_at(at + ESCAPE_LENGTH)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_LENGTH,
            (Some(0xD800..=0xDFFF), _) => {
                mended
                    .get_or_insert_with(|| json.to_owned())
                    .replace_range(at..at + ESCAPE_LENGTH, r"\uFFFD");
                ESCAPE_LENGTH
            }
            _ => 2,
        };
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(line: &str) -> Vec<String> {
        salvage(line).responses.iter().map(|it| it.outcome.as_ref().unwrap().get().to_owned()).collect()
    }

    #[test]
    fn a_reply_is_found_beside_a_print_and_despite_nan() {
        let reply = r#"{"jsonrpc": "2.0", "id": 3, "result": {"a":[NaN,-Infinity],"b":"NaN \" NaN"}}"#;
        let mended = r#"{"a":[null,null],"b":"NaN \" NaN"}"#;
        assert_eq!(results(reply), [mended]);
        assert_eq!(results(&format!(r#"5" {{"id": 1}} done{reply}{reply} bye"#)), [mended, mended]);
        assert_eq!(salvage(&format!("Loading...{reply}")).printed, "Loading...");
    }

    #[test]
    fn a_damaged_reply_gives_its_own_id_and_a_print_gives_none() {
        for (line, id) in [
            ("{\"result\":{\"id\":9,\"text\":\"a\tb\"},\"jsonrpc\":\"2.0\",\"id\":4}", Some(4)),
            (r#"{"jsonrpc":"2.0","id":4,"result":{"conLoading"#, Some(4)),
            (r#"{"jsonrpc":"2.0","id":4}"#, Some(4)),
            (r#"got {"jsonrpc":"2.0","id":4,"method":"tools/call"}"#, None),
            (r#"{"level":30,"res":{"jsonrpc":"2.0","id":4,"result":{"content":[]}}}"#, None),
            (r#"saved {"id":4,"result":"fine"}"#, None),
        ] {
            let found = salvage(line);
            assert_eq!((found.damaged.map(|(id, _)| id), found.responses.len()), (id, 0), "{line}");
        }
    }

    #[test]
    fn only_a_lone_surrogate_is_replaced() {
        let read: String = from_json(r#""\ud83d\ude00 \ud83d \\ud83d \ude00\ud83d""#).unwrap();
        assert_eq!(read, "😀 \u{FFFD} \\ud83d \u{FFFD}\u{FFFD}");
    }

    #[test]
    fn any_noise_around_a_reply_leaves_it_whole() {
        const PIECES: [&str; 10] = ["{", "}", "\"", "\\", "é", "NaN", "{\"id\"", ":", "\\ud83d", "1"];
        let mut random = fastrand::Rng::with_seed(8);
        let mut noise = || -> String { (0..random.usize(..8)).map(|_| PIECES[random.usize(..10)]).collect() };
        for _ in 0..5000 {
            let line = format!(r#"{} {{"jsonrpc":"2.0","id":3,"result":{{"n":1}}}}{}"#, noise(), noise());
            assert_eq!(results(&line), [r#"{"n":1}"#], "{line}");
            assert!(from_json::<bool>(&line).is_err());
        }
    }
}
