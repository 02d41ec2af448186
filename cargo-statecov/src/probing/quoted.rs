//! Finds the probes that a macro has made text of, which would change what the program prints or compares.
//!
//! No macro need say that it quotes its input, but the text ends up in what rustc writes.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead};
use std::path::PathBuf;

use statecov_instrument::names::NUMBER_PREFIX;

/// Ends each token that rustc stores for the rules of a macro. A quoted number has more text after it.
const END_OF_TOKEN: u8 = 0xc1;

/// A comparison's tap has a flag in the top bit of its number.
const FLAG: u64 = 1 << 63;

/// What stands for a whole probed file among the numbers.
pub fn number_of_file(path: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    path.hash(&mut hasher);
    hasher.finish() & !FLAG
}

/// The last line of a probed file, by which it is found if `include_str!` reads it by a path that a macro makes.
pub fn seal(path: &str) -> String {
    format!("\n// {NUMBER_PREFIX}{:016x}\n", number_of_file(path))
}

/// The numbers of the probes that stand as text in these outputs.
pub fn numbers(outputs: &[PathBuf]) -> io::Result<BTreeSet<u64>> {
    let has_library = outputs
        .iter()
        .any(|it| it.extension().is_some_and(|it| it == "rlib"));
    let mut found = BTreeSet::new();
    for output in outputs {
        let extension = output.extension().unwrap_or_default();
        // A library has its metadata inside.
        if extension != "d" && !(extension == "rmeta" && has_library) && output.is_file() {
            search(&std::fs::read(output)?, &mut found)?;
        }
    }
    Ok(found)
}

fn search(mut bytes: &[u8], found: &mut BTreeSet<u64>) -> io::Result<()> {
    let after_x = &NUMBER_PREFIX.as_bytes()[2..];
    while bytes.skip_until(b'x')? > 0 {
        let Some(rest) = bytes.strip_prefix(after_x) else {
            continue;
        };
        let length = rest
            .iter()
            .take(16)
            .take_while(|it| it.is_ascii_hexdigit())
            .count();
        if rest.get(length) != Some(&END_OF_TOKEN)
            && let Ok(number) = u64::from_str_radix(&String::from_utf8_lossy(&rest[..length]), 16)
        {
            found.insert(number & !FLAG);
        }
    }
    Ok(())
}
