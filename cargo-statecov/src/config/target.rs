//! The `[target]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::probing::{LEAST_RAM, MOST_RAM, Remote, Transport};

/// How firmware sends what it runs.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TargetKeys {
    /// `semihosting`, `memory`, or the path of a function that takes `&[u8]`.
    #[schemars(with = "Option<String>")]
    transport: Option<TransportKey>,
    /// The most memory that the recorder may take, such as `4KiB`. By default 256 bytes, or 4 KiB with `memory`.
    #[schemars(with = "Option<String>")]
    ram: Option<Bytes>,
}

#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
struct TransportKey(Transport);

impl TryFrom<String> for TransportKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Ok(Self(match &*text.to_lowercase() {
            "semihosting" => Transport::Semihosting,
            "memory" => Transport::Memory,
            _ if text.contains("::") && syn::parse_str::<syn::ExprPath>(&text).is_ok() => {
                Transport::Function(text.replace(['\n', '\r'], " "))
            }
            _ => {
                return Err(
                    "write `semihosting`, `memory`, or a function's whole path such as `crate::uart::write`",
                );
            }
        }))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Bytes(usize);

impl TryFrom<String> for Bytes {
    type Error = String;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.trim_end_matches(|it: char| !it.is_ascii_digit());
        let unit = match text[digits.len()..].trim().to_lowercase().as_str() {
            "" | "b" | "bytes" => Some(1),
            "k" | "kb" | "kib" => Some(1024),
            _ => None,
        };
        let bytes = unit.and_then(|unit| digits.trim().parse::<usize>().ok()?.checked_mul(unit));
        let bytes = bytes.filter(|&it| it >= LEAST_RAM).map(Self);
        bytes.ok_or_else(|| {
            format!("write a size of at least {LEAST_RAM} bytes, such as `512B` or `4KiB`")
        })
    }
}

impl TargetKeys {
    /// What the wrapper needs of it.
    pub fn remote(&self) -> Remote {
        let transport = self.transport.clone().map(|it| it.0).unwrap_or_default();
        let usual = if transport == Transport::Memory {
            4096
        } else {
            LEAST_RAM
        };
        let bytes = self.ram.map_or(usual, |it| it.0).min(MOST_RAM);
        Remote {
            transport,
            doublings: (bytes / LEAST_RAM).ilog2(),
        }
    }

    /// A log in memory gets what the recorder itself leaves.
    pub fn lacks_room(&self) -> bool {
        let Remote {
            transport,
            doublings,
        } = self.remote();
        transport == Transport::Memory && doublings == 0
    }
}
