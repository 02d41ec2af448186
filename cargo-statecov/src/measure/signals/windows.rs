//! Ctrl-C and Ctrl-Break, which the console sends to the tests as well.

use std::io;
use std::process::{Command, ExitStatus};

use super::Interruption;
use crate::error::Exit;

const STATUS_CONTROL_C_EXIT: u32 = 0xc000_013a;

pub fn listen() -> io::Result<()> {
    ctrlc::set_handler(receive).map_err(io::Error::other)
}

pub fn was_interrupted(status: ExitStatus) -> bool {
    status.code() == Some(STATUS_CONTROL_C_EXIT.cast_signed())
}

fn receive() {
    let Some(Interruption { child, is_repeated }) = super::interrupt() else {
        std::process::exit(Exit::Interrupted as i32);
    };
    if is_repeated {
        // It may have ended by now.
        let _ = Command::new("taskkill")
            .args(["/T", "/F", "/PID", &child.to_string()])
            .output();
    }
}
