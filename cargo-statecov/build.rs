//! Compiles the runtime ahead of time, for users who test with the rustc that installed the command.

#[path = "src/probing/recipe.rs"]
mod recipe;

use std::path::PathBuf;
use std::{env, fs, io};

use recipe::{Recipe, STATELESS};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/probing/recipe.rs");
    let rustc = env::var_os("RUSTC").unwrap_or_else(|| "rustc".into());
    let folder = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    // A file of an earlier version may clash with today's.
    fs::remove_dir_all(&folder)?;
    let mut entries = String::new();
    for flags in [&[][..], &[STATELESS]] {
        let recipe = Recipe::new(&rustc, flags)?;
        // The wrapper tries again when the runtime is needed, and then reports what is wrong.
        if recipe.compile(&folder).is_ok() {
            entries.extend(
                recipe
                    .libraries()
                    .map(|name| format!("({name:?}, include_bytes!({name:?})),")),
            );
        }
    }
    fs::write(folder.join("prebuilt.rs"), format!("&[{entries}]"))
}
