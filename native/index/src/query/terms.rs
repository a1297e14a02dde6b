//! The terms of each definition, weighted by the part of it that they stand in, as BM25F has it.

use patchbay_facts::Kind;
use rustc_hash::FxHashMap;

use super::words::{Vocabulary, identifiers, whole_term};
use super::{Query, Scope};
use crate::derived::{Posting, Term, Terms};
use crate::paths;
use crate::sources::{DefRef, FileId};

/// How much a word counts in a part of a definition, and that part's usual length.
#[derive(Clone, Copy)]
struct Part {
    for_questions: f32,
    for_reports: f32,
    usual_length: f32,
    /// A fix is more often in a long function, so for a report the usual length is taken this many times.
    stretch: f32,
}

const NAME: Part = Part { for_questions: 3.0, for_reports: 3.0, usual_length: 3.0, stretch: 1.0 };
const SUMMARY: Part = Part { for_questions: 2.0, for_reports: 2.0, usual_length: 6.0, stretch: 1.0 };
const DOC: Part = Part { for_questions: 0.4, for_reports: 0.4, usual_length: 15.0, stretch: 1.0 };
const OWNER: Part = Part { for_questions: 0.7, for_reports: 1.5, usual_length: 3.0, stretch: 1.0 };
const PATH: Part = Part { for_questions: 0.7, for_reports: 1.0, usual_length: 4.0, stretch: 1.0 };
const BODY: Part = Part { for_questions: 0.5, for_reports: 1.0, usual_length: 20.0, stretch: 8.0 };
/// BM25's `b`.
const LENGTH_EFFECT: f32 = 0.85;

impl<'a> Query<'a> {
    pub(super) fn terms_in(&self, scope: &Scope) -> Vec<(FileId, &'a Terms)> {
        let sources = self.sources;
        let mut vocabulary = Vocabulary::new();
        let terms_of =
            |file| (file, sources.file(file).terms.get_or_init(|| self.terms(file, &mut vocabulary)));
        self.indexed_files_in(scope).into_iter().map(terms_of).collect()
    }

    /// The few of the `wanted` words that count most in a definition. Each comes with its term and its worth.
    pub(super) fn shared_words<'w>(
        &self,
        def: DefRef,
        wanted: impl Iterator<Item = (Term, f32, &'w str)>,
    ) -> Option<String> {
        let postings = &self.sources.file(def.file).terms.get()?.postings;
        let rate = |(term, worth, word)| {
            let weight = postings
                [postings.binary_search_by_key(&(term, def.id), |it| (it.term, it.def)).ok()?]
            .for_reports;
            Some((worth * weight / (weight + 2.0), word))
        };
        let mut shared: Vec<(f32, &str)> = wanted.filter_map(rate).collect();
        shared.sort_by(|a, b| b.0.total_cmp(&a.0));
        let words: Vec<_> = shared.iter().take(3).map(|(_, word)| format!("{word:.40}")).collect();
        (!words.is_empty()).then(|| format!("has {}", words.join(", ")))
    }

    /// The first sentence of a definition's doc, and what follows.
    pub(super) fn summary_and_rest(&self, def: DefRef) -> (&'a str, &'a str) {
        let doc = self.docstring(def).or_else(|| self.comment_above(def)).unwrap_or_default();
        let doc = doc.trim_start_matches(|it: char| !it.is_alphanumeric());
        let ends = [". ", ".\n", ".\r", "\n\n", "\r\n\r\n", "@param", ":param"];
        doc.split_at(ends.iter().filter_map(|end| doc.find(end)).min().unwrap_or(doc.len()))
    }

    /// The code in a definition's `body`, or in the start of it.
    pub(super) fn after_docstring<'b>(&self, def: DefRef, body: &'b str) -> &'b str {
        self.docstring(def).and_then(|docstring| body.split_once(docstring)).map_or(body, |(_, rest)| rest)
    }

    fn terms(&self, file: FileId, vocabulary: &mut Vocabulary<'a>) -> Terms {
        let text = self.sources.text(file);
        let path = paths::without_extension(self.sources.path(file));
        let mut postings = Vec::new();
        let mut symbols = 0;
        for def in self.symbols_of(file).filter(|&def| self.sources.def(def).kind != Kind::Module) {
            let it = self.sources.def(def);
            let (summary, doc) = self.summary_and_rest(def);
            let header = text.slice(it.pos + self.name(def).len() as u32, it.header_end);
            // A class's members are definitions of their own.
            let body = if it.kind.has_members() { "" } else { text.slice(it.header_end, it.end) };
            let body = self.after_docstring(def, body);
            let owner = self.sources.owner(def);
            let parts: [(&[&str], Part); 6] = [
                (&[self.name(def)], NAME),
                (&[summary], SUMMARY),
                (&[doc], DOC),
                (&[if owner.id.is_some() { self.name(owner) } else { "" }], OWNER),
                (&[path], PATH),
                (&[header, body], BODY),
            ];
            let mut weights = FxHashMap::<Term, (f32, f32)>::default();
            for (texts, part) in parts {
                let mut terms = Vec::new();
                texts.iter().for_each(|text| terms.extend(vocabulary.terms(text)));
                let length = |usual: f32| 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * terms.len() as f32 / usual;
                let for_questions = part.for_questions / length(part.usual_length);
                let for_reports = part.for_reports / length(part.usual_length * part.stretch);
                terms.extend(texts.iter().flat_map(|text| identifiers(text)).filter_map(whole_term));
                for term in terms {
                    let weight = weights.entry(term).or_default();
                    *weight = (weight.0 + for_questions, weight.1 + for_reports);
                }
            }
            let posting = |(term, (for_questions, for_reports))| Posting {
                term,
                def: def.id,
                for_questions,
                for_reports,
            };
            postings.extend(weights.into_iter().map(posting));
            symbols += 1;
        }
        postings.sort_unstable_by_key(|it| (it.term, it.def));
        let whole = identifiers(path).filter_map(whole_term);
        Terms { postings: postings.into(), symbols, path: vocabulary.terms(path).chain(whole).collect() }
    }
}
