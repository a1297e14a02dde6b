//! The user's `config.json` and the workspace's `.patchbay.json`.

use std::{
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
    str::FromStr,
};

use indexmap::IndexMap;
use patchbay_tool::Toolset;
use serde::{Deserialize, Serialize, de::IgnoredAny};

use crate::workspace::Workspace;

const MAX_CONFIG_BYTES: u64 = 1 << 20;

/// The toolsets that `tools/list` shows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "patchbay_tool::Strings")]
pub struct Toolsets(Vec<Toolset>);

impl Toolsets {
    pub(crate) fn contains(&self, toolset: Toolset) -> bool {
        self.0.contains(&toolset)
    }
}

impl Default for Toolsets {
    fn default() -> Self {
        Self(vec![Toolset::Core])
    }
}

impl FromStr for Toolsets {
    type Err = String;

    fn from_str(names: &str) -> Result<Self, String> {
        let (names, mut toolsets) = (names.to_lowercase(), Vec::new());
        for name in names.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            match (name, serde_json::from_value(name.into())) {
                ("all", _) => toolsets.extend([Toolset::Core, Toolset::Admin, Toolset::Browse]),
                (_, Ok(toolset)) => toolsets.push(toolset),
                (_, Err(_)) => {
                    return Err(format!("unknown toolset `{name}`; use core, admin, browse or all"));
                }
            }
        }
        Ok(Self(toolsets))
    }
}

impl TryFrom<patchbay_tool::Strings> for Toolsets {
    type Error = String;

    fn try_from(names: patchbay_tool::Strings) -> Result<Self, String> {
        names.join(",").parse()
    }
}

/// Both files merged, the workspace's winning.
#[derive(Debug, Default)]
pub(crate) struct Config {
    pub toolsets: Toolsets,
    pub problems: Vec<Problem>,
}

/// Something in a config file that has no effect.
#[derive(Debug)]
pub(crate) struct Problem {
    pub file: PathBuf,
    pub message: String,
}

#[derive(Default, Deserialize)]
struct ConfigFile {
    toolsets: Option<Toolsets>,
    #[serde(flatten)]
    unknown: IndexMap<String, IgnoredAny>,
}

impl Config {
    /// Never fails: a file that cannot be read is left out and becomes a [`Problem`].
    pub fn load(workspace: &Workspace) -> Self {
        let mut config = Self::default();
        for file in [workspace.home().config_file(), workspace.config_file()] {
            let mut report = |message| config.problems.push(Problem { file: file.clone(), message });
            match read(&file) {
                Ok(ConfigFile { toolsets, unknown }) => {
                    for key in unknown.keys().filter(|key| *key != "$schema") {
                        report(format!("`{key}` is not a setting of this version, and is ignored"));
                    }
                    config.toolsets = toolsets.unwrap_or(config.toolsets);
                }
                Err(error) => report(format!("{error}; the file is ignored")),
            }
        }
        config
    }
}

fn read(path: &Path) -> io::Result<ConfigFile> {
    // Opening a named pipe would block the hub.
    match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(ConfigFile::default()),
        Ok(metadata) if !metadata.is_file() => return Err(io::Error::other("it is not a regular file")),
        _ => {}
    }
    let mut bytes = Vec::new();
    if fs::File::open(path)?.take(MAX_CONFIG_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_CONFIG_BYTES {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    parse(&bytes).map_err(io::Error::other)
}

fn parse(bytes: &[u8]) -> Result<ConfigFile, jsonc_parser::errors::ParseError> {
    let file: Option<_> = jsonc_parser::parse_to_serde_value(&decode(bytes), &Default::default())?;
    Ok(file.unwrap_or_default())
}

/// Text as editors save it. JSON starts with an ASCII character, which gives UTF-16 away.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes {
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, _, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    };
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAVED: &str =
        "\u{FEFF}// Ça marche\r\n{\r\n  \"toolsets\": [\"core\", \"admin\",], /* both */\r\n}\r\n";

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        for saved in [
            SAVED.as_bytes().to_vec(),
            utf16(SAVED, u16::to_le_bytes),
            utf16(SAVED, u16::to_be_bytes),
            utf16(SAVED.trim_start_matches('\u{FEFF}'), u16::to_le_bytes),
            br#"{"toolsets": "core, admin"}"#.to_vec(),
        ] {
            assert_eq!(parse(&saved).unwrap().toolsets, Some(Toolsets(vec![Toolset::Core, Toolset::Admin])));
        }
        assert_eq!(parse(b"// nothing yet\n").unwrap().toolsets, None);
    }

    #[test]
    fn an_error_names_the_line_or_the_choices() {
        let error = |text: &str| parse(text.as_bytes()).err().unwrap().to_string();
        assert!(error("{\n\"toolsets\": [}").contains("line 2"));
        assert!(error(r#"{"toolsets": ["cor"]}"#).contains("use core, admin, browse or all"));
    }

    #[test]
    fn damaged_files_never_panic() {
        assert!(parse("{\"a\":[".repeat(100_000).as_bytes()).is_err());
        let mut random = fastrand::Rng::with_seed(1);
        let refused = (0..2000).filter(|_| {
            let mut bytes = SAVED.as_bytes()[..random.usize(1..SAVED.len())].to_vec();
            let at = random.usize(..bytes.len());
            bytes[at] = random.u8(..);
            parse(&bytes).is_err()
        });
        assert!(refused.count() > 0);
    }
}
