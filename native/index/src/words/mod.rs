//! The words of a text, so that a search for a name opens only the files that may have it.
//!
//! A text's words are its runs of ASCII letters, digits and single underscores, and each two of those that a hyphen
//! joins. `a.price__gt = my-name` has the words `a`, `price`, `gt`, `my`, `name` and `my-name`. Wherever a name
//! stands whole, the text has all of the name's own words. Only their hashes are kept. `getPrice`, `setPrice` and
//! `isPrice` count as one word, so one lookup serves all three. Numbers are no words.

mod postings;

use std::ops::Range;

use patchbay_facts::Name;
use xxhash_rust::xxh3::xxh3_64;

pub(crate) use self::postings::{Postings, Slot};

pub(crate) type Word = u32;

pub(crate) const ACCESSOR_PREFIXES: [&str; 3] = ["get", "set", "is"];

const BUCKETS: usize = 4096;

/// Words in no order. Some may come twice.
#[derive(Clone, Default)]
pub(crate) struct Words(pub Box<[Word]>);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut words = Vec::new();
        add_words(text, &mut words);
        if let Some(unescaped) = without_escaped_letters(text) {
            add_words(&unescaped, &mut words);
        }
        if words.len() > BUCKETS {
            words.sort_unstable();
            words.dedup();
        }
        Self(words.into())
    }

    pub fn has_all(&self, words: &[Word]) -> bool {
        words.iter().all(|word| self.0.contains(word))
    }
}

fn add_words(text: &str, words: &mut Vec<Word>) {
    // Most words come again and again, and the latest in each bucket catches nearly all of those.
    let mut latest = [0; BUCKETS];
    let mut batch = [0; 256];
    let mut count = 0_u8;
    for_each_place(text, |word, _| {
        // Written in any case and kept if new, since a processor could not predict a branch on that.
        batch[usize::from(count)] = word;
        count += u8::from(std::mem::replace(&mut latest[word as usize % BUCKETS], word) != word);
        if count == u8::MAX {
            words.extend(&batch[..usize::from(std::mem::take(&mut count))]);
        }
    });
    words.extend(&batch[..usize::from(count)]);
}

