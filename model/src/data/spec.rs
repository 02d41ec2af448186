//! Loads a machine's whole spec: its diagram, its data and its aspects.

use super::{Data, Declarations, compile, declare};
use crate::aspect::{self, Aspect};
use crate::expr::{Scope, Variable};
use crate::{Loader, Model, Overlay, SpecError};

/// A diagram with its aspects woven in and its expressions checked.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    /// The woven machine.
    pub model: Model,
    /// Its variables, and all that is said about them.
    pub data: Data,
    /// What each aspect added, in the order of weaving.
    pub aspects: Vec<Aspect>,
}

impl Spec {
    /// A diagram with these variables, and nothing else that is said about it.
    pub fn with_variables(
        mut model: Model,
        variables: Vec<Variable>,
    ) -> Result<Self, Vec<SpecError>> {
        let mut data = Data {
            variables,
            ..Data::default()
        };
        let warnings = compile::compile(&mut data, &model, &Overlay::default(), &[], Vec::new())?;
        model.warnings.extend(warnings);
        Ok(Self {
            model,
            data,
            aspects: Vec::new(),
        })
    }

    /// Weaves the declared aspects into a diagram, and checks every expression.
    pub fn load(
        mut model: Model,
        overlay: &Overlay,
        declarations: &Declarations,
        loader: Loader<'_>,
    ) -> Result<Self, Vec<SpecError>> {
        let written = declarations.aspects(loader)?;
        let tables = declarations.tables(&written);
        let mut data = declare::names(&tables, declarations, loader)?;
        let weave = aspect::weave(&mut model, &data, &written, &tables)?;
        let (keys, file) = (&declarations.objects, &declarations.file);
        data.objects
            .compile(Scope::new(&data.variables, &model), keys, file)
            .map_err(|error| vec![error])?;
        let warnings = compile::compile(&mut data, &model, overlay, &tables, weave.invariants)?;
        model.warnings.extend(warnings);
        Ok(Self {
            model,
            data,
            aspects: weave.aspects,
        })
    }
}
