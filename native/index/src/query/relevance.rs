//! Ranks definitions for a question in plain words: BM25F over names, docs, paths and bodies,
//! then the reference graph among the best.

use patchbay_facts::Kind;
use rustc_hash::FxHashMap;

use super::{
    Query, Scope, Visibility,
    words::{LANGUAGES, Trigrams, Vocabulary, split_identifier},
};
use crate::{
    derived::{Term, Terms},
    paths,
    sources::{DefRef, FileId},
};

/// How much a word counts in each part of a definition, and the usual length of that part.
const NAME: (f32, f32) = (3.0, 3.0);
const SUMMARY: (f32, f32) = (2.0, 6.0);
const DOC: (f32, f32) = (0.4, 15.0);
const PLACE: (f32, f32) = (0.7, 5.0);
const BODY: (f32, f32) = (0.5, 20.0);
/// BM25's `k1` and `b`.
const SATURATION: f32 = 2.0;
const LENGTH_EFFECT: f32 = 0.85;
/// Below 1, since the rarest word of a question is often only its author's way of putting it.
const RARITY_EXPONENT: f32 = 0.8;
const SYNONYM_EMPHASIS: f32 = 0.3;
/// How much it adds that a name and summary are spelled like the question.
const SPELLING_BONUS: f32 = 0.7;
/// How many of the best matches vote for what they call.
const VOTERS: usize = 12;
const MAX_QUESTION_TERMS: usize = 64;

impl<'a> Query<'a> {
    /// The best matches first, with scores from 0 to 1.
    pub fn relevant(&mut self, question: &str, scope: &Scope, limit: usize) -> Vec<(DefRef, f32)> {
        let mut vocabulary = Vocabulary::new();
        let wanted = question_terms(question, &vocabulary);
        let sources = self.sources;
        let files: Vec<_> = self
            .indexed_files_in(scope)
            .into_iter()
            .map(|file| (file, sources.file(file).terms.get_or_init(|| self.terms(file, &mut vocabulary))))
            .collect();
        let total = files.iter().map(|(_, terms)| terms.symbols).sum::<usize>() as f32;
        let (mut scores, mut best_possible) = (FxHashMap::<DefRef, f32>::default(), f32::EPSILON);
        for (term, emphasis) in wanted {
            let postings = files.iter().flat_map(|&(file, terms)| {
                let from = &terms.postings[terms.postings.partition_point(|it| it.0 < term)..];
                from.iter()
                    .take_while(move |it| it.0 == term)
                    .map(move |&(_, id, weight)| (file.def(id), weight))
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
        let about_tests = question.contains("test");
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

    /// The first sentence of a definition's doc, and what follows.
    fn summary_and_rest(&self, def: DefRef) -> (&'a str, &'a str) {
        let doc = self.docstring(def).or_else(|| self.comment_above(def)).unwrap_or_default();
        let doc = doc.trim_start_matches(|it: char| !it.is_alphanumeric());
        let ends = [". ", ".\n", ".\r", "\n\n", "\r\n\r\n", "@param", ":param"];
        doc.split_at(ends.iter().filter_map(|end| doc.find(end)).min().unwrap_or(doc.len()))
    }

    fn terms(&self, file: FileId, vocabulary: &mut Vocabulary<'a>) -> Terms {
        let text = self.sources.text(file);
        let path = paths::without_extension(self.sources.path(file));
        let mut postings = Vec::new();
        let mut symbols = 0;
        for def in self.symbols_of(file).filter(|&def| self.sources.def(def).kind != Kind::Module) {
            let it = self.sources.def(def);
            let docstring = self.docstring(def);
            let (summary, doc) = self.summary_and_rest(def);
            let header = text.slice(it.pos + self.name(def).len() as u32, it.header_end);
            // A class's members are definitions of their own.
            let body = if it.kind.has_members() { "" } else { text.slice(it.header_end, it.end) };
            let body =
                docstring.and_then(|docstring| body.split_once(docstring)).map_or(body, |(_, rest)| rest);
            let owner = self.sources.owner(def);
            let parts: [(&[&str], _); 5] = [
                (&[self.name(def)], NAME),
                (&[summary], SUMMARY),
                (&[doc], DOC),
                (&[path, if owner.id.is_some() { self.name(owner) } else { "" }], PLACE),
                (&[header, body], BODY),
            ];
            let mut weights = FxHashMap::<Term, f32>::default();
            for (texts, (weight, usual_length)) in parts {
                let terms: Vec<_> =
                    texts.iter().flat_map(|text| vocabulary.terms(text).collect::<Vec<_>>()).collect();
                let weight =
                    weight / (1.0 - LENGTH_EFFECT + LENGTH_EFFECT * terms.len() as f32 / usual_length);
                terms.into_iter().for_each(|term| *weights.entry(term).or_default() += weight);
            }
            postings.extend(weights.into_iter().map(|(term, weight)| (term, def.id, weight)));
            symbols += 1;
        }
        postings.sort_unstable_by_key(|&(term, id, _)| (term, id));
        Terms { postings: postings.into(), symbols }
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

fn keep_best(ranked: &mut Vec<(DefRef, f32)>, count: usize) {
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    ranked.truncate(count);
}
