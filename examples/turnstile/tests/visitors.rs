//! Two visitors pay and pass, and a third kicks.

use turnstile::{nested_match, pattern, table, typestate};

macro_rules! visitors {
    ($($style:ident),*) => {$(
        #[test]
        fn $style() {
            let mut turnstile = $style::Turnstile::default();
            for _ in 0..2 {
                turnstile.coin();
                turnstile.push();
            }
            turnstile.kick();
        }
    )*};
}

visitors!(nested_match, table, pattern);

#[test]
fn typestate() {
    typestate::Turnstile::<typestate::Locked>::default().coin().push().coin().push().kick();
}
