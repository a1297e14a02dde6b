//! Keeping secrets out of the log, the audit and the status.
//!
//! [`mask`] hides what is known to be a secret or looks like one, in any text. But no rule can tell
//! every password from a setting, so in what a server itself prints, [`mask_output`] also hides
//! every value of that server's entry. With `--database shop`, a server's `no database shop` becomes
//! `no database ***`, and the word `shop` stays readable everywhere else.

use std::{borrow::Cow, cmp::Reverse, collections::BTreeMap, sync::LazyLock};

use parking_lot::RwLock;
use patchbay_agents::{ConfiguredValue, configured_values};
use percent_encoding::percent_decode_str;
use regex::Regex;
use serde_json::Value;

const MASK: &str = "***";
/// Masking a shorter value would hide ordinary words.
const SHORTEST_SECRET: usize = 6;
/// Refreshed tokens keep coming, and the oldest have long expired.
const MAX_KNOWN: usize = 512;

const NAMES: &str = "passw(?:or)?d|passphrase|secret|token|credentials?|authorization|cookie\
    |(?:api|access|private|secret)[_-]?key|[_-](?:key|pat|pass|pwd|auth)";

/// Tokens, and variables whose names say that they are secret. Global because the log is.
static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());
/// The values in each server's entry, by the server's name. The longest come first, as one may hold another.
static CONFIGURED: RwLock<BTreeMap<String, Vec<ConfiguredValue>>> = RwLock::new(BTreeMap::new());

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("(?i-u:{NAMES}|^pass|^pwd|^auth)$")));

/// Each alternative captures the words that lead up to the secret, which are kept.
static SECRET_TEXT: LazyLock<Regex> = LazyLock::new(|| {
    let alternatives = [
        &format!(
            r#"((?i-u:{NAMES}|[?&]key)\\?["']?[ ]*[=:][ ]*\\?["']?(?:Basic |Bearer )?)[^ \t\n"'\\&,;]+"#
        ),
        &format!(r"(--[a-z-]*(?i-u:{NAMES}) +)[^ \t\n]+"),
        r"(Bearer +)[A-Za-z0-9._~+/=-]{8,}",
        r"(://[^/ :@]*:)[^/ @]+(@)",
        r"(?-u:\b)(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_|hf_|AKIA|AIza|eyJ)[A-Za-z0-9._-]{16,}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?s:.*)",
    ];
    compile(&alternatives.join("|"))
});

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is fixed")
}

/// Has `value` masked from now on, wherever it appears.
pub fn remember(value: &str) {
    let value = value.strip_prefix("Bearer ").unwrap_or(value);
    let mut known = KNOWN.write();
    if value.len() >= SHORTEST_SECRET && !known.iter().any(|secret| secret == value) {
        if known.len() == MAX_KNOWN {
            known.remove(0);
        }
        known.push(value.to_owned());
    }
}

/// Remembers the value of a variable or header whose name says that it is a secret.
pub fn remember_if_secret(name: &str, value: &str) {
    if name != "PWD" && SECRET_NAME.is_match(name) {
        remember(value);
    }
}

/// Has the values of a server's entry masked from now on. Its variables should have been expanded.
pub fn remember_entry(server: &str, entry: &Value) {
    let mut configured = CONFIGURED.write();
    let known = configured.entry(server.to_owned()).or_default();
    for value in configured_values(entry) {
        // A server may print a part of a URL decoded, or any value inside JSON.
        let decoded = percent_decode_str(&value.text).decode_utf8_lossy().into_owned();
        let quoted = Value::from(value.text.as_str()).to_string();
        for text in [decoded, quoted[1..quoted.len() - 1].to_owned(), value.text.clone()] {
            let spelling = ConfiguredValue { text, ..value.clone() };
            if !known.contains(&spelling) {
                known.push(spelling);
            }
        }
    }
    known.sort_by_key(|value| Reverse(value.text.len()));
}

/// For what `server` has printed or said in an error.
pub fn mask_output(server: &str, text: &str) -> String {
    let mut masked = text.to_owned();
    for value in CONFIGURED.read().get(server).into_iter().flatten() {
        if masked.contains(&value.text) {
            masked = mask_words(&masked, &value.text);
        }
    }
    mask(&masked).into_owned()
}

/// Masks `value` except where it is only a part of a longer word.
fn mask_words(text: &str, value: &str) -> String {
    let mut masked = String::new();
    let mut copied_until = 0;
    for (start, _) in text.match_indices(value) {
        let end = start + value.len();
        let is_in_word =
            text[..start].ends_with(char::is_alphanumeric) || text[end..].starts_with(char::is_alphanumeric);
        if !is_in_word {
            masked.push_str(&text[copied_until..start]);
            masked.push_str(MASK);
            copied_until = end;
        }
    }
    masked + &text[copied_until..]
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for value in CONFIGURED.read().values().flatten() {
        if value.is_likely_secret && value.text.len() >= SHORTEST_SECRET && masked.contains(&value.text) {
            masked = masked.replace(&value.text, MASK).into();
        }
    }
    for secret in KNOWN.read().iter().filter(|secret| text.contains(*secret)) {
        masked = masked.replace(secret, MASK).into();
    }
    if SECRET_TEXT.is_match(&masked) {
        SECRET_TEXT.replace_all(&masked, "$1$2$3$4***$5").into_owned().into()
    } else {
        masked
    }
}

