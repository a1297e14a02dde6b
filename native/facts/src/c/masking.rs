//! Hides from the parser the macros that would break it, without knowing what they stand for.
//!
//! A declaration has room for one type and one name. So in a run of words such as `API int FAR count`, or
//! `Mutex lock GUARDED_BY(owner)`, the names beyond those must be macros, and the ones that look most like
//! macros are hidden. They are still uses, which the lowering adds from [`Masker::hidden`].
//!
//! A macro may also take a type or an operator as an argument, as in `cast(Node *, p)`. Such an argument is cut
//! down to what parses as an expression: `cast(Node  , p)`.

use std::ops::Range;

use super::words::{WordClass, class_of, is_name, looks_like_macro};
use crate::preprocessor::{Blanked, Token, partners};

/// How far back the `<` of a `>` is looked for.
const MAX_TEMPLATE_TOKENS: usize = 200;

pub struct Masker<'a, 's> {
    tokens: &'a [Token<'s>],
    partners: Vec<Option<usize>>,
    text: &'a mut Blanked,
    hidden: Vec<Token<'s>>,
}

/// A name in a run of words, with its qualifiers and, if it looks like a macro, its arguments.
struct Name {
    tokens: Range<usize>,
    is_macro_like: bool,
    has_arguments: bool,
}

/// Blanks what must not be parsed, and returns those tokens.
pub fn mask<'s>(tokens: &[Token<'s>], text: &mut Blanked) -> Vec<Token<'s>> {
    let mut masker = Masker { tokens, partners: partners(tokens), text, hidden: Vec::new() };
    let mut index = 0;
    while index < tokens.len() {
        if tokens[index].is_word() {
            index = masker.run_of_words(index);
        } else {
            if tokens[index].text == "(" && masker.is_call_in_expression(index) {
                masker.simplify_arguments(index);
            }
            index += 1;
        }
    }
    masker.hidden
}

