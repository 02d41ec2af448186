//! Runs a test's `async` statements with what its package already depends on.

use cargo_metadata::{Dependency, DependencyKind, Package};

/// Packages that can run a future to its end, each with the path of its function for that.
const EXECUTORS: [(&str, &str); 8] = [
    ("async-std", "task::block_on"),
    ("smol", "block_on"),
    ("async-io", "block_on"),
    ("futures-executor", "block_on"),
    ("futures", "executor::block_on"),
    ("futures-lite", "future::block_on"),
    ("pollster", "block_on"),
    ("embassy-futures", "block_on"),
];

/// Enough for a future that needs no reactor.
const POLLING: &str = "let mut future = std::pin::pin!(future);
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    while std::future::Future::poll(future.as_mut(), &mut context).is_pending() {
        std::thread::yield_now();
    }";

/// A test function whose body awaits.
pub(super) fn test(package: &Package, name: &str, body: &str) -> String {
    let usable = |wanted: &'static str| {
        let is_it = move |it: &&Dependency| {
            it.name == wanted && it.kind != DependencyKind::Build && !it.optional
        };
        package.dependencies.iter().filter(is_it)
    };
    let path = |it: &Dependency| it.rename.as_ref().unwrap_or(&it.name).replace('-', "_");
    let tokio_with = |features: &[&str]| {
        usable("tokio").find(|it| {
            it.features
                .iter()
                .any(|own| own == "full" || features.contains(&&**own))
        })
    };
    let other = EXECUTORS.iter().find_map(|(package, function)| {
        // A `no_std` crate turns off the features that have the executor.
        let found = usable(package).find(|it| it.uses_default_features)?;
        Some(format!("{}::{function}", path(found)))
    });
    let run = match (tokio_with(&["rt", "rt-multi-thread", "test-util"]), other) {
        (Some(tokio), _) if tokio_with(&["macros"]).is_some() && tokio.rename.is_none() => {
            return format!("#[tokio::test]\nasync fn {name}() {{\n{body}}}\n");
        }
        (Some(tokio), _) => format!(
            "{}::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future);",
            path(tokio)
        ),
        (None, Some(function)) => format!("{function}(future);"),
        (None, None) => POLLING.to_owned(),
    };
    format!("#[test]\nfn {name}() {{\nlet future = async {{\n{body}}};\n{run}\n}}\n")
}
