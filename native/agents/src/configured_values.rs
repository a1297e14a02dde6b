//! The values in a server's entry that may be secret.
//!
//! No rule can tell a password from any other word, so there are two grades. Every value that the
//! user chose is listed, and is kept out of logs. Those that are likely secrets, by their name or
//! their shape, are also kept out of files that get committed. For
//! `{"command": "db", "args": ["--host", "db.internal", "-p", "hunter2"]}` the values are
//! `db.internal`, and `hunter2` as a likely secret.

use std::path::Path;

use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub struct ConfiguredValue {
    /// Where it stands, in words that do not give it away.
    pub place: String,
    pub text: String,
    pub is_likely_secret: bool,
}

const SECRET_WORDS: [&str; 5] = ["password", "passwd", "passphrase", "secret", "webhook"];
const SECRET_ENDINGS: [&str; 7] =
    ["token", "key", "authorization", "cookie", "credential", "credentials", "signature"];
const SECRET_LAST_WORDS: [&str; 7] = ["pat", "pass", "pwd", "pw", "pin", "auth", "sig"];
const TOKEN_PREFIXES: [&str; 9] =
    ["sk-", "sk_", "ghp_", "gho_", "github_pat_", "glpat-", "xox", "AKIA", "eyJ"];
/// Programs whose first argument names the real server, and to which `-p` names a package or a port.
const LAUNCHERS: [&str; 16] = [
    "npx", "npm", "pnpm", "yarn", "node", "bun", "bunx", "deno", "uv", "uvx", "pipx", "python", "python3",
    "docker", "cargo", "go",
];
/// These say how to run a program, and stand in too many messages to be masked.
const SUBCOMMANDS: [&str; 7] = ["run", "start", "serve", "server", "exec", "stdio", "mcp"];
/// A setting such as `production` or `us-east-1` is no longer than this.
const LONGEST_PLAIN_SETTING: usize = 12;

/// The entry's `${VARIABLE}`s should have been expanded, or taken out.
pub fn configured_values(entry: &Value) -> Vec<ConfiguredValue> {
    let mut values = Values::default();
    for (field, noun) in [("env", "variable"), ("headers", "header")] {
        for (name, value) in entry[field].as_object().into_iter().flatten() {
            values.place = format!("the {noun} {name}");
            values.add_setting(name, &text_of(value));
        }
    }
    values.place = "`oauth.clientSecret`".into();
    values.add_setting("secret", &text_of(&entry["oauth"]["clientSecret"]));
    values.place = "`url`".into();
    for field in ["url", "httpUrl", "serverUrl"] {
        values.add_url(&text_of(&entry[field]));
    }
    let command = text_of(&entry["command"]);
    let arguments: Vec<_> = entry["args"].as_array().into_iter().flatten().map(text_of).collect();
    let program = Path::new(&command).file_stem().unwrap_or_default().to_string_lossy();
    values.place = "`args`".into();
    values.add_arguments(&arguments, LAUNCHERS.contains(&&*program));
    if !Path::new(&command).exists() {
        values.place = "`command`".into();
        values.add_command_line(&command);
    }
    values.found
}

/// A text without its references to variables. Their defaults stay: `${A}x${B:-y}` gives `xy`.
pub(crate) fn without_references(text: &str) -> String {
    let mut literal = String::new();
    let mut rest = text;
    while let Some((before, reference)) = rest.split_once("${")
        && let Some((inside, after)) = reference.split_once('}')
    {
        literal.push_str(before);
        if let Some((name, default)) = inside.split_once(":-").filter(|_| !inside.contains("${")) {
            // `${TOKEN:-$TOKEN}` is how an agent's `$TOKEN` is imported. In lower case it may be a password.
            let is_own_name = default.strip_prefix('$') == Some(name) && name == name.to_uppercase();
            if !is_own_name {
                literal.push_str(default);
            }
        }
        rest = after;
    }
    literal + rest
}

/// Applies `change` to every string in `value`.
pub fn map_strings(value: &Value, change: &impl Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, member)| (name.clone(), map_strings(member, change))).collect()
        }
        other => other.clone(),
    }
}

#[derive(Default)]
struct Values {
    place: String,
    found: Vec<ConfiguredValue>,
}

