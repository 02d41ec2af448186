use super::*;
use crate::decision::{Evaluation, McdcForm};

fn variables() -> Vec<Variable> {
    let names = |names: &[&str]| names.iter().map(|&name| Arc::from(name)).collect();
    let digits = || Box::new(Domain::Range(0, 9));
    let declared = [
        ("cars", Domain::Range(0, 9), "3"),
        ("open", Domain::Bool, "true"),
        (
            "mode",
            Domain::Enumeration(names(&["Audio", "Video"])),
            "Video(720)",
        ),
        (
            "light",
            Domain::Enumeration(names(&["Red", "Green"])),
            "RED",
        ),
        ("peers", Domain::Set(digits(), 4), "{5, 1, 2}"),
        ("queue", Domain::Sequence(digits(), 4), "[7, 4, 7]"),
    ];
    let variable = |(name, domain, text): (&str, Domain, &str)| Variable {
        initial: domain.read(text).unwrap(),
        ..Variable::new(name, domain)
    };
    declared.into_iter().map(variable).collect()
}

fn with<T>(work: impl FnOnce(Scope<'_>, &Environment<'_>) -> T) -> T {
    let (variables, model) = (variables(), Model::default());
    let values = Valuation(variables.iter().map(|it| it.initial.clone()).collect());
    let mut old = values.clone();
    old.0[0] = Value::Int(2);
    let scope = Scope {
        has_past: true,
        ..Scope::new(&variables, &model)
    };
    work(
        scope,
        &Environment {
            old: &old,
            ..Environment::new(&values)
        },
    )
}

#[track_caller]
fn check(text: &str, expected: Result<bool, Fault>) {
    assert_eq!(
        with(|scope, environment| scope.predicate(text).unwrap().holds(environment)),
        expected,
        "{text}"
    );
}

#[test]
fn rust_and_ocl_spellings_mean_the_same() {
    let pairs = [
        ("cars == 3 && !(cars != 3)", "cars = 3 and not cars <> 3"),
        ("!open || self.cars >= 3", "open implies self.cars >= 3"),
        (
            "7 / 2 == 3 && -7 % 2 == -1",
            "7 div 2 = 3 and -7 mod 2 = -1",
        ),
        (
            "peers.len() == 3 && !peers.is_empty()",
            "peers->size() = 3 and peers->notEmpty()",
        ),
        (
            "peers.contains(&5) && !peers.contains(&4)",
            "peers->includes(5) and peers->excludes(4)",
        ),
        ("peers.iter().all(|&p| p < 6)", "peers->forAll(p | p < 6)"),
        (
            "queue.iter().any(|q| *q == cars + 1)",
            "queue->exists(q : Integer | q = cars + 1)",
        ),
        (
            "queue.iter().filter(|q| q > 4).count() == 2",
            "queue->reject(q | q <= 4)->size() = 2",
        ),
        (
            "queue[1] == 4 && queue.last().unwrap() == 7",
            "queue->at(2) = 4 and queue->first() = 7",
        ),
        (
            "queue.iter().map(|q| q * 2).sum() == 36",
            "queue->collect(q | q * 2)->sum() = 36",
        ),
        (
            "mode == Mode::Video && light != Green",
            "mode = #Video and light = Red",
        ),
        (
            "(if open { 1 } else { 2 }) == 1",
            "if open then 1 else 2 endif = 1",
        ),
        (
            "(1..4).contains(&cars) && !(1..3).contains(&cars)",
            "Set{1..3}->includes(cars)",
        ),
        ("peers == [2, 5, 1]", "peers = Set{1, 2}->including(5)"),
        (
            "matches!(mode, Audio | Video) && matches!(cars, 0 | 2..=3)",
            "open xor false",
        ),
        ("cars == cars@pre + 1", "(cars + 1)@pre = cars"),
        (
            "peers.is_disjoint(&{3, 4}) && {1}.is_subset(&peers)",
            "peers->includesAll(Set{1, 5})",
        ),
        (
            "cars.abs_diff(5).max(1) == 2 && 0x10 == 1_6",
            "(cars - 5).abs() ≥ 2",
        ),
    ];
    for text in pairs.into_iter().flat_map(<[&str; 2]>::from) {
        check(text, Ok(true));
        check(&format!("!({text})"), Ok(false));
    }
}

