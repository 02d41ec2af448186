//! The edits that count nothing, but keep a probed crate building and behaving as it did.

use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, Span};
use statecov_analysis::cfg::{self, is_test_function};
use statecov_analysis::krate::Crate;
use statecov_analysis::load::{AbsolutePath, Source};
use statecov_analysis::{include, macro_call, syntax};
use syn::Item;

use super::planned::Request;
use crate::cover::marker;
use crate::edit::{Layer, Plan, Purpose};
use crate::map::Region;
use crate::names::{RUNTIME, TWIN_SUFFIX, hash};
use crate::options::Options;

/// Gives the path of each `#[test]`, with the region that shows it was compiled.
pub(super) fn plan(krate: &Crate, request: &Request, plans: &mut [Plan]) -> Vec<(String, Region)> {
    let mut tests = Vec::new();
    for located in krate.items {
        if let Item::Fn(it) = &*located.item
            && is_test_function(&it.attrs)
            && it.sig.constness.is_none()
        {
            let path = located.path().unwrap_or_default().join("::");
            let region = Region(hash(&["test", &path]));
            // Any other attribute may make several tests, with names of their own.
            if it
                .attrs
                .iter()
                .any(|it| syntax::last_name(it.path()) == "test")
            {
                tests.push((path, region));
            }
            let plan = &mut plans[located.file];
            let group = plan.group(Purpose::Optional, it.sig.fn_token.span.start().line);
            plan.wrap(
                group,
                Layer::Call,
                syntax::interior(&it.block, &it.attrs),
                format!(
                    "{} let __statecov_test = {RUNTIME}::test({RUNTIME}::module_path!(), {:?});",
                    marker(region),
                    it.sig.ident.to_string()
                ),
                "",
            );
        }
    }
    for (source, plan) in krate.sources.files.iter().zip(&mut *plans) {
        read_originals(krate, source, request.base, plan);
        if let Some(host) = krate.build.host {
            read_probed_copies(source, host.mirror, plan);
        }
        drop_nightly_attributes(source, plan);
    }
    // The probes in a macro's rules find the runtime through the root.
    let has = |word| krate.sources.files.iter().any(|it| it.text.contains(word));
    if (krate.build.edition == 2015 || request.options.always_links || has("macro_rules"))
        && let Some(root) = krate.sources.files.first()
    {
        // A crate of procedural macros can have nothing else that is public, nor can it export a `macro_rules!`.
        let is_exported = |it: &Source| it.text.contains("macro_export");
        let is_public = krate.sources.files.iter().any(is_exported)
            && (krate.build.is_set)("proc_macro") != Some(true);
        let visibility = if is_public { "#[doc(hidden)] pub" } else { "" };
        let (group, end) = (plans[0].group(Purpose::Foundation, 1), root.text.len());
        plans[0].wrap(
            group,
            Layer::Call,
            end..end,
            format!("\n{visibility} extern crate __statecov;"),
            "",
        );
    }
    tests
}

fn replace(plan: &mut Plan, ends: (Span, Span), text: String) {
    let group = plan.group(Purpose::Foundation, ends.0.start().line);
    plan.replace(group, syntax::between(ends), text);
}

/// Source that is read as data must be the original, not its probed copy.
fn read_originals(krate: &Crate, source: &Source, base: &Path, plan: &mut Plan) {
    if !source.text.contains("include_") {
        return;
    }
    macro_call::each_call(source.parsed.tokens.clone(), &mut |name, arguments| {
        if include::reads_data(name)
            && let Ok(path) = syn::parse2::<syn::LitStr>(arguments.stream())
            && krate.may_be_source(&Path::new(&source.path).with_file_name(path.value()))
        {
            let original = base.join(&source.path).with_file_name(path.value());
            let original = format!("{:?}", original.to_string_lossy());
            let text = match arguments.delimiter() {
                Delimiter::Brace => format!("{{{original}}}"),
                _ => format!("({original})"),
            };
            replace(plan, (arguments.span(), arguments.span()), text);
        }
    });
}

/// Does the same where only rustc knows the path, if the options say so. False if the crate has no such path.
pub(super) fn read_twins(krate: &Crate, options: &Options, plans: &mut [Plan]) -> bool {
    let (mut has_any, sources) = (false, &krate.sources.files);
    let may_include = |it: &&Source| it.text.contains("include_");
    let aliases = |it: &Source| include::aliases(it.parsed.tokens.clone());
    let aliases = Vec::from_iter(sources.iter().filter(may_include).flat_map(aliases));
    for (source, plan) in sources.iter().zip(plans) {
        if !may_include(&source) && aliases.is_empty() {
            continue;
        }
        for ends in include::made_paths(source.parsed.tokens.clone(), &aliases) {
            has_any = true;
            if options.reads_twins {
                let group = plan.group(Purpose::Foundation, ends.0.start().line);
                // The inner call takes a comma that the path may end in.
                let (path, suffix) = (syntax::between(ends), format!("), {TWIN_SUFFIX:?})"));
                plan.wrap(group, Layer::Call, path, "concat!(concat!(", suffix);
            }
        }
    }
    has_any
}

/// An absolute path would lead past the mirror.
fn read_probed_copies(source: &Source, mirror: &dyn Fn(&Path) -> PathBuf, plan: &mut Plan) {
    for (at, path) in &source.references {
        if let Some(AbsolutePath { bytes, path }) = path {
            let group = plan.group(Purpose::Foundation, at.line as usize);
            plan.replace(
                group,
                bytes.clone(),
                format!("{:?}", mirror(path).to_string_lossy()),
            );
        }
    }
}

/// We set `cfg(coverage)`, on a compiler that may lack the features which crates turn on under it.
fn drop_nightly_attributes(source: &Source, plan: &mut Plan) {
    if !source.text.contains("coverage") {
        return;
    }
    cfg::each_attribute(source.parsed.tokens.clone(), &mut |pound, attribute| {
        if syn::parse2(attribute.stream()).is_ok_and(|meta| cfg::needs_nightly_coverage(&meta)) {
            replace(plan, (pound.span(), attribute.span()), String::new());
        }
    });
}