impl Values {
    fn push(&mut self, text: &str, is_likely_secret: bool) {
        if text.chars().filter(|char| char.is_alphanumeric()).count() >= 3 {
            self.found.push(ConfiguredValue {
                place: self.place.clone(),
                text: text.to_owned(),
                is_likely_secret,
            });
        }
    }

    /// A variable, a header or a query parameter. It is likely secret unless it is plainly not.
    fn add_setting(&mut self, name: &str, value: &str) {
        let value = without_scheme(value.trim());
        // A key in Base64 can start with a slash, but has no extension.
        let is_file =
            is_path(value) && (!is_secret_name(name) || value.contains('.') || Path::new(value).exists());
        if matches!(value, "true" | "false") || is_file {
            return;
        }
        if value.contains("://") {
            self.push(value, name.to_lowercase().contains("webhook"));
            self.add_url(value);
            return;
        }
        let is_plain = value.len() <= LONGEST_PLAIN_SETTING
            && value.chars().all(|char| char.is_alphanumeric() || "-_.,:/* ".contains(char))
            && !words(value).any(|word| word.len() >= 6 && mixes_letters_and_digits(word));
        let is_list_or_host = value.contains([',', '.', '/'])
            && words(value).all(|word| word.chars().all(char::is_lowercase) || word.len() <= 4);
        self.push(value, is_secret_name(name) || looks_like_token(value) || !(is_plain || is_list_or_host));
        self.add_tokens_within(value);
    }

    fn add_url(&mut self, url: &str) {
        let after_scheme = url.split_once("://").map_or(url, |(_, rest)| rest);
        let (address, query) = after_scheme.split_once(['?', '#']).unwrap_or((after_scheme, ""));
        let (user, address) = address.rsplit_once('@').unwrap_or(("", address));
        match user.split_once(':') {
            Some((name, password)) => {
                self.push(name, looks_like_token(name));
                self.push(password, true);
            }
            None => self.push(user, looks_like_token(user)),
        }
        for segment in address.split('/').skip(1) {
            self.push(segment, looks_like_token(segment));
        }
        for parameter in query.split(['&', ';', '#']) {
            let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
            self.push(value, is_secret_name(name) || looks_like_token(value));
        }
    }

    /// Reads a command's arguments from left to right, each together with the flag before it.
    ///
    /// With a launcher, the first ones are the launcher's own. In `npx -y db-server -p hunter2` they end with
    /// `db-server`, which is not listed. Only after that does `-p` introduce a password.
    fn add_arguments(&mut self, arguments: &[String], has_launcher: bool) {
        let mut is_launchers_own = has_launcher;
        let mut previous = "";
        for argument in arguments {
            let flag = if previous.starts_with('-') && !previous.contains('=') { previous } else { "" };
            previous = argument;
            let is_word = argument.len() <= 10 && argument.chars().all(|char| char.is_ascii_lowercase());
            let is_subcommand = is_word && is_launchers_own || SUBCOMMANDS.contains(&argument.as_str());
            let follows_secret_flag =
                is_secret_name(flag) || matches!(flag, "-p" | "-k") && !is_launchers_own;
            if argument.contains("://") {
                self.add_setting(flag, argument);
            } else if let Some(password) = password_in(flag, argument) {
                self.push(password, true);
            } else if follows_secret_flag && !argument.starts_with("--") {
                let is_port = flag == "-p" && argument.split(':').all(|part| part.parse::<u16>().is_ok());
                self.add_setting(if is_port { "" } else { "secret" }, argument);
            } else if let Some((name, value)) = split_setting(argument) {
                if name.starts_with('-') && !is_secret_name(name) {
                    self.add_argument(value);
                } else {
                    self.add_setting(name, value);
                }
            } else if let Some(password) = argument.strip_prefix("-p").filter(|_| !is_launchers_own) {
                // As in `mysql -pPASSWORD`.
                self.push(password, !password.chars().all(|char| char.is_ascii_lowercase()));
            } else if argument.starts_with('-') || is_subcommand && flag.is_empty() {
                continue;
            } else if is_launchers_own && !looks_like_token(argument) && !argument.contains(' ') {
                is_launchers_own = false;
            } else {
                self.add_argument(argument);
            }
        }
    }

