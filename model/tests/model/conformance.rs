//! Triggers, stays, totals and the overlay.

use statecov_model::conformance::Total;

use crate::support::Case;

const DOOR: &str = "
    [*] --> SHUT
    SHUT --> OPEN : open()
    OPEN --> SHUT : pushed by the wind
    SHUT --> LOCKED : lock, bolt
    LOCKED --> [*]";

fn door() -> Case {
    Case::new(DOOR, "Shut Open Locked", "open close lock bolt kick")
}

#[test]
fn a_bound_trigger_allows_its_event_and_prose_allows_any() {
    let case = door().run("t", "Shut open Open kick Shut kick Open lock Locked");
    let result = case
        .violates(&["Shut kick Open", "Open lock Locked"])
        .leaves(&["SHUT -> LOCKED : lock, bolt"])
        .check();
    assert_eq!(
        result.transition_total,
        Total {
            covered: 2,
            total: 3
        }
    );
    assert_eq!(
        result.state_total,
        Total {
            covered: 3,
            total: 3
        }
    );
    assert_eq!(
        result
            .arrows
            .iter()
            .map(|arrow| arrow.by_ends_only)
            .collect::<Vec<_>>(),
        [false, false, true, false, false]
    );
}

#[test]
fn each_trigger_of_an_arrow_fires_it() {
    door()
        .run("a", "Shut lock Locked")
        .run("b", "Shut bolt Locked")
        .run("c", "Shut kick Locked")
        .violates(&["Shut kick Locked"]);
}

#[test]
fn no_event_covers_prose_arrows_that_share_their_ends() {
    let case = || {
        Case::new(
            "A --> B : time is up\nA --> B : peer left",
            "A B",
            "poll drop",
        )
    };
    let both = ["A -> B : time is up", "A -> B : peer left"];
    case().run("a", "A poll B").leaves(&both);
    case()
        .run("a", "A poll B")
        .run("b", "A drop B")
        .leaves(&both);
}

#[test]
fn a_stay_covers_a_loop_that_names_it_or_that_it_wrote() {
    let case = || {
        Case::new(
            "A --> A : tick\nA --> B\nB --> B : once more",
            "A B",
            "tick get set",
        )
    };
    case()
        .run("t", "A get A set B get B")
        .leaves(&["A -> A : tick", "B -> B : once more"]);
    case().run("t", "A tick A set B set =").leaves(&[]);
    case()
        .run("t", "A set = set B")
        .leaves(&["B -> B : once more"]);
}

#[test]
fn strict_refuses_prose_and_undrawn_writes_but_never_a_getter() {
    let errors = door().overlay("strict = true").errors();
    assert!(
        matches!(&errors[..], [error] if error.starts_with("diagram:5: `pushed by the wind` names no event")),
        "{errors:?}"
    );
    let strict = door().overlay("strict = true\ntriggers = { 'pushed by the wind' = 'close' }");
    strict
        .run("t", "Shut kick Shut close = open Open kick Shut")
        .violates(&["Open kick Shut", "Shut close ="]);
    door().run("t", "Shut close =").violates(&[]);
}

#[test]
fn aliases_give_the_names_of_the_code() {
    let case = Case::new(DOOR, "Closed Ajar Wide Locked", "open")
        .overlay("aliases = { SHUT = 'Closed', OPEN = ['Ajar', 'Wide'] }");
    case.run("t", "Closed open Ajar open Wide open Locked")
        .violates(&["Wide open Locked"]);
}

#[test]
fn an_allowance_has_wildcards_tests_and_a_count_of_uses() {
    let overlay = "allow = [
        { from = '*', event = 'kick', to = 'Open', tests = 'rough*', reason = 'force' },
        { from = 'Open', to = 'Locked', reason = 'never needed' }]";
    let case = door()
        .overlay(overlay)
        .run("doors::rough_use", "Locked kick Open close Shut kick Open")
        .run("gentle", "Shut kick Open");
    let result = case.violates(&["Shut kick Open"]).check();
    let violation = result.transitions[2].violation.as_ref().unwrap();
    assert_eq!(
        (&violation.tests[..], violation.count),
        (&["gentle".to_owned()][..], 1)
    );
    assert_eq!(
        result
            .allowances
            .iter()
            .map(|entry| entry.uses)
            .collect::<Vec<_>>(),
        [2, 0]
    );
    assert!(
        matches!(&result.warnings[..], [warning] if warning.message.contains("`Open -> Locked`"))
    );
}

#[test]
fn an_allowance_with_an_empty_list_allows_nothing() {
    for key in ["tests", "event"] {
        let overlay = format!("allow = [{{ from = '*', to = 'Open', {key} = [], reason = 'r' }}]");
        let case = door().overlay(&overlay).run("t", "Shut kick Open");
        case.violates(&["Shut kick Open"]);
    }
}

#[test]
fn one_write_may_stand_for_a_path() {
    let case = door()
        .overlay("allow = [{ from = 'Open', via = 'SHUT', to = 'Locked', reason = 'slams' }]");
    case.run("t", "Open lock Locked")
        .violates(&[])
        .leaves(&["SHUT -> OPEN : open()"]);
    let undrawn =
        door().overlay("allow = [{ from = 'Shut', via = 'Locked', to = 'Open', reason = 'r' }]");
    assert!(undrawn.errors()[0].contains("no path `Shut -> Locked -> Open`"));
}

#[test]
fn an_unimplemented_arrow_leaves_the_totals_until_it_is_taken() {
    let case =
        || door().overlay("unimplemented = [{ from = 'SHUT', to = 'LOCKED', reason = 'no key' }]");
    assert_eq!(
        case().check().transition_total,
        Total {
            covered: 0,
            total: 2
        }
    );
    let taken = case().run("t", "Shut lock Locked").check();
    assert_eq!(
        (taken.transition_total, taken.warnings.len()),
        (
            Total {
                covered: 1,
                total: 3
            },
            1
        )
    );
}

#[test]
fn a_wrong_name_in_the_overlay_is_an_error_with_a_hint() {
    for (overlay, expected) in [
        ("aliases = { LOKED = 'Locked' }", "did you mean `LOCKED`?"),
        ("aliases = { LOCKED = 'Loked' }", "did you mean `Locked`?"),
        (
            "triggers = { 'pushed by wind' = 'close' }",
            "did you mean `pushed by the wind`?",
        ),
        (
            "triggers = { 'pushed by the wind' = 'clos' }",
            "did you mean `close`?",
        ),
        (
            "allow = [{ from = 'Opn', to = '*', reason = 'r' }]",
            "is no state of the code or the diagram",
        ),
        (
            "allow = [{ from = '*', to = '*', reason = ' ' }]",
            "empty reason",
        ),
        (
            "unimplemented = [{ from = 'OPEN', to = 'LOCKED', reason = 'r' }]",
            "has no arrow",
        ),
    ] {
        let errors = door().overlay(overlay).errors();
        assert!(
            matches!(&errors[..], [error] if error.contains(expected)),
            "{overlay}: {errors:?}"
        );
    }
}

#[test]
fn a_state_is_not_its_namesake_inside_a_nested_enum() {
    let diagram = "@startuml\n[*] --> Idle\nstate On {\nstate \"Idle\" as Waiting\nWaiting --> Busy : work\n}\nIdle --> Waiting : power\n@enduml";
    let case = || Case::new(diagram, "Idle On.Idle On.Busy", "power work");
    case()
        .run("a", "Idle power On.Idle work On.Busy")
        .violates(&[]);
    case()
        .run("a", "Idle work On.Busy")
        .violates(&["Idle work On.Busy"]);
}
