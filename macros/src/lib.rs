//! Declares state machines for `cargo statecov`, which shows coverage in each state and transition.
//!
//! In a plain build both macros only check their arguments and add no code, so they suit `no_std`.

use proc_macro::TokenStream;
use proc_macro2::Span;
use statecov_instrument::machine::{self, Places, Record};

fn is_under_statecov() -> bool {
    std::env::var_os(machine::ACTIVE_VARIABLE).is_some()
}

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
    let tokens = item.clone().into();
    let checked = statecov_analysis::arguments::parse_arguments(arguments.into())
        .and_then(|it| machine::check_item(&tokens).map(|()| it));
    let places = Places::default();
    let expanded = match checked {
        Ok(_) if !is_under_statecov() => return item,
        Ok(declaration) => machine::expand(
            &declaration,
            &std::env::var(machine::ACTIVE_VARIABLE).unwrap_or_default(),
            tokens,
            &|span| places.locate(span),
        ),
        Err(error) => Err(error),
    };
    // The item stays, so that one mistake gives one error.
    expanded.map_or_else(
        |error| {
            [error.to_compile_error().into(), item]
                .into_iter()
                .collect()
        },
        |tokens| places.fill_in(tokens).into(),
    )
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
    let expand = |record: Record| {
        if is_under_statecov() {
            let places = Places::default();
            let probe = record.probe(&places.locate(Span::call_site()))?;
            Ok(places.fill_in(probe))
        } else {
            Ok(record.nothing())
        }
    };
    Record::parse(arguments.into())
        .and_then(expand)
        .unwrap_or_else(|error| error.to_compile_error())
        .into()
}
