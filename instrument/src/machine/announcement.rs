//! How a macro tells the rustc wrapper of a machine.
//!
//! It expands to an `option_env!` whose variable's name holds the message, and rustc lists that name in
//! its dep-info. So nothing is announced from code that `cfg` removes.

use statecov_analysis::declaration::Declaration;

use crate::names::RUNTIME;

const PREFIX: &str = "STATECOV_MACHINE_";
const FIELD: &str = "\u{1e}";
const ITEM: &str = "\u{1f}";

/// One step function or `record!` that a macro has given probes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Announcement {
    /// Its machine's keys, with `name` filled in.
    pub declaration: Declaration,
    /// The name of the type whose impl it is in, if any.
    pub owner: String,
    /// The function's name; empty for `record!`.
    pub method: String,
    /// Its `path:line`.
    pub at: String,
}

impl Announcement {
    /// The statement that makes it.
    pub(super) fn marker(&self) -> String {
        let Declaration {
            name,
            state,
            event,
            spec,
            transient,
            names,
            depth,
        } = self.declaration.clone();
        let names: Vec<String> = names.into_iter().flat_map(<[String; 2]>::from).collect();
        let [name, event, spec, depth] = [name, event, spec, depth.map(|depth| depth.to_string())]
            .map(Option::unwrap_or_default);
        let message = [
            name,
            state,
            event,
            spec,
            transient.join(ITEM),
            names.join(ITEM),
            depth,
            self.owner.clone(),
            self.method.clone(),
        ];
        let digits: String = message
            .join(FIELD)
            .bytes()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        let at = &self.at;
        format!("let _ = {RUNTIME}::kept!({RUNTIME}::concat!(\"{PREFIX}{digits}@\", {at:?}));")
    }

    /// Reads a variable's name, if it is an announcement.
    pub fn read(variable: &str) -> Option<Self> {
        let (digits, at) = variable.strip_prefix(PREFIX)?.split_once('@')?;
        // The dep-info doubles each backslash of a Windows path.
        let at = at.replace("\\\\", "/");
        let bytes = (0..digits.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok());
        let message = String::from_utf8(bytes.collect::<Option<_>>()?).ok()?;
        let fields: Vec<String> = message.split(FIELD).map(str::to_owned).collect();
        let [
            name,
            state,
            event,
            spec,
            transient,
            names,
            depth,
            owner,
            method,
        ] = fields.try_into().ok()?;
        let items = |text: &str| {
            text.split(ITEM)
                .filter(|item| !item.is_empty())
                .map(str::to_owned)
                .collect::<Vec<_>>()
        };
        let [name, event, spec] =
            [name, event, spec].map(|text| Some(text).filter(|text| !text.is_empty()));
        let names = items(&names)
            .chunks_exact(2)
            .map(|pair| (pair[0].clone(), pair[1].clone()))
            .collect();
        let declaration = Declaration {
            name,
            state,
            event,
            spec,
            transient: items(&transient),
            names,
            depth: depth.parse().ok(),
        };
        Some(Self {
            declaration,
            owner,
            method,
            at,
        })
    }
}
