//! Ranking tools for a few words.
//!
//! Each word of the query scores in a tool's name, its description and its arguments, by its stem or a
//! little less by a synonym, and counts for more the fewer tools have it. A tool that has every word
//! beats one that has a single word in its name. So "list commits" finds `git_log` ("Shows the commit
//! logs") before `list_directory` and `git_commit`.

use indexmap::IndexSet;
use patchbay_hub::registry::RegisteredTool;
use rust_stemmers::{Algorithm, Stemmer};

const MAX_QUERY_WORDS: usize = 32;
/// What a word counts for in a tool's name, its description, and its arguments.
const WEIGHTS: [f64; 3] = [3.0, 1.5, 0.7];
/// What a word counts for that only starts like the one wanted, or is a synonym.
const NEAR_MATCH: f64 = 0.7;
/// Words that tools' authors use for one another.
const SYNONYMS: [&[&str]; 8] = [
    &["list", "show", "log", "history", "enumerate"],
    &["get", "read", "fetch", "show", "view", "retrieve"],
    &["search", "find", "query", "lookup"],
    &["create", "add", "new", "make", "insert"],
    &["delete", "remove", "drop"],
    &["update", "edit", "modify", "change", "set"],
    &["run", "execute", "evaluate"],
    &["folder", "directory"],
];
const FILLER: [&str; 12] = ["a", "an", "the", "of", "to", "in", "on", "for", "my", "all", "and", "with"];

/// The tools that match, best first. `None` if the query has no word.
pub(super) fn rank<'a>(query: &str, tools: Vec<&'a RegisteredTool>) -> Option<Vec<&'a RegisteredTool>> {
    let stemmer = Stemmer::create(Algorithm::English);
    let stems = |text: &str| -> Vec<String> {
        words(text).iter().map(|word| stemmer.stem(word).into_owned()).collect()
    };
    let mut wanted = words(query);
    if wanted.iter().any(|word| !FILLER.contains(&word.as_str())) {
        wanted.retain(|word| !FILLER.contains(&word.as_str()));
    }
    wanted.truncate(MAX_QUERY_WORDS);
    if wanted.is_empty() {
        return None;
    }

    let fields: Vec<_> = tools.iter().map(|tool| texts_of(tool).map(|text| stems(&text))).collect();
    let synonyms = SYNONYMS.map(|group| stems(&group.join(" ")));
    let mut scores = vec![0.0; tools.len()];
    let mut words_matched = vec![0.0; tools.len()];
    for word in &wanted {
        let stem = stemmer.stem(word).into_owned();
        let alike: Vec<_> = synonyms.iter().filter(|group| group.contains(&stem)).flatten().collect();
        let weights: Vec<_> = fields.iter().map(|fields| weight(&stem, &alike, fields)).collect();
        let holders = weights.iter().filter(|weight| **weight > 0.0).count().max(1);
        let rarity = (1.0 + tools.len() as f64 / holders as f64).ln();
        for (at, weight) in weights.into_iter().enumerate() {
            scores[at] += weight * rarity;
            // A word in an argument's description is too weak a sign to count in full.
            words_matched[at] += f64::min(weight, 1.0);
        }
    }

    let score = |at: usize| if tools[at].name == query { f64::MAX } else { scores[at] * words_matched[at] };
    let mut order: Vec<_> = (0..tools.len()).filter(|at| score(*at) > 0.0).collect();
    order.sort_by(|a, b| score(*b).total_cmp(&score(*a)).then(fields[*a][0].len().cmp(&fields[*b][0].len())));
    Some(order.into_iter().map(|at| tools[at]).collect())
}

fn texts_of(registered: &RegisteredTool) -> [String; 3] {
    let schema = registered.tool.input_schema();
    let mut arguments = String::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        arguments += &format!(" {name} {}", property["description"].as_str().unwrap_or_default());
    }
    [format!("{} {}", registered.server(), registered.tool.name), registered.tool.description(), arguments]
}

fn weight(wanted: &str, synonyms: &[&String], fields: &[Vec<String>; 3]) -> f64 {
    let is_near = |word: &String| {
        let shares_start = word.len().min(wanted.len()) >= 3
            && (word.starts_with(wanted) || word.len() > 3 && wanted.starts_with(word));
        shares_start || synonyms.contains(&word)
    };
    let mut total = 0.0;
    for (words, weight) in fields.iter().zip(WEIGHTS) {
        if words.iter().any(|word| word == wanted) {
            total += weight;
        } else if words.iter().any(is_near) {
            total += weight * NEAR_MATCH;
        }
    }
    total
}

/// In lower case, split at punctuation and at camel humps.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower = false;
    for char in text.chars() {
        spaced.extend((after_lower && char.is_uppercase()).then_some(' '));
        spaced.extend(char.to_lowercase());
        after_lower = char.is_lowercase();
    }
    // Both `GitHub` and `github` should find the server of that name.
    let whole =
        text.split_whitespace().filter(|word| word.chars().all(char::is_alphanumeric)).map(str::to_lowercase);
    let parts =
        spaced.split(|char: char| !char.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from);
    parts.chain(whole).collect::<IndexSet<_>>().into_iter().collect()
}
