//! From TypeScript to JavaScript, and from a stack trace back to the script's own lines.

use std::path::Path;

use oxc_allocator::Allocator;
use oxc_codegen::{Codegen, CodegenOptions};
use oxc_parser::Parser;
use oxc_semantic::SemanticBuilder;
use oxc_span::SourceType;
use oxc_transformer::{TransformOptions, Transformer};
use patchbay_tool::execution::{Finding, Place};

use crate::script::Script;

/// The name by which a stack trace knows the compiled script.
pub const FILE_NAME: &str = "patchbay-script.js";
const MAX_FRAMES: usize = 5;

/// A line and a column, from 0.
type Position = (u32, u32);

pub struct Compiled {
    pub javascript: String,
    /// Each token's position in the JavaScript and in [`Script::text`], in order.
    tokens: Vec<(Position, Position)>,
}

pub fn compile(script: &Script) -> Result<Compiled, Finding> {
    let allocator = Allocator::default();
    let path = Path::new("script.ts");
    let parsed = Parser::new(&allocator, &script.text, SourceType::ts().with_script(true)).parse();
    let mut program = parsed.program;
    let mut problems = parsed.diagnostics;
    if problems.is_empty() {
        let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
        let transformer = Transformer::new(&allocator, path, &TransformOptions::default());
        problems = transformer.build_with_scoping(scoping, &mut program).diagnostics;
    }
    if let Some(error) = problems.iter().next() {
        let place = script.place(error.labels.first().map_or(0, |label| label.offset() as usize));
        return Err(Finding { place, message: error.message.to_string() });
    }
    let options = CodegenOptions { source_map_path: Some(path.into()), ..CodegenOptions::default() };
    let generated = Codegen::new().with_options(options).build(&program);
    let tokens = generated.map.iter().flat_map(|map| map.get_tokens());
    let tokens =
        tokens.map(|it| ((it.get_dst_line(), it.get_dst_col()), (it.get_src_line(), it.get_src_col())));
    Ok(Compiled {
        tokens: tokens.collect(),
        javascript: format!("{}\n//# sourceURL={FILE_NAME}", generated.code),
    })
}

impl Compiled {
    /// The script's own frames among those of any runtime's stack trace.
    pub fn trace(&self, script: &Script, stack: &str) -> Vec<Place> {
        let place = |frame: &str| {
            let mut numbers =
                frame.lines().next()?.trim_end_matches(')').split(':').flat_map(str::parse::<u32>);
            let line = numbers.next()?.checked_sub(1)?;
            let column = numbers.next().unwrap_or(1).saturating_sub(1);
            let on_line = || self.tokens.iter().filter(|(generated, _)| generated.0 == line);
            let (_, (line, units)) =
                on_line().rfind(|(generated, _)| generated.1 <= column).or(on_line().next())?;
            Some(script.place(script.offset_at(*line, *units)))
        };
        let mut places: Vec<_> = stack.split(FILE_NAME).skip(1).take(100).filter_map(place).collect();
        places.dedup();
        places.truncate(MAX_FRAMES);
        places
    }
}
