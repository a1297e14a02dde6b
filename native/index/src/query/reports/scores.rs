//! BM25 of a report's terms, for each definition, each file and each path.

use patchbay_facts::DefId;

use crate::derived::{Posting, Term, Terms};
use crate::sources::{DefRef, FileId};

/// BM25's `k1`, for a definition and for a file, and its `b`.
const SATURATION: f32 = 2.0;
const FILE_SATURATION: f32 = 4.0;
const LENGTH_EFFECT: f32 = 0.75;

/// Each is from 0 to 1, where 1 is the best of its kind.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub own: f32,
    pub file: f32,
    pub path: f32,
}

pub(super) struct Scores {
    /// Sorted by definition.
    pub all: Vec<(DefRef, Score)>,
    /// What each of the report's terms is worth, by its weight and its rarity.
    pub worth: Vec<f32>,
}

fn rarity(among: usize, having: usize) -> f32 {
    (1.0 + (among as f32 - having as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// The postings of each wanted term that the file has, with the term's index. Both lists are sorted.
fn matches<'t>(terms: &'t Terms, wanted: &[(Term, f32, &str)]) -> Vec<(usize, &'t [Posting])> {
    let mut found = Vec::new();
    let mut rest = &terms.postings[..];
    for (index, &(term, ..)) in wanted.iter().enumerate() {
        rest = &rest[rest.partition_point(|it| it.term < term)..];
        let count = rest.iter().take_while(|it| it.term == term).count();
        if count > 0 {
            found.push((index, &rest[..count]));
        }
    }
    found
}

impl Scores {
    pub fn of(files: &[(FileId, &Terms)], wanted: &[(Term, f32, &str)]) -> Self {
        let found: Vec<_> = files.iter().map(|(_, terms)| matches(terms, wanted)).collect();
        let symbols: usize = files.iter().map(|(_, terms)| terms.symbols).sum();
        let usual_length = files.iter().map(|(_, terms)| terms.postings.len()).sum::<usize>() as f32
            / files.len().max(1) as f32;
        let [mut in_symbols, mut in_files, mut in_paths] = [(); 3].map(|()| vec![0; wanted.len()]);
        for ((_, terms), found) in files.iter().zip(&found) {
            for &(index, postings) in found {
                in_symbols[index] += postings.len();
                in_files[index] += 1;
                in_paths[index] += usize::from(terms.path.contains(&wanted[index].0));
            }
        }
        let worth = |having: &[usize], among| -> Vec<f32> {
            wanted
                .iter()
                .zip(having)
                .map(|(&(_, weight, _), &having)| weight * rarity(among, having))
                .collect()
        };
        let (own_worth, file_worth, path_worth) =
            (worth(&in_symbols, symbols), worth(&in_files, files.len()), worth(&in_paths, files.len()));

        let mut all = Vec::new();
        let mut best = Score::default();
        let mut own: Vec<f32> = Vec::new();
        for (&(file, terms), found) in files.iter().zip(&found) {
            let mut score = Score::default();
            let length = 1.0 - LENGTH_EFFECT + LENGTH_EFFECT * terms.postings.len() as f32 / usual_length;
            own.clear();
            for &(index, postings) in found {
                let mut in_file = 0.0;
                for &Posting { def, for_reports: weight, .. } in postings {
                    own.resize(own.len().max(def.0 as usize + 1), 0.0);
                    own[def.0 as usize] += own_worth[index] * weight / (weight + SATURATION);
                    in_file += weight / length;
                }
                score.file += file_worth[index] * in_file / (in_file + FILE_SATURATION);
                score.path += if terms.path.contains(&wanted[index].0) { path_worth[index] } else { 0.0 };
            }
            for (id, &own) in own.iter().enumerate().filter(|(_, own)| **own > 0.0) {
                all.push((file.def(DefId(id as u32)), Score { own, ..score }));
                best = Score {
                    own: best.own.max(own),
                    file: best.file.max(score.file),
                    path: best.path.max(score.path),
                };
            }
        }
        let share = |value: f32, best: f32| if best > 0.0 { value / best } else { 0.0 };
        for (_, it) in &mut all {
            *it = Score {
                own: share(it.own, best.own),
                file: share(it.file, best.file),
                path: share(it.path, best.path),
            };
        }
        Self { all, worth: own_worth }
    }

    pub fn get(&self, def: DefRef) -> Score {
        self.all.binary_search_by_key(&def, |&(it, _)| it).map(|index| self.all[index].1).unwrap_or_default()
    }
}
