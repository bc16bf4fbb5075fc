//! Tells edits from new files in a bundle that was read without its base, by the files that the agent started from.

use similar::{ChangeTag, TextDiff};

use crate::diff::{Output, Status};
use crate::ghaw::output::WITHOUT_BASE;
use crate::replay::fixture::Input;
use crate::text;

/// A replay's patch shows an edit as its changed lines, and would never match a baseline that has the whole file.
pub fn recover(output: &mut Output, input: &mut Input) {
    let remark = input.about.not_captured.iter_mut().find(|remark| *remark == WITHOUT_BASE);
    let Some(remark) = remark.filter(|_| !input.workspace.is_empty()) else { return };
    "the files that the agent deleted, if any: the bundle's base commit is not at hand".clone_into(remark);
    for file in output.files.iter_mut().filter(|file| file.status == Status::Added) {
        let Some(old) = input.branch.get(&file.path).or(input.workspace.get(&file.path)) else { continue };
        let [old, new] = [&text::decode(&old.bytes), &file.added]
            .map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
        let diff = TextDiff::from_lines(&old, &new);
        let lines = |tag| diff.iter_all_changes().filter(|line| line.tag() == tag).map(|line| line.value()).collect();
        (file.status, file.added, file.removed) =
            (Status::Modified, lines(ChangeTag::Insert), lines(ChangeTag::Delete));
    }
}
