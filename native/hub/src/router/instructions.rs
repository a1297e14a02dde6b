//! The instructions that a client gets as it connects: Patchbay's own, and then each server's.
//!
//! They share one field, which Claude Code cuts at 4,096 characters. So short ones come whole, and long
//! ones share evenly what is left. `search_tools` gives any server's in full.

use patchbay_config::names::quoted;

use crate::registry::Registry;

/// In bytes. A text that fits in that many bytes also fits in that many characters.
const BUDGET: usize = 4096;
/// A shorter beginning would say nothing.
const SHORTEST_EXCERPT: usize = 120;
const CUT_MARK: &str = " […]";
/// For the last line, which names the servers that have more to say.
const FOOTER_BUDGET: usize = 400;

pub(super) struct Instructions {
    pub text: String,
    /// The servers whose instructions are in it in full.
    pub whole: Vec<String>,
}

impl Instructions {
    pub fn of(registry: &Registry) -> Self {
        let mut own = "";
        let mut servers = Vec::new();
        let mut missing = Vec::new();
        for (mount, catalogue) in registry.catalogues() {
            match catalogue.info.instructions.as_deref().map(str::trim).unwrap_or_default() {
                "" => {}
                text if mount.is_own() => own = text,
                text if mount.is_listed() => servers.push((mount.public_name(), text)),
                _ => missing.push(mount.public_name()),
            }
        }
        missing.extend(
            registry
                .mounts
                .iter()
                .filter(|(mount, it)| it.is_none() && mount.is_starting())
                .map(|(mount, _)| mount.public_name()),
        );
        Self::within_budget(own, &servers, missing)
    }

    /// `missing` names the servers that may have instructions beside those in `servers`.
    fn within_budget<'a>(own: &str, servers: &[(&'a str, &str)], mut missing: Vec<&'a str>) -> Self {
        let sections: Vec<_> =
            servers.iter().map(|(name, text)| format!("\n\n# The server {name}\n{text}")).collect();
        let sizes: Vec<_> = sections.iter().map(String::len).collect();
        let fits = missing.is_empty() && own.len() + sizes.iter().sum::<usize>() <= BUDGET;
        let share =
            if fits { BUDGET } else { even_share(sizes, BUDGET.saturating_sub(own.len() + FOOTER_BUDGET)) };

        let mut instructions = Self { text: own.to_owned(), whole: Vec::new() };
        for ((name, _), section) in servers.iter().zip(sections) {
            if section.len() <= share {
                instructions.text += &section;
                instructions.whole.push((*name).to_owned());
                continue;
            }
            missing.push(name);
            if share >= SHORTEST_EXCERPT {
                instructions.text += &section[..section.floor_char_boundary(share - CUT_MARK.len())];
                instructions.text += CUT_MARK;
            }
        }
        if !missing.is_empty() {
            let footer = format!(
                "\n\nBefore you use one of these servers, give its name to `search_tools` for its full instructions: {}",
                quoted(missing.into_iter(), ", ")
            );
            instructions.text += &footer[..footer.floor_char_boundary(FOOTER_BUDGET)];
        }
        instructions
    }
}

/// The most that any one may take, so that all fit in `room`. Of 100, 900 and 2,000 in 1,000 it is 450.
fn even_share(mut sizes: Vec<usize>, mut room: usize) -> usize {
    sizes.sort_unstable();
    for (at, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - at);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_instructions_fit_and_each_server_is_whole_or_named() {
        assert_eq!(even_share(vec![2000, 100, 900], 1000), 450);
        let mut random = fastrand::Rng::with_seed(10);
        for _ in 0..500 {
            let texts: Vec<_> = (0..random.usize(..30))
                .map(|at| (format!("s{at}"), "é".repeat(1 << random.usize(..13))))
                .collect();
            let servers: Vec<_> = texts.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
            let Instructions { text, whole } =
                Instructions::within_budget(&"x".repeat(1000), &servers, Vec::new());
            assert!(text.len() <= BUDGET);
            for (name, own) in &texts {
                let expected =
                    if whole.contains(name) { format!("{name}\n{own}") } else { format!("`{name}`") };
                assert!(text.contains(&expected), "{name}");
            }
        }
    }
}
