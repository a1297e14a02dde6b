//! Asking Windows which variables the user has set, as it does itself at sign-in.

use std::{
    ffi::{OsString, c_void},
    io,
    os::windows::{
        ffi::OsStringExt,
        io::{AsRawHandle, FromRawHandle, OwnedHandle},
    },
    ptr, slice,
};

use windows_sys::Win32::{
    Security::{TOKEN_DUPLICATE, TOKEN_QUERY},
    System::{
        Environment::{CreateEnvironmentBlock, DestroyEnvironmentBlock},
        Threading::{GetCurrentProcess, OpenProcessToken},
    },
};

use super::{Environment, canonical};

/// The result never includes this process's variables, so `_initial` is not needed.
///
/// An error reads well after "because".
pub async fn environment(_initial: &Environment) -> Result<Environment, String> {
    let block = read_block().map_err(|error| format!("Windows did not list them: {error}"))?;
    let mut found = Environment::new();
    for variable in block.split(|unit| *unit == 0) {
        // One that starts with `=` holds a drive's working folder.
        if let Some(at) = variable.iter().position(|unit| *unit == u16::from(b'=')).filter(|at| *at > 0) {
            found.insert(
                canonical(OsString::from_wide(&variable[..at])),
                OsString::from_wide(&variable[at + 1..]),
            );
        }
    }
    Ok(found)
}

/// Each `NAME=value`, with a NUL between them.
#[expect(unsafe_code, reason = "only the system can merge the machine's and the user's variables as it does")]
fn read_block() -> io::Result<Vec<u16>> {
    let mut token = ptr::null_mut();
    let mut block: *mut c_void = ptr::null_mut();
    // SAFETY: each pointer is used only after the call that fills it has succeeded. The block ends
    // with two NULs, and is copied before it is freed.
    unsafe {
        if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY | TOKEN_DUPLICATE, &mut token) == 0 {
            return Err(io::Error::last_os_error());
        }
        let token = OwnedHandle::from_raw_handle(token);
        if CreateEnvironmentBlock(&mut block, token.as_raw_handle(), 0) == 0 {
            return Err(io::Error::last_os_error());
        }
        let units = block.cast::<u16>();
        let mut length = 0;
        while *units.add(length) != 0 || *units.add(length + 1) != 0 {
            length += 1;
        }
        let copy = slice::from_raw_parts(units, length).to_vec();
        DestroyEnvironmentBlock(block);
        Ok(copy)
    }
}
