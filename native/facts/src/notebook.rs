//! Jupyter notebooks. Each cell of code is read as Python, and its facts keep their places in the JSON.

use jsonc_parser::ast::{Object, StringLit, Value};

use crate::builder::Builder;

pub fn lower(builder: &mut Builder, source: &str) {
    let parsed = match jsonc_parser::parse_to_ast(source, &Default::default(), &Default::default()) {
        Ok(parsed) => parsed,
        Err(error) => return builder.error(error.range().start as u32, error.kind()),
    };
    let Some(Value::Object(notebook)) = parsed.value else { return };
    if language_of(&notebook).is_some_and(|language| !language.eq_ignore_ascii_case("python")) {
        return;
    }
    let cells = notebook.get_array("cells").into_iter().flat_map(|cells| &cells.elements);
    for cell in cells.filter_map(Value::as_object) {
        if cell.get_string("cell_type").is_some_and(|kind| kind.value == "code") {
            let Cell { code, places } = Cell::of(cell, source);
            let place = |pos: u32| places.get(pos as usize).copied().unwrap_or(source.len() as u32);
            builder.relocated(place, |builder| crate::python::lower(builder, &code));
        }
    }
    // IPython takes more than Python does.
    builder.facts.errors.clear();
}

fn language_of<'a>(notebook: &'a Object) -> Option<&'a str> {
    let metadata = notebook.get_object("metadata")?;
    let of_kernel = metadata.get_object("kernelspec").and_then(|kernel| kernel.get_string("language"));
    Some(&of_kernel.or_else(|| metadata.get_object("language_info")?.get_string("name"))?.value)
}

#[derive(Default)]
struct Cell {
    code: String,
    /// The position in the file of each byte of `code`, and of its end.
    places: Vec<u32>,
}

impl Cell {
    fn of(cell: &Object, source: &str) -> Self {
        let strings: Vec<_> = match cell.get("source").map(|it| &it.value) {
            Some(Value::Array(lines)) => lines.elements.iter().filter_map(Value::as_string_lit).collect(),
            Some(Value::StringLit(whole)) => vec![whole],
            _ => Vec::new(),
        };
        let mut cell = Self::default();
        strings.iter().for_each(|string| cell.append(string, source));
        cell.places.extend(strings.last().map(|last| last.range.end as u32 - 1));
        cell.code = without_magics(&cell.code);
        cell
    }

    fn append(&mut self, string: &StringLit, source: &str) {
        let mut at = string.range.start + 1;
        for letter in string.value.chars() {
            self.places.extend(std::iter::repeat_n(at as u32, letter.len_utf8()));
            at += match source.as_bytes().get(at..) {
                Some([b'\\', b'u', ..]) => "\\u0000".len() * letter.len_utf16(),
                Some([b'\\', ..]) => 2,
                _ => letter.len_utf8(),
            };
        }
        self.code += &string.value;
    }
}

/// Makes a comment of each line such as `%load_ext` or `!ls`, and empties a cell in another language.
fn without_magics(code: &str) -> String {
    let runs_python = ["%%time", "%%capture", "%%prun"].iter().any(|magic| code.starts_with(magic));
    if code.starts_with("%%") && !runs_python {
        return String::new();
    }
    let mut python = String::with_capacity(code.len());
    for line in code.split_inclusive('\n') {
        match line.trim_start().as_bytes() {
            [b'%' | b'!', b'%' | b'a'..=b'z', ..] => python += &line.replacen(['%', '!'], "#", 1),
            _ => python += line,
        }
    }
    python
}