#[test]
fn operators_bind_as_in_rust() {
    check("1 + 2 * 3 == 7 && 8 - 2 - 1 == 5", Ok(true));
    check("true || false && false", Ok(true));
    check("not open or open", Ok(true));
    check("peers->forAll(a | peers->exists(b | b > a))", Ok(false));
}

/// Each expression is given to rustc and to the parser, with every value of its operands.
#[test]
fn logic_has_the_values_that_rustc_gives() {
    macro_rules! compare {
        ($a:ident $b:ident $c:ident: $($expression:expr),*) => {
            for bits in 0..8 {
                let [$a, $b, $c] = [1, 2, 4].map(|bit| bits & bit != 0);
                $(
                    let text = stringify!($expression)
                        .replace('X', &$a.to_string())
                        .replace('Y', &$b.to_string())
                        .replace('Z', &$c.to_string());
                    check(&text, Ok($expression));
                )*
            }
        };
    }
    #[expect(non_snake_case, reason = "no capital is in `true` or `false`")]
    {
        compare!(X Y Z: X ^ Y && Z, X && Y ^ Z, X ^ Y || Z, X || Y ^ Z, X || Y && Z, X && Y || Z,
            X ^ Y == Z, X != Y ^ Z, !X ^ Y && Z, X == Y || !Z);
    }
    check("7 / 2 > 3", Ok(false));
}

/// In OCL 2.4 the order is `and`, `or`, `xor`, `implies`, and each groups from the left.
#[test]
fn words_bind_as_in_ocl() {
    check("true or true xor true", Ok(false));
    check("true xor true or true", Ok(false));
    check("true xor true and false", Ok(true));
    check("true or true and false", Ok(true));
    check("false implies true xor true", Ok(true));
    check("false implies false implies false", Ok(false));
}

#[test]
fn brackets_are_asked_for_where_the_languages_differ() {
    for text in ["a ^ b && c", "a or f(b) xor c", "a implies b implies c"] {
        assert!(need_for_brackets(text).is_some(), "{text}");
    }
    for text in [
        "(a ^ b) && c",
        "a || b && c",
        "a xor b implies c and d",
        "a implies (b implies c)",
    ] {
        assert_eq!(need_for_brackets(text), None, "{text}");
    }
}

#[test]
fn a_fault_counts_only_where_evaluation_reaches_it() {
    check("cars / (cars - 3) == 1", Err(Fault::DivisionByZero));
    check("queue[3] == 1", Err(Fault::NoSuchItem));
    check("queue.len() > 3 && queue[3] == 1", Ok(false));
    check(
        "0x7fffffffffffffffffffffffffffffff + cars > 0",
        Err(Fault::Overflow),
    );
    check("(0..1000000000).all(|n| n >= 0)", Err(Fault::TooMuchWork));
    check("(0..1000000000).contains(&cars)", Ok(true));
    check("\"it rains\" && cars == 3", Err(Fault::Prose));
    check("\"it rains\" && cars == 4", Ok(false));
}

#[test]
fn mistakes_are_found_before_any_run() {
    let deep = format!("{}cars{}", "(".repeat(100), ")".repeat(100));
    let long = ["cars"; 10_000].join(" + ");
    for (text, expected) in [
        ("cars + 1", "`cars + 1` is an integer"),
        ("cars == open", "`open` is a boolean"),
        ("mode == Red", "`Red` is one of Red"),
        ("mode == light", "`light` is one of Red, Green"),
        ("cras < 3 && open", "`cras` is not declared"),
        ("1 < cars < 3", "comparisons cannot be chained"),
        ("cars <", "expected a value and found the end"),
        (
            "cars waiting",
            "expected an operator or the end and found `waiting`",
        ),
        (
            "peers[0] == 1",
            "`peers` is a set (each item an integer), which has no method `get` with these arguments",
        ),
        ("cars < 3s", "`3s` is no number"),
        (&deep, "it nests more than 64 deep"),
        (&long, "it has more than 400 tokens"),
    ] {
        assert_eq!(
            with(|scope, _| scope.guard(text)).unwrap_err().message,
            expected
        );
    }
    check(&format!("{} == 186", ["cars"; 62].join(" + ")), Ok(true));
    check(
        &format!("[{}].len() == 190", ["cars"; 190].join(", ")),
        Ok(true),
    );
}

