//! The names by which other servers' tools and prompts are listed, and how a name is written in a message.

use crate::ids;

/// Model APIs take 64 characters, and clients put their own prefix in front.
const MAX_NAME: usize = 48;
const SEPARATOR: &str = "__";
/// What is kept of a server's name, however long its tool's is.
const SHORTEST_SERVER: usize = 10;
const TAG_BYTES: usize = 3;
const MAX_SHOWN_CHARS: usize = 64;

/// `server__name`, as it is written in policy.
pub fn qualified(server: &str, name: &str) -> String {
    format!("{server}{SEPARATOR}{name}")
}

/// A name as a word of a command that the user is told to run.
pub fn for_shell(name: &str) -> String {
    shlex::try_quote(name).unwrap_or_default().into_owned()
}

/// A name from outside, made safe to show in a terminal or a log.
pub fn printable(text: &str) -> String {
    text.chars().filter(|char| !char.is_control()).take(MAX_SHOWN_CHARS).collect()
}

pub fn quoted<'a>(names: impl Iterator<Item = &'a str>, separator: &str) -> String {
    names.map(|name| format!("`{name}`")).collect::<Vec<_>>().join(separator)
}

pub fn snake_case(camel_case: &str) -> String {
    let mut snake = String::new();
    for char in camel_case.chars() {
        if char.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(char.to_ascii_lowercase());
    }
    snake
}

/// Whether `listed` could be one of this server's names.
pub fn may_belong(listed: &str, server: &str) -> bool {
    let server = plain(server);
    listed
        .match_indices(SEPARATOR)
        .any(|(at, _)| listed[..at] == server || at >= SHORTEST_SERVER && server.starts_with(&listed[..at]))
}

/// The first name that is free. It depends on no other name, unless two would be the same.
pub fn choose(server: &str, name: &str, prefix: bool, is_taken: impl Fn(&str) -> bool) -> String {
    let natural = [(!prefix).then(|| plain(name)), Some(plain(&qualified(server, name)))];
    let natural = natural.into_iter().flatten().filter(|name| (1..=MAX_NAME).contains(&name.len()));
    let tagged = (0..=u32::MAX).map(|attempt| tagged(server, name, attempt));
    natural.chain(tagged).find(|name| !is_taken(name)).unwrap_or_default()
}

/// Cut to fit, with a hash of the whole.
fn tagged(server: &str, name: &str, attempt: u32) -> String {
    let tag = ids::sha256(format!("{server}\0{name}\0{attempt}"), TAG_BYTES);
    let room = MAX_NAME - SEPARATOR.len() - 1 - tag.len();
    let mut server = plain(server);
    let mut name = plain(name);
    server.truncate(room.saturating_sub(name.len()).max(SHORTEST_SERVER));
    name.truncate(room - server.len());
    format!("{}_{tag}", qualified(&server, &name))
}

/// With only the characters that every model API takes.
pub fn plain(name: &str) -> String {
    name.replace(|char: char| !char.is_ascii_alphanumeric() && char != '-', "_")
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn a_name_is_changed_no_more_than_it_must_be() {
        let free = |server, name, prefix| choose(server, name, prefix, |name| name == "status");
        assert_eq!(free("git hub", "issues.list", true), "git_hub__issues_list");
        assert_eq!(free("git", "log", false), "log");
        assert_eq!(free("git", "status", false), "git__status");
        let long = free("awslabs.cloudwatch-mcp-server", "get_recommended_metric_alarms", true);
        assert_eq!(long, "awslabs_cl__get_recommended_metric_alarms_9385b9");
    }

    #[test]
    fn any_names_come_out_short_plain_and_distinct() {
        let mut random = fastrand::Rng::with_seed(4);
        let mut word = |longest| -> String {
            (0..random.usize(1..longest)).map(|_| random.choice(['a', '_', '.', 'é']).unwrap()).collect()
        };
        let mut taken = HashSet::new();
        for round in 0..3000 {
            let server = word(2 + round % 40);
            let name = word(2 + round % 70);
            let chosen = choose(&server, &name, true, |name| taken.contains(name));
            assert!(chosen.len() <= MAX_NAME && chosen == plain(&chosen), "{chosen}");
            assert!(taken.insert(chosen));
        }
    }
}
