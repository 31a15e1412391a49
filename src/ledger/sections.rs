//! The texts that the ledger follows, and how they are found in other text.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;

use crate::catalog::instructions::Section;

pub(crate) type SectionId = usize;

/// Blocks are read as the paragraphs of one text, since a client may send a section as several.
pub(super) const BLOCK_BREAK: &str = "\n\n";

/// Equal texts are one section, whichever sessions they go to.
#[derive(Default)]
pub(super) struct Sections {
    pub list: Vec<Section>,
    by_text: HashMap<String, SectionId>,
}

pub(super) struct Hit {
    pub section: SectionId,
    pub span: Range<usize>,
}

/// The style of line ends is no difference to a model.
pub(super) fn normal(text: &str) -> Cow<'_, str> {
    if text.contains('\r') { text.replace("\r\n", "\n").into() } else { text.into() }
}

impl Sections {
    /// `None` for blank text. Outer whitespace does not count, since clients and agents trim it.
    pub(super) fn intern(&mut self, name: &str, text: &str) -> Option<SectionId> {
        let text = normal(text.trim());
        if text.is_empty() {
            return None;
        }
        Some(*self.by_text.entry(text.to_string()).or_insert_with(|| {
            self.list.push(Section { name: name.into(), text: text.into_owned() });
            self.list.len() - 1
        }))
    }

    /// Where these sections are in `text`, in order. One that lies within a longer one is part of that.
    pub(super) fn find(&self, among: impl IntoIterator<Item = SectionId>, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        for section in among {
            let wanted = &self.list[section].text;
            if wanted.len() <= text.len() {
                let starts = memmem::find_iter(text.as_bytes(), wanted);
                hits.extend(starts.map(|start| Hit { section, span: start..start + wanted.len() }));
            }
        }
        hits.sort_by_key(|hit| (hit.span.start, std::cmp::Reverse(hit.span.end)));
        let mut covered = 0;
        hits.retain(|hit| {
            let sticks_out = hit.span.end > covered;
            covered = covered.max(hit.span.end);
            sticks_out
        });
        hits
    }
}

/// The whole lines that a span touches.
pub(super) fn lines_around(text: &str, span: &Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    let end = text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline);
    start..end
}
