//! rustc's dep-info: the files that it read, and the markers that `cfg` kept.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use statecov_instrument::machine::Announcement;
use statecov_instrument::map::Region;
use statecov_instrument::names::{REGION_PREFIX, TWIN_SUFFIX};

use super::mirror::Mirror;
use super::settings::BUILD_VARIABLE;

const VARIABLE: &str = "# env-dep:";

#[derive(Debug, Default)]
pub struct DepInfo {
    /// What rustc wrote.
    pub outputs: Vec<PathBuf>,
    /// What it read, as it named them.
    pub inputs: BTreeSet<PathBuf>,
    pub kept: BTreeSet<Region>,
    pub announcements: Vec<Announcement>,
}

/// The files that rustc read, as it named them.
pub fn inputs(path: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(fs::read_to_string(path)?
        .lines()
        .filter_map(input)
        .collect())
}

/// The names of the variables that the crate read.
pub fn variables(path: &Path) -> io::Result<BTreeSet<String>> {
    let text = fs::read_to_string(path)?;
    let entries = text.lines().filter_map(|it| it.strip_prefix(VARIABLE));
    Ok(entries
        .filter_map(|it| it.split_once('='))
        .map(|(name, _)| name.to_owned())
        .collect())
}

fn input(line: &str) -> Option<PathBuf> {
    let name = line.strip_suffix(':').filter(|_| !line.starts_with('#'))?;
    Some(name.replace("\\ ", " ").into())
}

fn escaped(path: &str) -> String {
    path.replace(' ', "\\ ")
}

/// Reads the file, and leaves it as cargo must see it: about the originals, our settings and the stamp.
pub fn take(path: &Path, mirror: Option<&Mirror>, stamp: &Path) -> io::Result<DepInfo> {
    let (mut info, mut for_cargo) = (DepInfo::default(), String::new());
    let spellings = mirror.map(Mirror::spellings).unwrap_or_default();
    for line in fs::read_to_string(path)?.replace(TWIN_SUFFIX, "").lines() {
        let variable = line.strip_prefix(VARIABLE).unwrap_or_default();
        if let Some(region) = variable.strip_prefix(REGION_PREFIX) {
            info.kept
                .extend(u64::from_str_radix(region, 16).map(Region));
            continue;
        } else if let Some(announcement) = Announcement::read(variable) {
            info.announcements.push(announcement);
            continue;
        }
        match (input(line), line.split_once(": ")) {
            _ if line.starts_with('#') => {}
            (Some(input), _) => _ = info.inputs.insert(input),
            (_, Some((output, _))) => info.outputs.push(output.replace("\\ ", " ").into()),
            _ => {}
        }
        let respell = |line: String, (ours, theirs): &(String, String)| {
            line.replace(&escaped(ours), &escaped(theirs))
        };
        for_cargo += &spellings.iter().rev().fold(line.to_owned(), respell);
        if !line.starts_with('#') && line.contains(": ") {
            for_cargo += &format!(" {}", escaped(&stamp.to_string_lossy()));
        }
        for_cargo.push('\n');
    }
    let build = std::env::var(BUILD_VARIABLE).unwrap_or_default();
    fs::write(
        path,
        format!("{for_cargo}{VARIABLE}{BUILD_VARIABLE}={build}\n"),
    )?;
    Ok(info)
}

/// Has cargo build the crate again when a variable changes.
pub fn depend_on(path: &Path, variable: &str) -> io::Result<()> {
    let value = match std::env::var(variable) {
        Ok(value) => format!(
            "={}",
            value
                .replace('\\', "\\\\")
                .replace('\n', "\\n")
                .replace('\r', "\\r")
        ),
        Err(_) => String::new(),
    };
    let mut file = fs::File::options().append(true).open(path)?;
    writeln!(file, "{VARIABLE}{variable}{value}")
}
