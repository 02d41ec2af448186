//! Declares state machines for `cargo statecov`, which shows coverage in each state and transition.
//!
//! In a plain build both macros only check their keys and add no code, so they suit `no_std`. Under statecov the
//! command does their work, so this crate depends on no other.

mod command;
mod keys;
mod pieces;

use proc_macro::{Delimiter, Group, Span, TokenStream, TokenTree};

use keys::Keys;
use pieces::{Mistake, code};

/// Makes an `impl` or a function a state machine.
///
/// ```
/// enum Phase { Down, Connected }
/// struct Client { phase: Phase }
///
/// #[statecov::machine(state = self.phase, spec = "client.mmd")]
/// impl Client {
///     fn connect(&mut self) { self.phase = Phase::Connected; }
/// }
/// ```
///
/// | Key | Meaning |
/// | --- | --- |
/// | `state` | Where the state is: `self.x`, `self.x.get()`, `self`, a local, a tuple of these, or `type`. |
/// | `name` | The machine's name; by default the type's. Impls with the same name are one machine. |
/// | `spec` | A diagram, relative to the package. |
/// | `event` | An argument, field or local whose variant is the event; by default the method's name. |
/// | `transient` | Placeholder variants, as `Poisoned` or `[Poisoned, Taken]`. |
/// | `names` | Names for numbers or booleans, as `{ 0 = Idle, 1 = Busy }` or `[Idle, Busy]`. |
/// | `depth` | How many levels of nested enums make up a state; by default all. |
#[proc_macro_attribute]
pub fn machine(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let checked = Keys::of_machine(arguments.clone()).and(check_item(item.clone()));
    let expanded = match checked {
        Ok(()) => command::expand("machine", arguments, item.clone()),
        Err(mistake) => Some(Err(mistake)),
    };
    match expanded {
        None => item,
        Some(Ok(tokens)) => tokens,
        // The item stays, so that one mistake gives one error.
        Some(Err(mistake)) => TokenStream::from_iter([mistake.tokens(), item]),
    }
}

fn check_item(item: TokenStream) -> Result<(), Mistake> {
    const MESSAGE: &str = "`#[statecov::machine]` goes on an `impl` or a function";
    for token in keys::visible(item) {
        match &*token.to_string() {
            "impl" | "fn" => return Ok(()),
            "struct" | "enum" | "union" | "trait" | "mod" | "type" | "static" | "use" => {
                return Err(Mistake::at(token.span(), MESSAGE));
            }
            _ => {}
        }
    }
    Err(Mistake::at(Span::call_site(), MESSAGE))
}

/// Records one step of a machine that a library generates. Call it from the library's transition hook.
///
/// ```
/// # enum Door { Open, Shut }
/// fn after_transition(old: &Door, input: &str, new: &Door) {
///     statecov::record!(name = "door", from = old, event = input, to = new);
/// }
/// ```
///
/// Without `event`, the event is called `record`.
/// It also takes `spec`, `transient`, `names` and `depth`, as [`machine`](macro@machine) does. The three
/// values are only borrowed. A plain build does not evaluate them, so they should have no side effects.
#[proc_macro]
pub fn record(arguments: TokenStream) -> TokenStream {
    let expanded = match Keys::of_record(arguments.clone()) {
        Ok(keys) => command::expand("record", arguments, TokenStream::new())
            .unwrap_or_else(|| Ok(unevaluated(&keys))),
        Err(mistake) => Err(mistake),
    };
    expanded.unwrap_or_else(Mistake::tokens)
}

/// What `record!` is in a plain build: its values count as used, and are not evaluated.
fn unevaluated(keys: &Keys) -> TokenStream {
    let within =
        |delimiter, inside| TokenStream::from(TokenTree::from(Group::new(delimiter, inside)));
    let mut uses = TokenStream::new();
    for key in ["from", "event", "to"] {
        if let Some(value) = keys.value(key) {
            let value = within(Delimiter::Parenthesis, value.clone());
            uses.extend([code("let _ = &"), value, code(";")]);
        }
    }
    let never = [code("if false"), within(Delimiter::Brace, uses)];
    within(Delimiter::Brace, TokenStream::from_iter(never))
}
