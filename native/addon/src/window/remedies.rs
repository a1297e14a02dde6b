//! A failure's advice is written for an agent, which has tools. A person in the editor has commands and buttons.

/// What the advice says to an agent, and what it says to a person instead.
const REWORDINGS: [(&str, &str); 10] = [
    ("let it go with keep_edit", "then choose Keep on its row"),
    ("have it saved or reverted in the editor", "save or revert it"),
    (", or ask its author to", ""),
    (
        "status has the ids; for a week after an edit ends, list_edits gives",
        "for a week after an edit ends, `patchbay edits --ended` gives",
    ),
    ("call `doctor`", "run \"Patchbay: Doctor\""),
    ("`stop_session` ends", "\"Patchbay: Stop Session\" ends"),
    ("Only the user can change that, in their", "You can change that in your"),
    ("The user can", "You can"),
    ("Ask the user to run", "Run"),
    ("ask the user to ", ""),
];

/// Rewords the advice, which is the lines that begin with a dash. The rest may quote the user's own code.
pub(super) fn for_person(failure: &str) -> String {
    let mut lines = Vec::new();
    for line in failure.lines() {
        let mut line = line.to_owned();
        if line.starts_with("- ") {
            for (for_agent, for_person) in REWORDINGS {
                line = line.replace(for_agent, for_person);
            }
        }
        lines.push(line);
    }
    lines.join("\n")
}
