//! Which of the script's faults and variations are on.

use std::sync::Arc;

use crate::sandbox::model::Deployment;
use crate::sandbox::{Error, Options};

/// The variation that stands for a seeded choice of the others.
const RANDOM: &str = "random";

#[derive(Default)]
pub struct Switches {
    faults: Vec<String>,
    variations: Vec<String>,
    chosen_fault: Option<String>,
    chosen_variations: Vec<String>,
    deployment: Arc<Deployment>,
}

fn check(kind: &'static str, name: &str, valid: &[String]) -> Result<(), Error> {
    if valid.iter().any(|known| known == name) {
        return Ok(());
    }
    Err(Error::Unknown { kind, name: name.to_owned(), valid: valid.to_vec() })
}

impl Switches {
    pub fn new(options: &Options, faults: Vec<String>, variations: Vec<String>) -> Result<Self, Error> {
        options.fault.iter().try_for_each(|name| check("fault", name, &faults))?;
        let offered = [variations.clone(), vec![RANDOM.to_owned()]].concat();
        options.variations.iter().try_for_each(|name| check("variation", name, &offered))?;
        let mut chosen_variations = options.variations.clone();
        if chosen_variations.iter().any(|name| name == RANDOM) {
            let mut random = fastrand::Rng::with_seed(options.seed);
            chosen_variations.extend(variations.iter().filter(|_| random.bool()).cloned());
        }
        let chosen_fault = options.fault.clone();
        Ok(Self { faults, variations, chosen_fault, chosen_variations, deployment: Arc::default() })
    }

    /// Takes on the faults that these workflow files name, in place of the last ones'.
    pub fn deploy(&mut self, deployment: &Arc<Deployment>) -> Result<(), Error> {
        self.deployment = deployment.clone();
        deployment.faults.iter().try_for_each(|name| check("fault", name, &self.faults))
    }

    pub fn fault(&self, name: &str) -> Result<bool, Error> {
        check("fault", name, &self.faults)?;
        Ok(self.chosen_fault.as_deref() == Some(name) || self.deployment.faults.contains(name))
    }

    pub fn variation(&self, name: &str) -> Result<bool, Error> {
        check("variation", name, &self.variations)?;
        Ok(self.chosen_variations.iter().any(|chosen| chosen == name))
    }
}
