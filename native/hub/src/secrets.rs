//! Keeping secrets out of the log, the audit and the status.

use std::{borrow::Cow, sync::LazyLock};

use parking_lot::RwLock;
use regex::Regex;
use serde_json::Value;

const MASK: &str = "***";
/// Masking a shorter value would blot out ordinary words.
const SHORTEST_SECRET: usize = 6;
/// Refreshed tokens keep coming, and the oldest have long expired.
const MAX_KNOWN: usize = 512;

const NAMES: &str = "passw(?:or)?d|passphrase|secret|token|credentials?|authorization|cookie\
    |(?:api|access|private|secret)[_-]?key|[_-](?:key|pat|pass|pwd|auth)";

/// Values that the config gave to servers. Global because the log is.
static KNOWN: RwLock<Vec<String>> = RwLock::new(Vec::new());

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
pub(crate) fn remember(value: &str) {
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
pub(crate) fn notice(name: &str, value: &str) {
    if name != "PWD" && SECRET_NAME.is_match(name) {
        remember(value);
    }
}

pub(crate) fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for secret in KNOWN.read().iter().filter(|secret| text.contains(*secret)) {
        masked = masked.replace(secret, MASK).into();
    }
    match SECRET_TEXT.is_match(&masked) {
        true => SECRET_TEXT.replace_all(&masked, "$1$2$3$4***$5").into_owned().into(),
        false => masked,
    }
}

/// A copy of `value` with its secrets masked, cut to about `budget` bytes.
pub(crate) fn mask_value(value: &Value, budget: &mut usize) -> Value {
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
            match text.len() > room {
                true => format!("{kept}… ({} bytes)", text.len()).into(),
                false => kept.into(),
            }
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
        notice("MY_SERVICE_KEY", "correct horse");
        notice("MY_SERVICE_HOST", "example.com");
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