#[test]
fn text_that_names_no_variable_is_prose() {
    with(|scope, _| {
        for prose in [
            "it rains",
            "x > 3",
            "\"cars are waiting\"",
            "door Open",
            "scars < 3",
        ] {
            assert_eq!(scope.guard(prose), Ok(None), "{prose}");
        }
        assert!(scope.guard("Cars < 3").unwrap().is_some());
        assert_eq!(scope.action("display.show(cars)"), Ok(None));
        assert!(scope.action("count the cars").is_err());
    });
}

#[test]
fn statements_give_a_variable_its_new_value() {
    for (text, expected) in [
        ("cars += 1", "4"),
        ("self.cars--", "2"),
        ("cars := cars@pre * 4", "8"),
        ("open = cars = 4", "false"),
        ("mode = Audio", "Audio"),
        ("peers.insert(3)", "{1, 2, 3, 5}"),
        ("peers.remove(&1)", "{2, 5}"),
        ("peers = [3, 3]", "{3}"),
        ("peers.clear()", "{}"),
        ("queue.push(cars)", "[7, 4, 7, 3]"),
        ("queue.remove(0)", "[4, 7]"),
        ("queue.pop()", "[7, 4]"),
        ("queue[1] += 1", "[7, 5, 7]"),
    ] {
        let value = with(|scope, environment| scope.assignment(text).unwrap().value(environment));
        assert_eq!(value.unwrap().to_string(), expected, "{text}");
    }
    assert_eq!(
        statements("a = [1, 2]; b++, f(x, y)\nc = 1 +\n d"),
        ["a = [1, 2]", "b++", "f(x, y)", "c = 1 +\n d"]
    );
}

#[test]
fn domains_list_each_value_once() {
    let three = || Box::new(Domain::Range(1, 3));
    assert_eq!(Domain::Set(three(), 2).values().count(), 1 + 3 + 3);
    assert_eq!(Domain::Sequence(three(), 2).values().count(), 1 + 3 + 9);
    assert_eq!(Domain::Range(0, i128::MAX).few_values(10), None);
}

#[test]
fn mcdc_follows_its_definition() {
    let shown = |vectors: &[&str], criterion| {
        with(|scope, _| {
            let predicate = scope
                .predicate("(cars < 3 || open) && mode == Audio")
                .unwrap();
            let vector = |text: &&str| {
                let mut vector = Evaluation::default();
                for (at, c) in (0..).zip(text.chars()).filter(|&(_, c)| c != '-') {
                    vector.set(at, c == 'T');
                }
                vector
            };
            let vectors: Vec<Evaluation> = vectors.iter().map(vector).collect();
            [0, 1, 2].map(|condition| {
                predicate
                    .decision()
                    .is_shown(condition, &vectors, criterion)
            })
        })
    };
    assert_eq!(
        shown(&["T-T", "FF-"], McdcForm::Masking),
        [true, false, false]
    );
    // A false last condition masks the first two.
    assert_eq!(
        shown(&["T-F", "FF-", "FTF"], McdcForm::Masking),
        [false, false, false]
    );
    assert_eq!(
        shown(&["T-T", "FF-", "FTT", "T-F"], McdcForm::UniqueCause),
        [true; 3]
    );
    assert_eq!(
        shown(&["T-T", "FTF"], McdcForm::Masking),
        [false, false, true]
    );
    assert_eq!(shown(&["T-T", "FTF"], McdcForm::UniqueCause), [false; 3]);
}

#[test]
fn boundaries_that_the_domain_rules_out_are_no_goals() {
    let goals = |text: &str, known: &str| {
        with(|scope, _| {
            let (guard, known) = (
                scope.predicate(text).unwrap(),
                scope.predicate(known).unwrap(),
            );
            let goals = guard
                .decision()
                .relations()
                .next()
                .unwrap()
                .goals(&scope, &[&known]);
            goals
                .iter()
                .map(ToString::to_string)
                .collect::<Vec<_>>()
                .join(" ")
        })
    };
    assert_eq!(goals("cars < 3", "true"), "true false -1 0 +1");
    assert_eq!(goals("cars > 0", "true"), "true false 0 +1");
    assert_eq!(goals("cars == 3", "cars < 4"), "true false -1 0");
    assert_eq!(goals("queue.len() < 4", "true"), "true false -1 0");
}

