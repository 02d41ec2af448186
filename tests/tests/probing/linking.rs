//! Programs that are linked or loaded in less usual ways.

use statecov_tests::{Outcome, Project};

const LAMP: &str = "pub struct Lamp(pub bool);
    impl Lamp { pub fn press(&mut self) { self.0 = true } }
    #[unsafe(no_mangle)] pub extern \"C\" fn press() -> bool { let mut it = Lamp(false); it.press(); it.0 }";

fn lamp(manifest: &str) -> Project {
    let project = Project::library(LAMP).file(
        "statecov.toml",
        "[[machine]]\ntype = 'Lamp'\nstate = 'self.0'\n",
    );
    project.write("Cargo.toml", project.read("Cargo.toml") + manifest);
    project
}

fn check_press(project: &Project) {
    assert_eq!(
        project.report().machine("Lamp").transitions(),
        ["false -press-> true x1"]
    );
}

#[test]
fn a_program_may_abort_on_a_panic_and_lie_at_a_fixed_address() {
    let project = lamp("\n[profile.dev]\npanic = 'abort'\n").file(
        "src/main.rs",
        "fn main() { assert!(std::thread::spawn(|| fixture::press()).join().unwrap()) }",
    );
    for flags in ["", "-Crelocation-model=static"] {
        Outcome::of(project.statecov_command(&["run"]).env("RUSTFLAGS", flags)).exits(0);
        check_press(&project);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_test_may_unload_a_library_and_a_thread_may_exit_early() {
    let test = r#"use std::ffi::{CString, c_char, c_void};
        use std::ptr::null_mut;
        type Pointer = *mut c_void;
        unsafe extern "C" {
            fn dlopen(path: *const c_char, flags: i32) -> Pointer;
            fn dlsym(library: Pointer, name: *const c_char) -> Option<extern "C" fn() -> bool>;
            fn dlclose(library: Pointer) -> i32;
            fn pthread_create(thread: &mut usize, how: Pointer, run: unsafe extern "C" fn(Pointer) -> Pointer, with: Pointer) -> i32;
            fn pthread_exit(result: Pointer) -> Pointer;
            fn pthread_join(thread: usize, result: &mut Pointer) -> i32;
        }
        #[test] fn unloads() { unsafe {
            let path = std::env::current_exe().unwrap().with_file_name("libfixture.so");
            let library = dlopen(CString::new(path.to_str().unwrap()).unwrap().as_ptr(), 2);
            assert!(dlsym(library, c"press".as_ptr()).unwrap()());
            assert_eq!(dlclose(library), 0);
        } }
        #[test] fn exits() { unsafe {
            let (mut thread, mut result) = (0, null_mut());
            pthread_create(&mut thread, null_mut(), pthread_exit, 7 as Pointer);
            pthread_join(thread, &mut result);
            assert_eq!(result as usize, 7);
        } }"#;
    let project = lamp("\n[lib]\ncrate-type = ['cdylib', 'rlib']\n").file("tests/host.rs", test);
    project.statecov(&["test", "--test", "host"]).exits(0);
    check_press(&project);
}
