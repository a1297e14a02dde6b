//! One spelling for each path, and one that other programs accept.
//!
//! On Windows the system resolves `Z:\shop`, on a mapped drive, to `\\?\UNC\nas\code\shop`. cmd.exe
//! cannot start there, and Node cannot load a module from there. So a network path is given the
//! letter of the drive that leads to it, or else its plain form, `\\nas\code\shop`.

use std::{
    io,
    path::{Path, PathBuf},
};

/// The absolute path with every link resolved. It does not depend on how `path` was spelled.
pub fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let resolved = dunce::canonicalize(path)?;
    #[cfg(windows)]
    if let Some(plain) = resolved.to_str().and_then(|it| plain_network_path(it, mapped_drives())) {
        return Ok(plain.into());
    }
    Ok(resolved)
}

/// `drives` holds pairs such as `Z:` and `\\nas\code`. `None` if the path is not on the network.
#[cfg(any(windows, test))]
fn plain_network_path(resolved: &str, drives: &[(String, String)]) -> Option<String> {
    let plain = format!(r"\\{}", resolved.strip_prefix(r"\\?\UNC\")?);
    for (drive, target) in drives {
        let target = target.trim_end_matches('\\');
        if let Some((start, rest)) = plain.split_at_checked(target.len())
            && start.eq_ignore_ascii_case(target)
            && (rest.is_empty() || rest.starts_with('\\'))
        {
            return Some(format!(r"{drive}\{}", rest.trim_start_matches('\\')));
        }
    }
    Some(plain)
}

/// Read once, so that a process spells a path in one way for as long as it runs.
#[cfg(windows)]
fn mapped_drives() -> &'static [(String, String)] {
    static DRIVES: std::sync::OnceLock<Vec<(String, String)>> = std::sync::OnceLock::new();
    DRIVES.get_or_init(|| {
        let drives = ('A'..='Z').map(|letter| format!("{letter}:"));
        drives.filter_map(|drive| target_of(&drive).map(|target| (drive, target))).collect()
    })
}

#[cfg(windows)]
#[expect(unsafe_code, reason = "the standard library cannot tell where a drive leads without contacting it")]
fn target_of(drive: &str) -> Option<String> {
    use windows_sys::Win32::NetworkManagement::WNet::WNetGetConnectionW;

    let name: Vec<u16> = drive.encode_utf16().chain([0]).collect();
    let mut target = [0_u16; 1024];
    let mut length = target.len() as u32;
    // SAFETY: `name` ends with a NUL, and `length` is the size of `target`.
    let error = unsafe { WNetGetConnectionW(name.as_ptr(), target.as_mut_ptr(), &mut length) };
    let end = target.iter().position(|unit| *unit == 0)?;
    (error == 0).then(|| String::from_utf16_lossy(&target[..end]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_network_path_takes_its_drive_or_its_plain_form() {
        let drives = [("Z:".to_owned(), r"\\NAS\code".to_owned())];
        for (resolved, plain) in [
            (r"\\?\UNC\nas\code\shop", Some(r"Z:\shop")),
            (r"\\?\UNC\nas\code", Some(r"Z:\")),
            (r"\\?\UNC\nas\codex\shop", Some(r"\\nas\codex\shop")),
            (r"\\?\UNC\wsl.localhost\Debian\home", Some(r"\\wsl.localhost\Debian\home")),
            (r"C:\shop", None),
        ] {
            assert_eq!(plain_network_path(resolved, &drives).as_deref(), plain);
        }
    }
}
