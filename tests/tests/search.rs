//! `generate --cover gaps`, which searches the running code.

use statecov_tests::Project;

#[test]
fn from_no_tests_the_search_covers_the_client_and_finds_its_faults() {
    let project = Project::copy_of("examples/opc-client");
    std::fs::remove_dir_all(project.path("tests")).unwrap();
    project
        .statecov(&[
            "generate",
            "--cover",
            "gaps",
            "--budget",
            "120",
            "--output-path",
            "tests/found.rs",
        ])
        .exits(3)
        .says("`Connected -> Down` on `shutdown`\n    client.connect()  -> Connected\n    client.shutdown()  -> Down\n\n")
        .says("`Reading -> Connected` on `connect`");
    project.cargo(&["test", "--test", "found"]).exits(0);
    project.statecov(&["test", "--test", "found"]).exits(3);
    assert!(project.report().uncovered("src/client.rs").is_empty());
    assert!(project.read("tests/found.rs").matches("fn gaps_").count() <= 60);
}

#[test]
fn a_lock_of_three_bytes_is_opened_and_a_panic_and_a_hang_are_shrunk() {
    let project = Project::library(
        "#[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub enum Bolt { #[default] Shut, Open }
        pub enum Oil { #[cfg(any())] Thin, Thick }
        #[derive(Default)]
        pub struct Lock { pub bolt: Bolt, right: usize }
        impl Lock {
            pub fn key(&mut self, byte: u8) {
                self.right = if [0x5a, 0x13, 0xc4].get(self.right) == Some(&byte) { self.right + 1 } else { 0 };
                if self.right == 3 { self.bolt = Bolt::Open; }
            }
            pub fn oil(&mut self, _: Oil) {}
            pub fn force(&mut self, newtons: u32) {
                assert!(self.bolt == Bolt::Shut || newtons != 70_000);
            }
        }",
    )
    .file("statecov.toml", "[[machine]]\ntype = 'Lock'\nstate = 'self.bolt'\n");
    project
        .statecov(&["generate", "--cover", "gaps", "--budget", "120"])
        .exits(101)
        .says("crash_1: it panics at src/lib.rs:13")
        .says("    lock.key(90)\n    lock.key(19)\n    lock.key(196)\n    lock.force(70000)\n\n");

    project.edit(
        "src/lib.rs",
        "assert!(self.bolt == Bolt::Shut || newtons != 70_000);",
        "while newtons == 70_000 && self.right == 1 { std::thread::park() }",
    );
    project
        .statecov(&[
            "generate",
            "--cover",
            "gaps",
            "--budget",
            "3",
            "--timeout",
            "1",
        ])
        .exits(101)
        .says("crash_1: it hangs\n    lock.key(90)\n    lock.force(70000)\n\n");
}
