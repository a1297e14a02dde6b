//! How an inspection reads: the locals in full the first time, and after that what has changed.

use std::fmt;

use super::{Hit, Inspection};

/// Hits are left out from the middle until the text is this short.
const MAX_BYTES: usize = 5000;

fn describe(hit: &Hit, earlier: Option<&Hit>) -> String {
    let from = |hit: &Hit| hit.from.as_ref().map(|frame| format!(" from {frame}")).unwrap_or_default();
    // A hit from another test shows all its locals again.
    let test = |hit: &Hit| hit.from.as_ref().map(|frame| (frame.name.clone(), frame.path.clone()));
    let earlier = earlier.filter(|earlier| test(earlier) == test(hit));
    let moved =
        earlier.filter(|earlier| from(earlier) != from(hit)).map(|_| from(hit) + ":").unwrap_or_default();
    let changed = hit.locals.iter().filter(|it| earlier.is_none_or(|earlier| !earlier.locals.contains(it)));
    let values: Vec<_> =
        changed.chain(&hit.expressions).map(|it| format!("{} = {}", it.name, it.value)).collect();
    match earlier {
        Some(_) if values.is_empty() => format!("\n  #{}{moved} the same", hit.number),
        Some(_) => format!("\n  #{}{moved} {}", hit.number, values.join("; ")),
        None => format!(
            "\n  #{}{}{}",
            hit.number,
            from(hit),
            values.iter().map(|it| format!("\n    {it}")).collect::<String>()
        ),
    }
}

fn describe_all(hits: &[&Hit]) -> String {
    let mut text = String::new();
    let mut earlier: Option<&Hit> = None;
    for &hit in hits {
        let left_out = hit.number - earlier.map_or(0, |it| it.number) - 1;
        if left_out > 0 {
            text += &format!("\n  … {left_out} more");
        }
        text += &describe(hit, earlier.replace(hit));
    }
    text
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "before {}:{} `{}`", self.file_id, self.line, self.text)?;
        if self.hits_total > 1 {
            write!(f, ", {} times, with the locals that changed", self.hits_total)?;
        }
        let mut hits: Vec<_> = self.hits.iter().collect();
        while hits.len() > 2 && describe_all(&hits).len() > MAX_BYTES {
            hits.remove(hits.len() / 2);
        }
        write!(f, ":{}", describe_all(&hits))?;
        self.note.iter().try_for_each(|note| write!(f, "\n  {note}"))
    }
}