    fn add_argument(&mut self, argument: &str) {
        if !is_path(argument) {
            self.push(argument, looks_like_token(argument));
            self.add_tokens_within(argument);
            self.add_command_line(argument);
        }
    }

    /// As in `sh -c "db -p hunter2"`.
    fn add_command_line(&mut self, line: &str) {
        let mut words: Vec<_> =
            line.split_whitespace().map(|word| word.trim_matches(['"', '\'']).to_owned()).collect();
        if words.len() > 1 {
            let has_launcher = LAUNCHERS.contains(&words[0].as_str());
            words.retain(|word| !word.is_empty());
            let skipped = usize::from(!words.is_empty() && !words[0].contains('='));
            let mut inner = Self { place: self.place.clone(), found: Vec::new() };
            inner.add_arguments(&words[skipped..], has_launcher);
            // The line may be a script, whose plain words stand in its own messages.
            inner.found.retain(|value| {
                value.is_likely_secret || value.text.contains(|it: char| it.is_ascii_digit())
            });
            self.found.extend(inner.found);
        }
    }

    /// A server may print one part of a value that is JSON, a list or several lines.
    fn add_tokens_within(&mut self, value: &str) {
        let is_separator = |char: char| char.is_whitespace() || "\"'\\,;={}[]".contains(char);
        let mut previous = "";
        for part in value.split(is_separator).filter(|part| !matches!(*part, "" | ":") && *part != value) {
            if part.contains("://") {
                self.add_url(part);
            } else if is_secret_name(previous) && !is_path(part) || looks_like_token(part) {
                self.push(without_scheme(part), true);
            }
            previous = part;
        }
    }
}

/// As in `admin:hunter2@db`, and `--user admin:hunter2`. Not `npm:pkg@1`, nor Docker's `--user 1000:1000`.
fn password_in<'a>(flag: &str, argument: &'a str) -> Option<&'a str> {
    let (user, rest) = argument.split_once(':')?;
    let is_user = user.chars().all(|char| char.is_alphanumeric() || "_-.".contains(char))
        && user.len() > 1
        && !["npm", "jsr", "github", "git"].contains(&user);
    let password = match rest.rsplit_once('@') {
        Some((password, host)) if !host.starts_with("sha256:") => password,
        None if matches!(flag, "-u" | "--user" | "--login") && rest != user => rest,
        _ => return None,
    };
    (is_user && !password.contains('/') && password.parse::<u32>().is_err()).then_some(password)
}

fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => String::new(),
    }
}

/// `NAME=value`, `--name=value` or `Name: value`.
fn split_setting(argument: &str) -> Option<(&str, &str)> {
    let (name, value) = argument.split_once('=').or_else(|| argument.split_once(':'))?;
    let is_name =
        !name.is_empty() && name.chars().all(|char| char.is_ascii_alphanumeric() || "-_".contains(char));
    let is_header = value.starts_with(' ') || is_secret_name(name);
    (is_name && (argument.contains('=') || is_header)).then_some((name, value))
}

/// `Bearer abc` gives `abc`.
fn without_scheme(value: &str) -> &str {
    let (first, rest) = value.split_once(' ').unwrap_or((value, ""));
    if ["bearer", "basic", "token"].contains(&first.to_lowercase().as_str()) { rest } else { value }
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    SECRET_WORDS.iter().any(|word| name.contains(word))
        || SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || words(&name).last().is_some_and(|word| SECRET_LAST_WORDS.contains(&word))
}

fn is_path(text: &str) -> bool {
    let has_drive = text.get(1..3).is_some_and(|rest| rest == ":\\" || rest == ":/");
    let starts_as_path =
        has_drive || ["/", "./", "../", "~/", ".\\"].iter().any(|start| text.starts_with(start));
    starts_as_path && (Path::new(text).exists() || !text.contains(' ') && !looks_like_token(text))
}

