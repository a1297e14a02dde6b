//! Commits with the blobs that each changed, read as git finds them, so that a caller can stop early.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};

use crate::changes::read_blob;
use crate::{Content, Error, Git, Result};

/// These override every setting that would change what is listed, or run a program for it.
const LISTING: [&str; 12] = [
    "-c",
    "log.follow=false",
    "log",
    "-z",
    "--raw",
    "--no-abbrev",
    "--no-renames",
    "--root",
    "--relative",
    "--no-show-signature",
    "--no-color",
    "--encoding=UTF-8",
];
const FORMAT: &str = "--format=%x01%H%x02%P%x02%aN%x02%as%x02%s";

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub author: String,
    pub date: String,
    pub subject: String,
    /// Of a merge, those that differ from every parent.
    pub files: Vec<FileChange>,
}

#[derive(Clone)]
pub struct FileChange {
    pub path: String,
    /// Its blob in each parent that has it.
    pub before: Vec<String>,
    pub after: Option<String>,
}

/// A git that is ended when this is dropped.
pub(crate) struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Log {
    git: Running,
    output: BufReader<ChildStdout>,
    /// The first field of the next commit.
    heading: Option<String>,
}

impl Log {
    fn field(&mut self) -> io::Result<Option<String>> {
        let mut bytes = Vec::new();
        let length = self.output.read_until(0, &mut bytes)?;
        Ok((length > 0).then(|| {
            String::from_utf8_lossy(&bytes).trim_start_matches('\n').trim_end_matches('\0').to_owned()
        }))
    }

    pub fn next_commit(&mut self) -> Result<Option<Commit>> {
        let Some(heading) = self.heading.take().map_or_else(|| self.field(), |it| Ok(Some(it)))? else {
            let mut said = String::new();
            self.git
                .0
                .stderr
                .take()
                .map(|mut errors| io::Read::read_to_string(&mut errors, &mut said))
                .transpose()?;
            return if self.git.0.wait()?.success() {
                Ok(None)
            } else {
                Err(crate::command::failure(said.as_bytes()))
            };
        };
        let mut parts = heading.trim_start_matches('\x01').splitn(5, '\x02').map(str::to_owned);
        let [id, parents, author, date, subject] = [(); 5].map(|()| parts.next().unwrap_or_default());
        let mut files = Vec::new();
        while let Some(field) = self.field()? {
            if field.starts_with('\x01') {
                self.heading = Some(field);
                break;
            }
            // As `:100644 100644 OLD NEW M`, with one more colon, mode and blob for each further parent.
            let parents = field.len() - field.trim_start_matches(':').len();
            if parents > 0 {
                let mut blobs = field
                    .split(' ')
                    .skip(parents + 1)
                    .map(|id| id.contains(|digit| digit != '0').then(|| id.to_owned()));
                let before = blobs.by_ref().take(parents).flatten().collect();
                files.push(FileChange {
                    before,
                    after: blobs.next().flatten(),
                    path: self.field()?.unwrap_or_default(),
                });
            }
        }
        let parents = parents.split_whitespace().map(str::to_owned).collect();
        let [author, subject] = [author, subject].map(|text| format!("{text:.200}"));
        Ok(Some(Commit { id, parents, author, date, subject, files }))
    }
}

/// Gives blobs one at a time.
pub struct Blobs {
    _git: Running,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Blobs {
    /// `None` if it is too large, or is missing from a partial clone.
    pub fn read(&mut self, id: &str, max_size: u64) -> Result<Option<Vec<u8>>> {
        self.input.write_all(format!("{id}\n").as_bytes())?;
        Ok(match read_blob(&mut self.output, max_size)? {
            Content::Bytes(bytes) => Some(bytes),
            Content::Absent | Content::NotRead => None,
        })
    }
}

impl Git {
    /// The commits that lead to `revision`, or to HEAD, newest first. With a path, those that changed that file.
    pub fn log(&self, revision: Option<&str>, path: Option<&str>) -> Result<Log> {
        let start = revision.map(|it| self.commit_id(it)).transpose()?;
        self.log_from(&[start.as_deref().unwrap_or("HEAD")], path.unwrap_or("."))
    }

    /// The same for several commits, given by ids that came from git.
    pub fn log_from(&self, ids: &[&str], path: &str) -> Result<Log> {
        // It is slower, and keeps a shared ancestor after every branch, whatever the clocks said.
        let order: &[&str] = if ids.len() > 1 { &["--date-order"] } else { &[] };
        // Before the first commit, HEAD is missing.
        self.start_log(
            &[&["-c", "--ignore-missing"], order, ids, &["--", &format!(":(literal){path}")]].concat(),
        )
    }

    /// The files that each of these commits changed.
    pub fn changes_of(&self, ids: &[&str]) -> Result<Vec<Vec<FileChange>>> {
        let mut log = self.start_log(&[&["--no-walk"], ids, &["--"]].concat())?;
        std::iter::from_fn(|| log.next_commit().transpose()).map(|commit| Ok(commit?.files)).collect()
    }

    fn start_log(&self, arguments: &[&str]) -> Result<Log> {
        let mut command = self.command(&[&LISTING[..], &[FORMAT], arguments].concat());
        let mut git =
            Running(command.env("GIT_FLUSH", "1").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?);
        let output = BufReader::new(git.0.stdout.take().ok_or(io::Error::from(io::ErrorKind::BrokenPipe))?);
        Ok(Log { git, output, heading: None })
    }

    pub fn open_blobs(&self) -> Result<Blobs> {
        let mut command = self.command(&["cat-file", "--batch"]);
        let mut git =
            Running(command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?);
        let (input, output) =
            git.0.stdin.take().zip(git.0.stdout.take()).ok_or(Error::Io(io::ErrorKind::BrokenPipe.into()))?;
        Ok(Blobs { _git: git, input, output: BufReader::new(output) })
    }
}