/// A name may be spelled `\x41`, `\u0041` or `\u{41}` for `A`. `None` if the text has no such escape.
fn without_escaped_letters(text: &str) -> Option<String> {
    let mut unescaped = String::new();
    let mut copied = 0;
    for at in memchr::memchr_iter(b'\\', text.as_bytes()) {
        let (digits, length) = match text.as_bytes()[at + 1..] {
            [b'x', ..] => (at + 2, 4),
            [b'u', b'0', b'0', ..] => (at + 4, 6),
            [b'u', b'{', _, _, b'}', ..] => (at + 3, 6),
            _ => continue,
        };
        let code = text.get(digits..digits + 2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        if let Some(letter) = code.filter(|code| code.is_ascii_alphanumeric() || *code == b'_') {
            unescaped.push_str(&text[copied..at]);
            unescaped.push(letter.into());
            copied = at + length;
        }
    }
    (copied > 0).then(|| unescaped + &text[copied..])
}

/// The words that a text must have to hold `spelling`.
pub(crate) fn words_in(spelling: &str) -> Vec<Word> {
    let mut words = Vec::new();
    for_each_place(spelling, |word, _| words.push(word));
    // A hyphenated pair comes last, and is the rarest.
    words.reverse();
    words
}

/// A made-up word, which a file has if its code defines or uses `name`.
pub(crate) fn naming_of(name: Name) -> Word {
    name.hash_value() as Word
}

/// A made-up word, which a file has if it defines `name`.
pub(crate) fn definition_of(name: Name) -> Word {
    (name.hash_value() >> 32) as Word
}

/// Of the first `length` bytes of `rest`, which are one or more. It is never 0.
#[inline(always)]
fn hash(rest: &[u8], length: usize) -> Word {
    let (low, high) = head(rest, length);
    let start = (low as u32).to_le_bytes();
    let is_accessor = ((start[..3] == *b"get") | (start[..3] == *b"set")) & start[3].is_ascii_uppercase();
    let is_question = (start[..2] == *b"is") & start[2].is_ascii_uppercase();
    if is_accessor | is_question | (length > 16) {
        return hash_rare(&rest[..length], if is_accessor { 3 } else { 2 * usize::from(is_question) });
    }
    let product = u128::from(low ^ 0x9E37_79B9_7F4A_7C15) * u128::from(high ^ 0xD6E8_FEB8_6659_FD93);
    (((product >> 32) ^ (product >> 64)) as Word).max(1)
}

#[inline(never)]
fn hash_rare(word: &[u8], prefix: usize) -> Word {
    (xxh3_64(&word[prefix..]) as Word ^ Word::from(prefix > 0)).max(1)
}

/// The first `length` bytes, up to 16. Masking them needs no branch on the length, which a processor could not predict.
#[inline(always)]
fn head(bytes: &[u8], length: usize) -> (u64, u64) {
    const MASKS: [u128; 17] = {
        let mut masks = [0; 17];
        let mut length = 1;
        while length <= 16 {
            masks[length] = u128::MAX >> (128 - 8 * length);
            length += 1;
        }
        masks
    };
    let sixteen = bytes.first_chunk().copied().unwrap_or_else(|| padded(bytes));
    let kept = u128::from_le_bytes(sixteen) & MASKS[length.min(16)];
    (kept as u64, (kept >> 64) as u64)
}

#[cold]
fn padded<const N: usize>(bytes: &[u8]) -> [u8; N] {
    let mut all = [0; N];
    all[..bytes.len()].copy_from_slice(bytes);
    all
}

/// Visits each word with its offset.
#[inline(always)]
pub(crate) fn for_each_place(text: &str, mut visit: impl FnMut(Word, usize)) {
    let bytes = text.as_bytes();
    let mut previous = 0..0;
    for_each_run(bytes, |run| {
        if !bytes[run.start].is_ascii_digit() {
            visit(hash(&bytes[run.start..], run.len()), run.start);
        }
        if matches!(bytes.get(run.start.wrapping_sub(1)), Some(b'\\' | b'-')) {
            for_each_further_word(text, &previous, &run, &mut visit);
        }
        previous = run;
    });
}

/// The words that `run` makes without an escape at its start, and with the run before it.
#[inline(never)]
fn for_each_further_word(
    text: &str,
    previous: &Range<usize>,
    run: &Range<usize>,
    visit: &mut dyn FnMut(Word, usize),
) {
    let bytes = text.as_bytes();
    let unescaped = |run: &Range<usize>| {
        let is_escaped = run.len() > 1 && ends_with_escape(&text[..=run.start]);
        is_escaped.then(|| run.start + if bytes[run.start + 1] == b'_' { 2 } else { 1 })
    };
    let is_pair = bytes[run.start - 1] == b'-' && !previous.is_empty() && run.start == previous.end + 1;
    let starts = if is_pair { [Some(previous.start), unescaped(previous)] } else { [unescaped(run), None] };
    for start in starts.into_iter().flatten().filter(|&start| !bytes[start].is_ascii_digit()) {
        visit(hash(&bytes[start..], run.end - start), start);
    }
}

/// Visits each run of letters, digits and single underscores between them.
///
/// Every byte of a workspace passes through here, so it goes by blocks of 64, with a bit for each byte. For
/// `a_b c__d` the bits of letters are `10101001`. An underscore between two of those joins them: `11101001`.
/// A run starts or ends wherever a bit differs from the one before.
#[inline(always)]
fn for_each_run(bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let letter_at = |offset: usize| u64::from(bytes.get(offset).is_some_and(u8::is_ascii_alphanumeric));
    let (blocks, rest) = bytes.as_chunks::<64>();
    let last = padded(rest);
    // The start of a run that goes on from an earlier block.
    let mut open = None;
    for (offset, block) in (0usize..).step_by(64).zip(blocks.iter().chain([&last])) {
        let letters = bits_where(block, |byte| {
            ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10)
        });
        let follow_letter = letters << 1 | letter_at(offset.wrapping_sub(1));
        let precede_letter = letters >> 1 | letter_at(offset + 64) << 63;
        let inside = letters | bits_where(block, |byte| byte == b'_') & follow_letter & precede_letter;
        let edges = inside ^ (inside << 1 | u64::from(open.is_some()));
        let (mut starts, mut ends) = (edges & inside, edges & !inside);
        let take_first = |bits: &mut u64| {
            let first = offset + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            first
        };
        while ends != 0 {
            let start = open.take().unwrap_or_else(|| take_first(&mut starts));
            visit(start..take_first(&mut ends));
        }
        if starts != 0 {
            open = Some(take_first(&mut starts));
        }
    }
}

fn bits_where(block: &[u8; 64], holds: impl Fn(u8) -> bool) -> u64 {
    // Multiplying by this gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags = block.map(|byte| u8::from(holds(byte)));
    let eights = flags.as_chunks::<8>().0.iter().rev();
    eights.fold(0, |bits, &eight| bits << 8 | u64::from_le_bytes(eight).wrapping_mul(GATHER) >> 56)
}

/// In a string or a notebook, `\n` before a name is white space, and no part of it.
pub(crate) fn ends_with_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'\\', b'n' | b'r' | b't'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_found_whatever_escapes_spell_it() {
        let words = Words::of(r#"a["\x74otal"] = pr\u0069ce + \u{74}ax"#);
        assert!(words.has_all(&words_in("total price tax")));
    }

    #[test]
    fn runs_are_found_across_blocks_as_byte_by_byte() {
        let mut random = fastrand::Rng::with_seed(14);
        for length in (0..200).chain(0..200) {
            let bytes: Vec<u8> =
                (0..length).map(|_| *random.choice(b"azAZ09__ @[`{/:\xc3").unwrap()).collect();
            let is_letter = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
            let joins = |at: usize| bytes[at] == b'_' && is_letter(at.wrapping_sub(1)) && is_letter(at + 1);
            let inside: Vec<_> = (0..length).filter(|&at| is_letter(at) || joins(at)).collect();
            let expected: Vec<_> =
                inside.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len()).collect();
            let mut found = Vec::new();
            for_each_run(&bytes, |run| found.push(run));
            assert_eq!(found, expected, "{bytes:?}");
        }
    }
}
