//! Draws what one test did, or what a mission does, as a Mermaid sequence diagram.

use itertools::Itertools;

use statecov_model::journal::{Entry, Journal};

/// The words that Mermaid does not take as a participant, in any letter case.
const RESERVED: &str = "accdescr acctitle activate actor alt and as autonumber box break create critical \
    deactivate destroy details else end link links loop note off opt option over par par_over \
    participant properties rect sequencediagram title";

/// Text that stays one label.
fn escaped(text: &str) -> String {
    // Mermaid takes `style..:#..;` for a colour, and `wrap:` for an option.
    let hides_colons = regex!("style|classDef|^(no)?wrap:").is_match(text);
    crate::entities::escaped(text, |c| match c {
        ':' => !hides_colons,
        _ => !"#;<>&%".contains(c) && !c.is_control(),
    })
}

fn can_be_id(machine: &str) -> bool {
    // To Mermaid, a keyword ends at any letter that is not ASCII.
    let word = machine.split(|c: char| !c.is_ascii()).next();
    let is_it = |reserved: &str| reserved.eq_ignore_ascii_case(word.unwrap_or_default());
    statecov_model::name::is_identifier(machine)
        && machine != "Test"
        && !RESERVED.split_whitespace().any(is_it)
}

/// The calls of a test, their results and the states that they leave. `name_of` names a machine's state.
pub fn export(journal: &Journal, test: &str, name_of: &dyn Fn(&str, &str) -> String) -> String {
    let firsts = journal.instances();
    let own = firsts
        .iter()
        .filter(|&&first| journal.calls[first].test == test);
    let instances = own
        .map(|&first| (&*journal.calls[first].machine, first))
        .unique()
        .collect_vec();
    let mut lines = vec![format!("title {}", escaped(test)), "actor Test".to_owned()];
    let mut names = Vec::new();
    for (position, (machine, _)) in instances.iter().enumerate() {
        if can_be_id(machine) && instances.iter().filter(|it| it.0 == *machine).count() == 1 {
            names.push((*machine).to_owned());
            lines.push(format!("participant {machine}"));
        } else {
            let name = names.push_mut(format!("m{}", position + 1));
            lines.push(format!(
                "participant {name} as {name}: {}",
                escaped(machine)
            ));
        }
    }
    let position = |call: usize| instances.iter().position(|it| it.1 == firsts[call]);
    let caller = |call: usize| {
        journal.calls[call]
            .caller
            .and_then(position)
            .map_or("Test", |at| &names[at])
    };
    let mut news: Vec<Option<&str>> = vec![None; instances.len()];
    for (_, entry) in &journal.entries {
        let at = entry.call();
        let (call, Some(own)) = (&journal.calls[at], position(at)) else {
            continue;
        };
        let (caller, callee) = (caller(at), &names[own]);
        match entry {
            Entry::Began(..) => {
                lines.push(format!("{caller}->>{callee}: {}", escaped(&call.label())))
            }
            Entry::Moved(_, state) => news[own] = Some(state),
            Entry::Ended(_) => {
                if let Some(state) = news[own].take() {
                    lines.push(format!(
                        "Note over {callee}: {}",
                        escaped(&name_of(&call.machine, state))
                    ));
                }
                if let Some(result) = &call.result
                    && result != "()"
                {
                    lines.push(format!("{callee}-->>{caller}: {}", escaped(result)));
                }
            }
        }
    }
    format!("sequenceDiagram\n    {}\n", lines.join("\n    "))
}

/// A mission against a machine's plant. Each leg is the event that begins it, if one does, and what holds in it.
pub fn mission<'a>(
    name: &str,
    machine: &str,
    legs: impl Iterator<Item = (&'a str, String)>,
) -> String {
    let mut lines = vec![
        format!("title {}", escaped(name)),
        "actor Environment".to_owned(),
        format!("participant Plant as Plant of {}", escaped(machine)),
    ];
    for (event, leg) in legs {
        lines.extend(
            (!event.is_empty()).then(|| format!("Environment->>Plant: {}", escaped(event))),
        );
        lines.push(format!("Note over Environment,Plant: {}", escaped(&leg)));
    }
    format!("sequenceDiagram\n    {}\n", lines.join("\n    "))
}
