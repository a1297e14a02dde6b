//! Where each word is in a long text that is searched again and again, as it is when every symbol in it is asked about.

use std::borrow::Cow;
use std::ops::Range;

use super::spellings::Spellings;
use crate::words::{self, Word};

pub(super) struct Concordance<'a> {
    pub text: Cow<'a, str>,
    /// Each word with its offset, sorted.
    places: Vec<(Word, u32)>,
}

impl<'a> Concordance<'a> {
    pub fn of(text: Cow<'a, str>) -> Self {
        let mut places = Vec::new();
        words::for_each_place(&text, |word, offset| places.push((word, offset as u32)));
        places.sort_unstable();
        Self { text, places }
    }

    fn places_of(&self, word: Word) -> &[(Word, u32)] {
        &self.places
            [self.places.partition_point(|it| it.0 < word)..self.places.partition_point(|it| it.0 <= word)]
    }

    /// The same as [`Spellings::find`] in all of the text.
    pub fn find(&self, spellings: &Spellings) -> Vec<Range<usize>> {
        let mut near = Vec::new();
        for words in spellings.word_lists() {
            let Some(rarest) =
                words.iter().map(|&word| self.places_of(word)).min_by_key(|places| places.len())
            else {
                return spellings.find(&self.text);
            };
            near.extend(rarest.iter().map(|&(_, offset)| offset as usize));
        }
        spellings.find_near(&self.text, &near)
    }
}
