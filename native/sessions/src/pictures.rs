//! The pictures that code in a session shows. Each is kept as a file, for the transcript and the command line.

use std::{
    fs,
    path::{Path, PathBuf},
};

use base64::{Engine, prelude::BASE64_STANDARD};
use patchbay_config::{
    Workspace,
    home::{create_private_dir, entries, write_private},
};
use patchbay_protocol::wire::Object;
use patchbay_tool::execution::{Evaluation, Picture};

use crate::store;

const MAX_PER_ANSWER: usize = 6;
const MAX_BYTES: usize = 1 << 20;
const MAX_FILES_PER_SESSION: usize = 100;
/// The formats that models accept: how a file starts, its media type and its extension.
const FORMATS: [(&[u8], &str, &str); 4] = [
    (b"\x89PNG\r\n\x1a\n", "image/png", "png"),
    (b"\xff\xd8\xff", "image/jpeg", "jpg"),
    (b"GIF8", "image/gif", "gif"),
    (b"RIFF", "image/webp", "webp"),
];

fn folder(workspace: &Workspace) -> PathBuf {
    store::folder(workspace).join("pictures")
}

/// Adds the images of a server's `result` to `evaluation`. Its output says which were left out, and why.
pub(crate) fn collect(workspace: &Workspace, session: &str, result: &Object, evaluation: &mut Evaluation) {
    let blocks: Vec<Object> = result.get("content").unwrap_or_default();
    let images = blocks.iter().filter(|block| block.get::<String>("type").is_some_and(|it| it == "image"));
    let images: Vec<String> = images.filter_map(|block| block.get("data")).collect();
    let mut notes = Vec::new();
    for data in images.iter().take(MAX_PER_ANSWER) {
        match save(&folder(workspace).join(session), data) {
            Ok(picture) => evaluation.pictures.push(picture),
            Err(why) => notes.push(format!("a picture is left out: {why}")),
        }
    }
    if images.len() > MAX_PER_ANSWER {
        notes.push(format!("only the first {MAX_PER_ANSWER} of {} pictures are shown", images.len()));
    }
    for note in notes {
        if !evaluation.output.is_empty() && !evaluation.output.ends_with('\n') {
            evaluation.output.push('\n');
        }
        evaluation.output.push_str(&format!("[{note}]\n"));
    }
}

/// The format is read from the bytes, since a model's API refuses a whole conversation for one wrong label.
fn save(folder: &Path, data: &str) -> Result<Picture, String> {
    let bytes = BASE64_STANDARD.decode(data).map_err(|_| "its data is not base64")?;
    if bytes.len() > MAX_BYTES {
        return Err("it is larger than 1 MiB".into());
    }
    let format = FORMATS.iter().find(|(start, ..)| bytes.starts_with(start));
    let (_, mime_type, extension) = format.ok_or("it is not a PNG, JPEG, GIF or WebP image")?;

    let number_of = |path: &Path| path.file_stem()?.to_str()?.parse::<usize>().ok();
    let number = entries(folder).filter_map(|path| number_of(&path)).max().unwrap_or(0) + 1;
    let path = folder.join(format!("{number}.{extension}"));
    create_private_dir(folder).and_then(|()| write_private(&path, &bytes)).map_err(|it| it.to_string())?;
    for old in entries(folder) {
        if number_of(&old).is_some_and(|it| it + MAX_FILES_PER_SESSION <= number) {
            let _ = fs::remove_file(old);
        }
    }
    Ok(Picture { path, mime_type: (*mime_type).into(), data: data.into() })
}

/// Deletes the pictures of the sessions that are no longer listed.
pub(crate) fn sweep(workspace: &Workspace, stored: &store::Stored) {
    for path in entries(&folder(workspace)) {
        if !stored.sessions.iter().any(|session| path.ends_with(&session.id)) {
            let _ = fs::remove_dir_all(path);
        }
    }
}