impl<'s> Masker<'_, 's> {
    fn text_at(&self, index: usize) -> &'s str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn text_before(&self, index: usize) -> &'s str {
        self.text_at(index.wrapping_sub(1))
    }

    fn class_at(&self, index: usize) -> Option<WordClass> {
        self.tokens.get(index).filter(|token| token.is_word()).map(|token| class_of(token.text))
    }

    fn hide(&mut self, indexes: Range<usize>) {
        for token in &self.tokens[indexes] {
            self.text.blank(token.range());
            self.hidden.push(*token);
        }
    }

    fn name_at(&self, start: usize) -> Name {
        let mut end = start + 1;
        while self.text_at(end) == "::" && self.class_at(end + 1) == Some(WordClass::Name) {
            end += 2;
        }
        let is_macro_like = end == start + 1 && looks_like_macro(self.text_at(start));
        // In `HANDLE (*open)(…)`, the brackets are a declarator's.
        let takes_arguments = is_macro_like && self.text_at(end) == "(" && !self.is_bracketed_declarator(end);
        match self.partners.get(end).copied().flatten().filter(|_| takes_arguments) {
            Some(close) => Name { tokens: start..close + 1, is_macro_like, has_arguments: true },
            None => Name { tokens: start..end, is_macro_like, has_arguments: false },
        }
    }

    /// As in `(*open)(…)` or `(open)(…)`.
    fn is_bracketed_declarator(&self, open: usize) -> bool {
        self.text_at(open) == "(" && self.partners[open].is_some_and(|close| self.text_at(close + 1) == "(")
    }

    /// Masks the run of words at `start`, and returns where to go on.
    fn run_of_words(&mut self, start: usize) -> usize {
        let mut names: Vec<Name> = Vec::new();
        let mut room = self.room_after(start);
        let mut index = start;
        while let Some(class) = self.class_at(index) {
            match class {
                WordClass::Name => {
                    let name = self.name_at(index);
                    index = name.tokens.end;
                    names.push(name);
                    continue;
                }
                WordClass::Qualifier => {}
                // Nothing but a macro stands before these, except that a type may before `operator`.
                _ => {
                    let is_operator = self.text_at(index) == "operator";
                    let kept = usize::from(is_operator).min(names.len());
                    names.drain(..names.len() - kept).for_each(|name| self.hide(name.tokens));
                    if class == WordClass::Keyword {
                        return index + 1;
                    }
                    room = if class == WordClass::BasicType { 1 } else { 2 };
                    if class == WordClass::Tag {
                        index = self.hide_before_class_name(index);
                    }
                }
            }
            index += 1;
        }
        let Some(last) = names.last() else { return index };
        // The arguments of the last name may be a call's, and hold more to mask.
        let next = if last.has_arguments { last.tokens.start + 1 } else { index };
        let follower = self.text_at(index);
        let is_declarator_next = !last.has_arguments
            && (matches!(follower, "*" | "&") || self.is_bracketed_declarator(index) && names.len() > 1);
        let begins_statement = matches!(self.text_before(start), "" | ";" | "}");
        if begins_statement && matches!(follower, "" | "}") && names.iter().all(|name| name.is_macro_like) {
            room = 0;
        } else if is_declarator_next && (names.len() > 1 || self.class_at(start) != Some(WordClass::Name)) {
            room = room.saturating_sub(1);
        } else if follower == "<" && names[0].is_macro_like && self.text_at(names[0].tokens.start).len() > 2 {
            room = room.min(1);
        } else if room == 0 && !matches!(follower, ";" | "{" | "=" | ":") {
            room = 2;
        }
        // A name such as `uint8_t` is the type, and one before a `[` is what is declared.
        let type_at = names.iter().rposition(|name| self.text_at(name.tokens.end - 1).ends_with("_t"));
        let last_at = names.len() - 1;
        for (at, name) in names.iter_mut().enumerate() {
            name.is_macro_like |= type_at.is_some_and(|type_at| at < type_at && type_at < last_at);
            name.is_macro_like &= !(at == last_at && follower == "[" && !name.has_arguments);
        }
        let is_last_hidden = self.keep_likeliest(names, room);
        if is_last_hidden { index } else { next }
    }

    /// How many names the run at `start` has room for, by what stands before it.
    fn room_after(&self, start: usize) -> usize {
        match self.text_before(start) {
            "*" | "&" => 1,
            ">" if !self.closes_template_parameters(start - 1) => 1,
            ")" => {
                let callee = self.partners[start - 1].map_or(0, |open| open.saturating_sub(1));
                let is_operator = (1..4).any(|back| self.text_at(callee.wrapping_sub(back)) == "operator");
                let is_function = self.class_at(callee) == Some(WordClass::Name) || is_operator;
                let mut names =
                    (start..).map_while(|index| Some((self.class_at(index)?, self.text_at(index))));
                let are_macros =
                    names.all(|(class, word)| class == WordClass::Qualifier || looks_like_macro(word));
                if is_function && are_macros { 0 } else { 2 }
            }
            _ => 2,
        }
    }

    fn closes_template_parameters(&self, close: usize) -> bool {
        let mut depth = 0;
        for index in (close.saturating_sub(MAX_TEMPLATE_TOKENS)..=close).rev() {
            match self.text_at(index) {
                ">" => depth += 1,
                "<" if depth == 1 => return self.text_before(index) == "template",
                "<" => depth -= 1,
                ";" | "{" | "}" => break,
                _ => {}
            }
        }
        false
    }

    /// Hides `API` in `class API Cart {`. Returns the index before the class's name.
    fn hide_before_class_name(&mut self, keyword: usize) -> usize {
        let mut start = keyword + 1;
        while self.class_at(start) == Some(WordClass::Name) {
            let name = self.name_at(start);
            if self.class_at(name.tokens.end) != Some(WordClass::Name) {
                let has_body = matches!(self.text_at(name.tokens.end), "{" | ":" | "final" | "<");
                if has_body || self.text_at(keyword) == "class" && self.text_at(name.tokens.end) == ";" {
                    self.hide(keyword + 1..start);
                    return start - 1;
                }
                break;
            }
            start = name.tokens.end;
        }
        keyword
    }

    /// Hides all but `room` of the names. Returns whether the last is among the hidden.
    fn keep_likeliest(&mut self, mut names: Vec<Name>, room: usize) -> bool {
        let Some(surplus) = names.len().checked_sub(room).filter(|&surplus| surplus > 0) else {
            return false;
        };
        let last = names[names.len() - 1].tokens.start;
        let first_plain =
            names.iter().find(|name| !name.is_macro_like).map_or(usize::MAX, |name| name.tokens.start);
        names.sort_by_key(|name| {
            let is_attribute =
                name.has_arguments && (name.tokens.start != last || name.tokens.start > first_plain);
            (!is_attribute, !name.is_macro_like)
        });
        let is_last_hidden = names[..surplus].iter().any(|name| name.tokens.start == last);
        names.into_iter().take(surplus).for_each(|name| self.hide(name.tokens));
        is_last_hidden
    }

    /// Whether the bracket follows a name that is called, and not one that is declared.
    fn is_call_in_expression(&self, open: usize) -> bool {
        let callee = open.wrapping_sub(1);
        if self.class_at(callee) != Some(WordClass::Name) || self.text_at(callee) == "offsetof" {
            return false;
        }
        match self.text_before(callee) {
            "return" | "else" | "=" | "(" | "," | "?" | "!" | "+" | "-" | "/" | "|" | "[" => true,
            // A constructor is declared so too, but has a name with both cases.
            ";" | "{" | "}" | ")" => {
                let name = self.text_at(callee);
                let has_body =
                    self.partners[open].is_some_and(|close| matches!(self.text_at(close + 1), "{" | ":"));
                !has_body && (looks_like_macro(name) || name.starts_with(char::is_lowercase))
            }
            _ => false,
        }
    }

    fn simplify_arguments(&mut self, open: usize) {
        let Some(close) = self.partners[open] else { return };
        let mut start = open + 1;
        let mut index = start;
        while index <= close {
            match self.text_at(index) {
                "(" => index = self.partners[index].unwrap_or(index),
                // A comma may now be one of a template's or an initializer's.
                "<" | "{" if index > start => return,
                "," | ")" => {
                    self.simplify_argument(start..index);
                    start = index + 1;
                }
                _ => {}
            }
            index += 1;
        }
    }

    fn simplify_argument(&mut self, indexes: Range<usize>) {
        let tokens = &self.tokens[indexes];
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return };
        let is_type_word = |token: &Token| token.is_word() && class_of(token.text) != WordClass::Keyword;
        let is_type = tokens.iter().all(|token| is_type_word(token) || token.text == "*")
            && (last.text == "*" || first.is_word() && !is_name(first))
            && tokens.iter().filter(|token| is_name(token)).count() < 2;
        let is_operator = tokens.len() <= 2 && tokens.iter().all(|token| "+-*/%&|^<>=!".contains(token.text));
        if !is_type && !is_operator {
            return;
        }
        tokens.iter().filter(|token| !is_name(token)).for_each(|token| self.text.blank(token.range()));
        if !tokens.iter().any(is_name) {
            self.text.fill(first.start..first.start + 1, b'0');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::preprocessor::tokens;

    fn masked(code: &str) -> String {
        let mut text = Blanked::of(code);
        mask(&tokens(code), &mut text);
        text.as_str().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn macros_in_declarations_are_hidden() {
        for (code, expected) in [
            ("class API Cart : Base {", "class Cart : Base {"),
            ("API const Item *first(unsigned FAR *p);", "const Item *first(unsigned *p);"),
            ("local state run(void);", "state run(void);"),
            ("API Hook (get_hook) (State *s);", "Hook (get_hook) (State *s);"),
            ("DB db GUARDED_BY(lock); list<int> all GUARDED_BY(lock);", "DB db ; list<int> all ;"),
            ("bool empty() const LOCKS(a) NOEXCEPT {", "bool empty() const {"),
            ("{ Q_OBJECT public: API std::list<int> all(); END }", "{ public: std::list<int> all(); }"),
            ("p = cast(struct node *, apply(+, int));", "p = cast( node , apply(0, 0 ));"),
        ] {
            assert_eq!(masked(code), expected);
        }
    }

    #[test]
    fn plain_code_is_left_alone() {
        for code in [
            "struct FILE_INFO info; DB *db; DWORD const n = A * B; Status TEST_RUN(int n);",
            "template <class T> Node MAKE(T t); T Box<T>::get(); enum { A, B };",
            "if (x) LOG(y); Cart(Item *); void add(Item *, int); Cart operator+(Cart);",
        ] {
            assert_eq!(masked(code), code);
        }
    }
}