fn looks_like_token(text: &str) -> bool {
    let is_random = |word: &str| word.len() >= 24 || word.len() >= 12 && mixes_letters_and_digits(word);
    let is_uuid = text.len() == 36 && text.chars().all(|char| char.is_ascii_hexdigit() || char == '-');
    // An image's digest is long and random, and no secret.
    let without_digest = text.split("@sha256:").next().unwrap_or(text);
    is_uuid
        || words(without_digest).any(is_random)
        || text.len() >= 8 && TOKEN_PREFIXES.iter().any(|prefix| text.starts_with(prefix))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn mixes_letters_and_digits(word: &str) -> bool {
    word.contains(char::is_alphabetic) && word.contains(|char: char| char.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn likely_secrets(entry: &Value) -> Vec<String> {
        let values = configured_values(&map_strings(entry, &without_references));
        values.into_iter().filter(|value| value.is_likely_secret).map(|value| value.text).collect()
    }

    #[test]
    fn a_secret_is_found_wherever_it_stands() {
        for entry in [
            json!({"env": {"DB": "hunter2"}}),
            json!({"env": {"DB": "${UNSET:-hunter2}"}}),
            json!({"env": {"DB": "${hunter2:-$hunter2}"}}),
            json!({"env": {"DATABASE_URL": "postgres://me:hunter2@db/shop"}}),
            json!({"env": {"HEADERS": r#"{"X-Api-Key": "hunter2"}"#}}),
            json!({"headers": {"Authorization": "Bearer hunter2"}}),
            json!({"url": "https://example.com/mcp?api_key=hunter2"}),
            json!({"oauth": {"clientSecret": "hunter2"}}),
            json!({"command": "db", "args": ["-p", "hunter2"]}),
            json!({"command": "db", "args": ["-phunter2"]}),
            json!({"command": "npx", "args": ["-y", "db-mcp", "-p", "hunter2"]}),
            json!({"command": "npx", "args": ["mcp-remote", "--header", "X-Token: hunter2"]}),
            json!({"command": "docker", "args": ["run", "-e", "PGPASS=hunter2", "db"]}),
            json!({"command": "db", "args": ["--api-key=hunter2"]}),
            json!({"command": "sh", "args": ["-c", "db --password 'hunter2'"]}),
            json!({"command": "db -p hunter2"}),
            json!({"env": {"AWS_SECRET_ACCESS_KEY": "/hunter2"}}),
        ] {
            assert!(likely_secrets(&entry).iter().any(|secret| secret.ends_with("hunter2")), "{entry}");
        }
    }

    #[test]
    fn ordinary_settings_are_no_secrets() {
        for entry in [
            json!({"env": {"LOG_LEVEL": "debug", "PORT": 3000, "REGION": "us-east-1", "MAX_TOKENS": "4096"}}),
            json!({"env": {"TOKEN": "${TOKEN}", "KEY_FILE": "${workspaceFolder}/key.pem", "HOST": "db.example.com"}}),
            json!({"env": {"DATABASE_URL": "postgres://me:${PASSWORD}@localhost:5432/shop"}}),
            json!({"url": "https://example.com/v1/mcp?read_only=true", "headers": {"Authorization": "Bearer ${T}"}}),
            json!({"command": "npx", "args": ["-y", "-p", "@scope/server-memory@1.2.3", "memory", "--port", "80"]}),
            json!({"command": "docker", "args": ["run", "-p", "8080:80", "-e", "GITHUB_TOKEN", "ghcr.io/a/b:v1"]}),
            json!({"command": "db", "args": ["--token", "${TOKEN:-$TOKEN}", "--key", "${KEY:-$${KEY}}"]}),
            json!({"command": "db", "args": ["--token", "${TOKEN}", "serve", "-p", "5432"]}),
        ] {
            assert_eq!(likely_secrets(&entry), [""; 0], "{entry}");
        }
    }

    #[test]
    fn any_text_can_be_examined() {
        let mut random = fastrand::Rng::with_seed(2);
        let pieces = ["-p", "é", "://", "@", ":", "=", " ", "'", "${", "}", ":-", "/", "?", "key", "abc1"];
        for _ in 0..3000 {
            let text: String = (0..random.usize(..10)).map(|_| random.choice(pieces).unwrap()).collect();
            let entry = json!({"command": text, "args": [text, text], "env": {"A": text}, "url": text});
            assert!(configured_values(&entry).iter().all(|value| text.contains(&value.text)), "{text}");
        }
    }
}