#[test]
fn no_run_of_tokens_panics() {
    let words = "cars peers queue mode ( ) [ ] { } | , . -> @ pre if then else endif Set matches ! 1 .. = + \
        all len at in_state interrupted \" é :: # not self vec";
    let words: Vec<&str> = words.split_whitespace().collect();
    let mut seed = 1_usize;
    let mut next = |below: usize| {
        seed = seed.wrapping_mul(48_271) % 2_147_483_647;
        seed % below
    };
    let readable = with(|scope, environment| {
        let texts = (0..30_000).map(|_| {
            (0..=next(7))
                .map(|_| words[next(words.len())])
                .collect::<Vec<_>>()
                .join(" ")
        });
        let is_readable = |text: &String| {
            let effect = statements(text).iter().any(|it| {
                scope
                    .assignment(it)
                    .is_ok_and(|it| it.value(environment).is_ok())
            });
            effect || scope.value(text, &Domain::Range(0, 9), environment).is_ok()
        };
        texts.filter(is_readable).count()
    });
    assert!(readable > 100, "only {readable} texts got past the parser");
}

#[test]
fn literals_prose_and_long_guards_keep_mcdc_true() {
    // `open` decides each of these, whatever stands beside it.
    let long = format!(
        "{}open",
        "matches!(true, false | false | false | false | false | false | false | false) || "
            .repeat(9)
    );
    for text in [
        "open && true",
        "\"busy\" && open",
        "open implies false",
        &long,
    ] {
        with(|scope, _| {
            let predicate = scope.predicate(text).unwrap();
            let decision = predicate.decision();
            let (open, _) = decision.conditions().last().unwrap();
            let vectors = [false, true].map(|value| {
                let mut vector = Evaluation::default();
                for (at, _) in decision.conditions() {
                    vector.set(at, at == open && value);
                }
                vector
            });
            for form in [McdcForm::Masking, McdcForm::UniqueCause] {
                assert!(decision.is_shown(open, &vectors, form), "{text}");
                assert!(!decision.is_shown(open, &vectors[..1], form), "{text}");
            }
        });
    }
}

#[test]
fn floats_strings_and_undefined_have_their_meanings() {
    let holding = [
        "7.0 / 2 == 3.5 && 7 / 2 == 3 && 1e-3 < 0.002f32 && -1.5.abs() == -1.5",
        "(2.0).powi(3) == 8 && max(1, 2.5) == 2.5 && 2.5.floor() == 2 && 9.sqrt() == 3 && 7.clamp(0, 5) == 5",
        "(0.0..1.0).contains(0) && !(0.0..1.0).contains(1) && 7 as f64 / 2 > 3",
        "0.0 / 0.0 != 0.0 / 0.0 && !(0.0 / 0.0 <= 1)",
        r#"'ab' + "c" == "abc" && "é".len() == 2 && 'é'.size() = 1 && "a\"b".contains('"')"#,
        "None == null && Some(3) == 3 && None.unwrap_or(2) == 2 && (None + 1).oclIsUndefined()",
        "(None > 1 or true) and not (None > 1 and false)",
        "let a = 2, b = a * a in b = 4",
        "{ let point = Point { x: 1, y: 2.0 }; point.y > point.x }",
        // OCL's closure has its source, its `any` gives an item, and its `collect` flattens.
        "Set{1}->closure(n | if n < 3 then n + 1 else null endif) = Set{1, 2, 3}",
        "peers->any(p | p > 2) = 5 and peers->any(p | p > 9) = null and peers.iter().any(|p| p > 2)",
        "Sequence{1, 2}->collect(n | Sequence{n, n}) = Sequence{1, 1, 2, 2}",
        "peers->forAll(a, b | a + b <= 10) and peers->isUnique(p | p) and not queue->isUnique(p | p) and queue->count(7) = 2",
    ];
    for text in holding {
        check(text, Ok(true));
    }
    check("None > 1 or false", Err(Fault::Undefined));
}
