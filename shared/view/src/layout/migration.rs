//! The diff of each migrated file, and what was proved.

use capi_check::MASK;
use capi_check::report::{LineChange, MigratedFile, Migration, Report};

use crate::line::{Line, Section, Tone, count};
use crate::{Detail, Hints};

pub(super) fn sections(report: &Report, detail: Detail) -> Vec<Section> {
    let Some(migration) = &report.migration else { return Vec::new() };
    migration.files.iter().map(file).chain(proof(migration, detail)).collect()
}

fn file(file: &MigratedFile) -> Section {
    let (tone, state) = match (file.written, file.proved) {
        (true, true) => (Tone::Added, "written"),
        (true, false) => (Tone::Removed, "written, and not proved"),
        (false, true) => (Tone::Added, "proved"),
        (false, false) => (Tone::Removed, "not proved"),
    };
    // The number of the old file's next line, while the diff runs on without a gap.
    let (mut lines, mut next) = (Vec::new(), None);
    for line in &file.diff {
        let number = line.source.line;
        if line.change != LineChange::Added && next.replace(number + 1) != Some(number) {
            lines.push(Line::at(0).toned(Tone::Quiet, format_args!("@@ line {number}")));
        }
        let (tone, sign) = match line.change {
            LineChange::Kept => (Tone::Plain, ' '),
            LineChange::Removed => (Tone::Removed, '-'),
            LineChange::Added => (Tone::Added, '+'),
        };
        let text = line.source.snippet.as_ref().map_or(MASK, |snippet| &snippet.text);
        // A line of a diff is never broken.
        lines.push(Line::verbatim(&Line::at(0).toned(tone, format_args!("{sign}{text}")).coloured(usize::MAX)));
    }
    Section { heading: Line::at(0).toned(Tone::Strong, &file.file).plain(": ").toned(tone, state), lines }
}

fn proof(Migration { files, proof, .. }: &Migration, detail: Detail) -> Option<Section> {
    let line = |text: String| Line::at(2).plain(text);
    let mut lines = vec![line(format!(
        "{} admitted in v1beta2, and stored as before but for the references and patches of classes",
        count(proof.objects, "object")
    ))];
    let (own, generated) = (count(proof.clusters, "Cluster"), proof.generated_clusters);
    lines.push(line(match proof.clusters + generated {
        0 => "no Cluster of the files was planned".into(),
        _ => {
            format!("the same objects and Machines for {own} of the files and {generated} generated from their classes")
        }
    }));
    lines.extend(proof.running_clusters.map(|clusters| {
        line(format!("{} kept in {}", count(proof.running_machines, "Machine"), count(clusters, "running Cluster")))
    }));
    if !proof.patches_not_reached.is_empty() {
        lines.push(line(format!("no generated Cluster turns on {}", detail.list(5, &proof.patches_not_reached))));
    }
    files.iter().any(|file| file.proved).then(|| Section { heading: Line::at(0).toned(Tone::Strong, "Proof"), lines })
}

/// The start of the last line.
pub(super) fn closing(report: &Report, hints: &Hints) -> Option<Line> {
    let files = &report.migration.as_ref()?.files;
    let number = |is_counted: fn(&MigratedFile) -> bool| files.iter().filter(|file| is_counted(file)).count();
    let line = Line::at(0).toned(Tone::Strong, "Migrate: ");
    if files.is_empty() {
        return Some(line.plain("no file changes"));
    }
    let to_write = format!("to write with {}", hints.write);
    let parts = [
        (number(|file| file.written), "written", Tone::Added),
        (number(|file| file.proved && !file.written), to_write.as_str(), Tone::Changed),
        (number(|file| !file.proved), "not proved", Tone::Removed),
    ];
    let line = line.plain(format_args!("{}, ", count(files.len(), "file")));
    Some(super::totals::numbers(line, parts.into_iter().filter(|(number, ..)| *number > 0)))
}
