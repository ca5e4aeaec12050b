//! What the preview beside the text is to draw.

use faultweave_analysis::{File, files, model};
use faultweave_diagram::{Picture, Subject, picture, subjects};
use faultweave_model::Model;
use faultweave_syntax::{TextRange, TextSize};

use crate::{FileRange, Snapshot};

/// A system that is ready to be drawn. It owns a model, so drawing holds up no edit.
pub struct Preview {
    model: Model,
    subjects: Vec<Subject>,
    /// The position of the diagram to show among [`Preview::choices`].
    pub shown: usize,
    /// The files that the links of the picture point into, by their number there.
    pub files: Vec<File>,
}

/// A diagram that the user can pick.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    /// What it is asked for by; edits of other things leave this alone.
    pub id: String,
    /// What it is called.
    pub title: String,
}

fn id(model: &Model, subject: Subject) -> String {
    if subject == Subject::System { String::new() } else { subject.name(model).to_owned() }
}

impl Snapshot {
    /// The diagrams of a file's first system, unless that has errors.
    ///
    /// It shows what is declared at `cursor`, or else the diagram `wanted`, or else the first.
    pub fn preview(&self, file: File, wanted: Option<&str>, cursor: Option<TextSize>) -> Option<Preview> {
        let system = self.systems_of(file).next()?;
        let (model, files) = (model(&self.db, system)?, files(&self.db, system).to_vec());
        let item =
            cursor.and_then(|at| self.items_in(FileRange { file, range: TextRange::empty(at) }).last());
        let around = item.map(|it| self.place(it, it.syntax(&self.db).text_range()).range);
        let is_here = |subject: Subject| {
            let span = subject.span(&model);
            subject != Subject::System
                && files[span.file.index()] == file
                && around.is_some_and(|it| it.contains(span.start.into()))
        };
        let mut subjects = subjects(&model);
        // A machine that is too small for the list is still drawn while it is being written.
        if !subjects.iter().any(|&it| is_here(it)) {
            subjects.extend(model.machines.indices().map(Subject::Machine).find(|&it| is_here(it)));
        }
        let rank = |&at: &usize| (!is_here(subjects[at]), wanted != Some(&id(&model, subjects[at])));
        let shown = (0..subjects.len()).min_by_key(rank).unwrap_or(0);
        Some(Preview { model, subjects, shown, files })
    }
}

impl Preview {
    /// All its diagrams.
    pub fn choices(&self) -> Vec<Choice> {
        let choice = |it: &Subject| Choice { id: id(&self.model, *it), title: it.title(&self.model) };
        self.subjects.iter().map(choice).collect()
    }

    /// The diagram to show, if there is any.
    pub fn draw(&self) -> Option<Picture> {
        self.subjects.get(self.shown).map(|&subject| picture(&self.model, subject))
    }
}
