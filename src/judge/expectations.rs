//! `expectations.yml`: what must be true when a scenario ends. An absent key asserts nothing.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::project::Glob;
use crate::yaml;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Expectations {
    /// The labels that the tracking issue is opened with.
    #[serde(deserialize_with = "yaml::list")]
    pub seed_labels: Vec<String>,
    /// The label that the tracking issue ends with.
    #[serde(deserialize_with = "yaml::parsed")]
    pub terminal_label: Option<String>,
    /// One more label that it must have at the end.
    #[serde(deserialize_with = "yaml::parsed")]
    pub require_label: Option<String>,
    /// Labels that it must not have at the end.
    #[serde(deserialize_with = "yaml::list")]
    pub forbid_labels: Vec<String>,
    /// Labels that it was given in this order. Others may come between.
    #[serde(deserialize_with = "yaml::list")]
    pub label_order: Vec<String>,
    /// Globs that each match a file which this run added or changed on the default branch.
    #[serde(deserialize_with = "yaml::list")]
    pub artifacts: Vec<Glob>,
    /// The headings that such files must have, by glob.
    pub headings: BTreeMap<Glob, Headings>,
    /// Whether the run writes a decision record under `decisions/`.
    #[serde(deserialize_with = "yaml::parsed")]
    pub adr: Option<Adr>,
    /// The pull requests of this run.
    pub prs: Pulls,
    /// How long the scenario may take, such as `45m`.
    #[serde(deserialize_with = "yaml::duration")]
    #[schemars(with = "Option<String>")]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Headings(#[serde(deserialize_with = "yaml::list")] pub Vec<String>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, JsonSchema)]
#[schemars(rename_all = "lowercase")]
pub enum Adr {
    Required,
    /// There may be none, but one that is written is checked.
    Optional,
    Forbidden,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pulls {
    /// At least this many pull requests were opened.
    #[serde(deserialize_with = "yaml::parsed")]
    pub opened_min: Option<usize>,
    /// Every one of them was merged.
    #[serde(deserialize_with = "yaml::flag")]
    pub all_merged: Option<bool>,
    /// Exact counts, by the kinds that the pipeline's stdlib declares.
    pub kinds: BTreeMap<String, Counts>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Counts {
    /// How many were opened.
    #[serde(deserialize_with = "yaml::parsed")]
    pub opened: Option<usize>,
    /// How many were merged.
    #[serde(deserialize_with = "yaml::parsed")]
    pub merged: Option<usize>,
}

impl Expectations {
    /// Whether it says anything of the end, rather than only how to start and for how long to wait.
    pub fn has_checks(&self) -> bool {
        let Self {
            seed_labels: _,
            timeout: _,
            terminal_label,
            require_label,
            forbid_labels,
            label_order,
            artifacts,
            headings,
            adr,
            prs,
        } = self;
        let Pulls { opened_min, all_merged, kinds } = prs;
        let absent = [
            terminal_label.is_none(),
            require_label.is_none(),
            forbid_labels.is_empty(),
            label_order.is_empty(),
            artifacts.is_empty(),
            headings.is_empty(),
            adr.is_none(),
            opened_min.is_none(),
            *all_merged != Some(true),
            kinds.is_empty(),
        ];
        absent.contains(&false)
    }
}

impl FromStr for Adr {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "required" => Ok(Self::Required),
            "optional" => Ok(Self::Optional),
            "forbidden" => Ok(Self::Forbidden),
            _ => Err("expected `required`, `optional` or `forbidden`"),
        }
    }
}
