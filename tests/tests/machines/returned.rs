//! States that are returned inside types of other modules.

use statecov_tests::Project;

fn transitions(source: &str, keys: &str) -> Vec<String> {
    let settings = format!("[[machine]]\nname = 'Link'\nstate = 'type'\n{keys}");
    let project = Project::library(source).file("statecov.toml", settings);
    project.statecov(&["test", "--lib"]).exits(0);
    project.report().machine("Link").transitions()
}

#[test]
fn an_alias_means_what_it_does_in_its_own_module() {
    let source = "pub trait State { fn next(self: Box<Self>) -> hs::NextOrError; }
        pub mod hs {
            use crate::State as Any;
            pub type Next = Box<dyn Any>;
            pub type NextOrError = Result<Next, ()>;
        }
        pub mod steps {
            use crate::{State, hs};
            pub type Next = u8;
            pub type Result = bool;
            pub struct Hello;
            pub struct Done;
            impl State for Hello { fn next(self: Box<Self>) -> hs::NextOrError { Ok(Box::new(Done)) } }
            impl State for Done { fn next(self: Box<Self>) -> hs::NextOrError { Ok(Box::new(Hello)) } }
        }
        #[test] fn runs() { Box::new(steps::Hello).next().unwrap().next().unwrap(); }";
    assert_eq!(
        transitions(source, "type = 'State'"),
        ["Done -next-> Hello x1", "Hello -next-> Done x1"]
    );
}

#[test]
fn so_do_the_fields_of_a_struct_and_an_enum() {
    let source = "pub struct Link<S>(pub S);
        pub struct A; pub struct B; pub struct C; pub struct D; pub struct E;
        pub mod results {
            use crate::Link as Own;
            use std::collections::hash_map::RandomState;
            mod private {
                pub enum Way<S> { On(super::Boxed<S>), Off }
                pub struct Pair<S> { pub count: u8, pub way: Way<S> }
            }
            pub use private::{Pair, Way};
            pub type Boxed<S> = Box<Own<S>>;
            pub type Maybe<S> = Option<Way<S>>;
            pub type Last<T = Own<crate::E>> = (RandomState, T);
        }
        pub mod steps {
            use crate::{A, B, C, D, E, Link, results};
            fn way<S>(to: S) -> results::Way<S> { results::Way::On(Box::new(Link(to))) }
            impl Link<A> { pub fn by_enum(self) -> results::Way<B> { way(B) } }
            impl Link<B> { pub fn by_struct(self) -> results::Pair<C> { results::Pair { count: 0, way: way(C) } } }
            impl Link<C> { pub fn by_alias(self) -> results::Maybe<D> { Some(way(D)) } }
            impl Link<D> { pub fn by_default(self) -> results::Last { (Default::default(), Link(E)) } }
        }
        #[test] fn runs() { Link(A).by_enum(); Link(B).by_struct(); Link(C).by_alias(); Link(D).by_default(); }";
    assert_eq!(
        transitions(source, "type = 'Link'"),
        [
            "A -by_enum-> B x1",
            "B -by_struct-> C x1",
            "C -by_alias-> D x1",
            "D -by_default-> E x1"
        ]
    );
}

#[test]
fn another_crates_type_of_the_same_name_is_no_state_there() {
    let source = "pub struct Cell<S>(pub S);
        pub struct A; pub struct B;
        pub mod results {
            use std::cell::Cell;
            pub type Both<S> = (Cell<u8>, std::cell::Cell<i8>, crate::Cell<S>);
        }
        impl Cell<A> { pub fn go(self) -> results::Both<B> { (0.into(), 0.into(), Cell(B)) } }
        #[test] fn runs() { Cell(A).go(); }";
    assert_eq!(transitions(source, "type = 'Cell'"), ["A -go-> B x1"]);
}

#[test]
fn an_object_has_its_name_though_only_an_enum_says_dyn() {
    let source = "pub trait State { fn next(self: Box<Self>) -> Next; }
        pub enum Next { On(Box<dyn State>), End }
        impl Next { pub fn to(state: impl State + 'static) -> Self { Self::On(Box::new(state)) } }
        pub struct Hello;
        pub struct Done;
        impl State for Hello { fn next(self: Box<Self>) -> Next { Next::to(Done) } }
        impl State for Done { fn next(self: Box<Self>) -> Next { Next::End } }
        #[test] fn runs() { Box::new(Hello).next(); }";
    assert_eq!(
        transitions(source, "type = 'State'"),
        ["Hello -next-> Done x1"]
    );
}
