//! Makes arguments from a tool's `inputSchema`. The same schema always gives the same arguments.
//!
//! A [`shape::Shape`] flattens references and combinators into plain constraints. The other
//! modules propose values for a shape, and the validator alone decides which of them fit.

mod addresses;
mod breaches;
mod misfits;
mod numbers;
#[cfg(test)]
mod plan_tests;
mod sample;
mod shape;
mod slots;
mod strings;
#[cfg(test)]
mod tests;
mod violations;
mod widest;

use jsonschema::ValidatorMap;
use serde_json::{Map, Value};

pub use breaches::Breach;
pub use violations::Violation;

use super::schema;
use shape::Place;

pub struct InputSchema<'s> {
    root: &'s Value,
    /// One for each subschema, by its place.
    validators: ValidatorMap,
    makes_addresses: bool,
}

#[derive(Debug, PartialEq)]
pub enum NoSample {
    /// The given arguments break the schema.
    Given(String),
    /// Nothing that was made fits it.
    Generated(String),
}

impl<'s> InputSchema<'s> {
    /// The error says why the schema cannot be used.
    pub fn compile(root: &'s Value) -> Result<Self, String> {
        if !root.is_object() {
            return Err("it is not an object".to_owned());
        }
        let options = schema::options(root)?.should_validate_formats(true);
        // The map leaves out what it cannot compile, and the root must not be among that.
        options.build(root).map_err(schema::unusable)?;
        let validators = options.build_map(root).map_err(schema::unusable)?;
        Ok(Self { root, validators, makes_addresses: true })
    }

    /// Makes no URL, host or mailbox, not even one that is reserved or that the schema lists.
    pub fn without_addresses(self) -> Self {
        Self { makes_addresses: false, ..self }
    }

    /// The smallest arguments that fit: those `given`, and whatever else is required.
    pub fn sample(&self, given: &Map<String, Value>) -> Result<Value, NoSample> {
        let proposals = sample::arguments(self, given);
        if let Some(fitting) = proposals.iter().find(|proposal| self.accepts(proposal)) {
            return Ok(fitting.clone());
        }
        let closest = proposals.into_iter().next().unwrap_or_else(|| given.clone().into());
        let misfit = self.validators.get("#").and_then(|root| schema::misfit(root, &closest));
        let Some(misfit) = misfit else { return Ok(closest) };
        Err(if given.is_empty() { NoSample::Generated(misfit) } else { NoSample::Given(misfit) })
    }

    /// Variants of a fitting `sample` that each break the schema in one way, plainest first.
    pub fn violations(&self, sample: &Value) -> impl Iterator<Item = Violation> {
        violations::of(self, sample).filter(|violation| !self.accepts(&violation.arguments))
    }

    /// Variants of a fitting `sample` for each kind of constraint, at any depth.
    pub fn breaches(&self, sample: &Value) -> Vec<Breach> {
        breaches::of(self, sample)
    }

    /// Variants of a fitting `sample` that still fit, and ask for the most.
    pub fn widest(&self, sample: &Value) -> Vec<Value> {
        widest::of(self, sample)
    }

    fn accepts(&self, arguments: &Value) -> bool {
        self.accepts_at(&[Place::root(self.root)], arguments)
    }

    fn accepts_at(&self, places: &[Place], value: &Value) -> bool {
        let mut validators = places.iter().filter_map(|place| self.validators.get(&place.pointer));
        validators.all(|validator| validator.is_valid(value))
    }
}
