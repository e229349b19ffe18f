//! The file that is being read, whose name starts all that is said of it.

use super::options::refuse_table_options;
use super::records::Records;
use super::syntax;
use crate::input::Input;
use crate::table::TableOptions;
use crate::wording::{count, some_names};
use crate::{Message, Result, Run, Within, message};

pub struct Source<'a> {
    name: String,
    run: &'a Run,
}

impl Source<'_> {
    /// Reads the records, and hands them to `then`.
    pub fn read<T>(
        input: Input,
        reading: &TableOptions,
        run: &Run,
        then: impl FnOnce(&Records, &Source) -> Result<T>,
    ) -> Result<T> {
        refuse_table_options(reading)?;
        let name = input.name().to_owned();
        let text = input.into_text(reading.encoding.as_deref(), run)?;
        let source = Source { name, run };
        let read = || {
            let file = syntax::read(text, &run.memory)?;
            if file.skipped > 0 {
                let records = count(file.skipped, "annotation record");
                let names = some_names(&file.annotations);
                source.notice(message!("skipped {records} of HH-suite, such as {names}"));
            }
            (run.memory).check_caps(file.coding_bytes(), "coding the alignment")?;
            then(&file, &source)
        };
        read().within(&source.name)
    }

    pub fn notice(&self, message: Message) {
        self.run.notice(message!((&self.name) ": " (message)));
    }

    pub fn warn(&self, message: impl Into<Message>) {
        self.run.warn(message!((&self.name) ": " (message.into())));
    }
}