/// A copy of `value` with its secrets masked, cut to about `budget` bytes.
pub fn mask_value(value: &Value, budget: &mut usize) -> Value {
    const LONGEST_TEXT: usize = 2048;
    const COST_OF_A_VALUE: usize = 8;
    *budget = budget.saturating_sub(COST_OF_A_VALUE);
    match value {
        Value::String(text) => {
            // Masked before it is cut, so that the cut leaves no half of a secret.
            let room = LONGEST_TEXT.min(*budget).max(64);
            let masked = mask(&text[..text.floor_char_boundary(room + LONGEST_TEXT)]);
            let kept = &masked[..masked.floor_char_boundary(room)];
            *budget = budget.saturating_sub(kept.len());
            if text.len() > room { format!("{kept}… ({} bytes)", text.len()).into() } else { kept.into() }
        }
        Value::Array(items) => {
            let mut kept: Vec<_> =
                items.iter().map_while(|item| (*budget > 0).then(|| mask_value(item, budget))).collect();
            kept.extend((kept.len() < items.len()).then(|| format!("… ({} items)", items.len()).into()));
            kept.into()
        }
        Value::Object(fields) => {
            // As in `{"name": "API_KEY", "value": "…"}`.
            let mut labels = ["name", "key"].into_iter().filter_map(|label| fields.get(label)?.as_str());
            let holds_secret =
                fields.contains_key("value") && labels.any(|label| SECRET_NAME.is_match(label));
            let mut kept = serde_json::Map::new();
            for (name, value) in fields {
                if *budget == 0 && kept.len() >= 16 {
                    kept.insert("…".into(), format!("{} fields", fields.len()).into());
                    break;
                }
                let is_secret = SECRET_NAME.is_match(name) || holds_secret && name == "value";
                let name = &name[..name.floor_char_boundary(128)];
                *budget = budget.saturating_sub(name.len());
                let value = match value {
                    _ if is_secret && !value.is_boolean() => MASK.into(),
                    Value::Object(_) if *budget == 0 => "…".into(),
                    _ => mask_value(value, budget),
                };
                kept.insert(mask(name).into_owned(), value);
            }
            kept.into()
        }
        scalar => scalar.clone(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn secrets_in_text_are_masked_and_the_rest_is_kept() {
        remember_if_secret("MY_SERVICE_KEY", "correct horse");
        remember_if_secret("MY_SERVICE_HOST", "example.com");
        for (text, masked) in [
            ("said correct horse to example.com", "said *** to example.com"),
            ("postgres://me:hunter2@db/x?api_key=abc&page=2", "postgres://me:***@db/x?api_key=***&page=2"),
            ("run --auth-token abc --port 80", "run --auth-token *** --port 80"),
            (r#"{"password": "abc", "user": "me"}"#, r#"{"password": "***", "user": "me"}"#),
            ("Authorization: Basic YTpi", "Authorization: Basic ***"),
            ("use ghp_0123456789abcdefghij, task-0123456789abcdefghij", "use ***, task-0123456789abcdefghij"),
            ("a -----BEGIN RSA PRIVATE KEY-----\nMII", "a ***"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn a_servers_own_output_loses_every_value_of_its_entry() {
        let entry = json!({"command": "db", "args": ["--database", "shop", "mysql://me:p%40ss-w0rd@db"]});
        remember_entry("orders", &entry);
        let line = "no shop in workshop for p@ss-w0rd";
        assert_eq!(mask_output("orders", line), "no *** in workshop for ***");
        assert_eq!(mask_output("another", line), "no shop in workshop for ***");
    }

    #[test]
    fn arguments_are_masked_by_name_and_bounded() {
        let pair = |value| json!([{"name": "DB_PASSWORD", "value": value}]);
        let arguments = json!({"apiKey": {"a": 1}, "maxTokens": 5, "key": "k", "env": pair("x")});
        let masked = json!({"apiKey": MASK, "maxTokens": 5, "key": "k", "env": pair(MASK)});
        assert_eq!(mask_value(&arguments, &mut 1000), masked);

        let huge =
            json!({"text": "é".repeat(1 << 16), "list": vec![json!({"a": "b"}); 1 << 14], "path": "last"});
        let cut = mask_value(&huge, &mut 4000);
        assert!(cut.to_string().len() < 8000 && cut["path"] == "last", "{cut}");
    }
}
