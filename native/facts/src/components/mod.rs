//! Vue and Svelte components: their scripts are TypeScript, and so are the expressions in their markup.

mod markup;
pub mod svelte;
pub mod vue;

use self::markup::{Tag, Token};
use crate::builder::Builder;
use crate::{DefId, Dialect, Flags, ScopeId, typescript};

/// Lowers all the script blocks as one module, and returns their tags.
fn lower_scripts<'t>(builder: &mut Builder, text: &str, tokens: &'t [Token]) -> Vec<&'t Tag> {
    let mut tags = Vec::new();
    // Blanking the markup keeps every offset.
    let mut code = String::with_capacity(text.len());
    for token in tokens {
        let Token::Raw(tag, content) = token else { continue };
        let is_code =
            tag.attribute(text, "type").is_none_or(|kind| kind == "module" || kind.ends_with("script"));
        if &text[tag.name.clone()] == "script" && is_code {
            // The semicolon keeps one block from running into the next.
            code.push_str(&" ".repeat(content.start - code.len() - 1));
            code.push(';');
            code.push_str(&text[content.clone()]);
            tags.push(tag);
        }
    }
    let dialect = match tags.iter().find_map(|tag| tag.attribute(text, "lang")) {
        Some("ts" | "typescript") => Dialect::TypeScript,
        Some("tsx") => Dialect::Tsx,
        _ => Dialect::JavaScript,
    };
    typescript::lower(builder, &code, dialect);
    builder[DefId::NONE].flags = builder[DefId::NONE].flags.difference(Flags::GLOBAL);
    tags
}

/// A tag with a capital or a dot is a component that the script has a name for. Any other is no use of a name.
fn is_component(tag: &str) -> bool {
    (tag.starts_with(char::is_uppercase) || tag.contains('.')) && !tag.contains(['-', ':'])
}

fn lower_tag_name(builder: &mut Builder, text: &str, name: std::ops::Range<usize>) {
    let written = &text[name.clone()];
    let root = written.split('.').next().unwrap_or_default();
    if is_component(written) && builder.visible_binding(root).is_some() {
        typescript::fragments::expression(builder, text, name);
    }
}

/// The elements that are open, each with the scope to restore when it closes.
#[derive(Default)]
struct OpenElements<'t>(Vec<(&'t str, ScopeId)>);

impl<'t> OpenElements<'t> {
    /// Markup that nests deeper is not balanced, and looking names up through it would take long.
    const MAX_DEPTH: usize = 200;

    fn open(&mut self, name: &'t str, outer: ScopeId, builder: &mut Builder) {
        if self.0.len() < Self::MAX_DEPTH {
            self.0.push((name, outer));
        } else {
            builder.scope = outer;
        }
    }

    /// Also closes what was left open inside it, such as a `<li>`.
    fn close(&mut self, name: &str, builder: &mut Builder) {
        if let Some(at) = self.0.iter().rposition(|(open, _)| *open == name) {
            builder.scope = self.0[at].1;
            self.0.truncate(at);
        }
    }
}
