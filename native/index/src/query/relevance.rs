//! Ranks definitions for a question in plain words: BM25F over names, docs, paths and bodies,
//! then the reference graph among the best.

use rustc_hash::FxHashMap;

use super::{
    Query, Relevant, Scope, Visibility,
    words::{LANGUAGES, Trigrams, Vocabulary, identifiers, split_identifier, whole_term},
};
use crate::{derived::Term, sources::DefRef};

/// A longer text is taken for a report.
const MAX_QUESTION_WORDS: usize = 20;
/// BM25's `k1`.
const SATURATION: f32 = 2.0;
/// Below 1, since the rarest word of a question is often only its author's way of putting it.
const RARITY_EXPONENT: f32 = 0.8;
const SYNONYM_EMPHASIS: f32 = 0.3;
/// How much it adds that a name and summary are spelled like the question.
const SPELLING_BONUS: f32 = 0.7;
/// How many of the best matches vote for what they call.
const VOTERS: usize = 12;
const MAX_QUESTION_TERMS: usize = 64;

/// Whether it is a few plain words, and has no line break and nothing that only code or a program's output would.
fn is_question(text: &str) -> bool {
    let text = text.trim();
    let is_code = |word: &str| word.contains('_') && whole_term(word).is_some();
    let is_place = |word: &str| {
        word.trim_matches('.').contains('.') && word.contains(char::is_uppercase) || word.starts_with('/')
    };
    !text.contains(['\n', '`'])
        && !text.contains("Error: ")
        && identifiers(text).count() <= MAX_QUESTION_WORDS
        && !identifiers(text).any(is_code)
        && !text.split_whitespace().any(is_place)
}

impl Query<'_> {
    /// The best matches first, for a question or a whole report.
    pub fn relevant(&mut self, text: &str, scope: &Scope, limit: usize) -> Vec<Relevant> {
        if !is_question(text) {
            return self.relevant_to_report(text, scope, limit);
        }
        let vocabulary = Vocabulary::new();
        let mut words: Vec<_> =
            split_identifier(text).filter_map(|word| Some((vocabulary.term(word)?, 1.0, word))).collect();
        words.sort_by_key(|&(term, ..)| term);
        words.dedup_by_key(|&mut (term, ..)| term);
        let ranked = self.relevant_to_question(text, scope, limit).into_iter();
        let why =
            |def| self.shared_words(def, words.iter().copied()).unwrap_or_else(|| "has a synonym".into());
        ranked.map(|(def, score)| Relevant { def, score, why: why(def) }).collect()
    }

    fn relevant_to_question(&mut self, question: &str, scope: &Scope, limit: usize) -> Vec<(DefRef, f32)> {
        let wanted = question_terms(question, &Vocabulary::new());
        let files = self.terms_in(scope);
        let total = files.iter().map(|(_, terms)| terms.symbols).sum::<usize>() as f32;
        let (mut scores, mut best_possible) = (FxHashMap::<DefRef, f32>::default(), f32::EPSILON);
        for (term, emphasis) in wanted {
            let postings = files.iter().flat_map(|&(file, terms)| {
                let from = &terms.postings[terms.postings.partition_point(|it| it.term < term)..];
                from.iter()
                    .take_while(move |it| it.term == term)
                    .map(move |it| (file.def(it.def), it.for_questions))
            });
            let postings: Vec<_> = postings.collect();
            let rarity = emphasis
                * (1.0 + (total - postings.len() as f32 + 0.5) / (postings.len() as f32 + 0.5))
                    .ln()
                    .powf(RARITY_EXPONENT);
            best_possible += if postings.is_empty() || emphasis == SYNONYM_EMPHASIS { 0.0 } else { rarity };
            for (def, weight) in postings {
                *scores.entry(def).or_default() += rarity * weight / (weight + SATURATION);
            }
        }
        let about_tests =
            split_identifier(question).any(|word| matches!(word, "test" | "tests" | "tested" | "testing"));
        let mut ranked: Vec<_> =
            scores.into_iter().map(|(def, score)| (def, score / best_possible)).collect();
        keep_best(&mut ranked, limit * 4 + 100);
        let spelling = Trigrams::of(question_words(question).iter().map(String::as_str));
        for (def, score) in &mut ranked {
            let words =
                split_identifier(self.name(*def)).chain(split_identifier(self.summary_and_rest(*def).0));
            let likeness = spelling.likeness(&Trigrams::of(words));
            *score *= self.prior(*def, about_tests) * (1.0 + SPELLING_BONUS * likeness)
                / (1.0 + SPELLING_BONUS / 2.0);
        }
        keep_best(&mut ranked, usize::MAX);
        self.spread_over_calls(&mut ranked);
        keep_best(&mut ranked, limit);
        ranked
    }

    /// Whatever the question, some definitions are likelier to be the answer.
    fn prior(&self, def: DefRef, about_tests: bool) -> f32 {
        let kind = self.sources.def(def).kind;
        let by_kind = if kind.is_callable() || kind.has_members() { 1.0 } else { 0.7 };
        let by_place = if !about_tests && self.is_test(def) { 0.5 } else { 1.0 };
        by_kind * by_place * if self.visibility(def) == Visibility::Public { 1.0 } else { 0.97 }
    }

    /// Matches that call each other are likelier to be the mechanism that is asked about.
    fn spread_over_calls(&mut self, ranked: &mut [(DefRef, f32)]) {
        let voters: Vec<_> = ranked
            .iter()
            .take(VOTERS)
            .copied()
            .filter(|&(def, _)| self.sources.def(def).kind.is_callable())
            .collect();
        let mut support = FxHashMap::<DefRef, f32>::default();
        for (voter, vote) in voters {
            for callee in
                self.calls(voter).into_iter().filter_map(|call| call.target).filter(|&callee| callee != voter)
            {
                if let Some(&(_, score)) = ranked.iter().find(|(def, _)| *def == callee) {
                    *support.entry(callee).or_default() += vote;
                    *support.entry(voter).or_default() += score;
                }
            }
        }
        for (def, score) in ranked {
            *score = (*score * (1.0 + 0.25 * support.get(def).copied().unwrap_or(0.0).min(1.0))).min(1.0);
        }
    }
}

fn question_words(question: &str) -> Vec<String> {
    let mut words: Vec<_> =
        split_identifier(question).map(str::to_lowercase).take(MAX_QUESTION_TERMS).collect();
    if words.iter().any(|word| !LANGUAGES.contains(&word.as_str())) {
        words.retain(|word| !LANGUAGES.contains(&word.as_str()));
    }
    words
}

/// The question's terms with their emphasis. Two words may be written as one in code: `file name`.
fn question_terms(question: &str, vocabulary: &Vocabulary) -> Vec<(Term, f32)> {
    let words = question_words(question);
    let single = words.iter().filter_map(|word| Some((vocabulary.term(word)?, 1.0)));
    let joined = words.windows(2).filter_map(|pair| Some((vocabulary.term(&pair.concat())?, 0.5)));
    let mut terms: Vec<_> = single.chain(joined).collect();
    let synonyms: Vec<_> = terms.iter().flat_map(|&(term, _)| vocabulary.synonyms(term)).collect();
    terms.extend(synonyms.into_iter().map(|term| (term, SYNONYM_EMPHASIS)));
    terms.sort_by_key(|&(term, _)| term);
    terms.dedup_by_key(|&mut (term, _)| term);
    terms
}

pub(super) fn keep_best(ranked: &mut Vec<(DefRef, f32)>, count: usize) {
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked.truncate(count);
}
