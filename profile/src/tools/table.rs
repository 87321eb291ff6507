//! A tool's CSV file, read by the names of its columns. Every error names the file.

use std::fmt::Display;
use std::path::Path;
use std::str::FromStr;

use csv::StringRecord;
use gridlane_core::{Error, Result};

use crate::failure;

pub struct Table<'a> {
    path: &'a Path,
    pub columns: StringRecord,
    records: Vec<StringRecord>,
    /// Whether the last field has nothing after it, to show that it is whole.
    is_open: bool,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    table: &'a Table<'a>,
    pub record: &'a StringRecord,
}

pub fn read_text(path: &Path) -> Result<String> {
    std::fs::read_to_string(path).map_err(|why| failure(format!("{}: {why}", path.display())))
}

impl<'a> Table<'a> {
    pub fn parse(path: &'a Path, text: &str) -> Result<Self> {
        let error = |why: &dyn Display| failure(format!("{}: {why}", path.display()));
        if text.trim().is_empty() {
            return Err(error(&"the file is empty"));
        }
        if !text.matches('"').count().is_multiple_of(2) {
            return Err(error(&"the file is cut short within a text"));
        }
        // A spreadsheet may have saved it with another separator.
        let heading = text.trim_start().lines().next().unwrap_or_default();
        let separator = heading.bytes().find(|byte| b",;\t".contains(byte));
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(separator.unwrap_or(b','))
            .trim(csv::Trim::All)
            .flexible(true)
            .from_reader(text.as_bytes());
        let columns = reader.headers().map_err(|why| error(&why))?.clone();
        let records = reader.records().collect::<Result<Vec<_>, _>>();
        let mut records = records.map_err(|why| error(&why))?;
        records.retain(|record| record.iter().any(|field| !field.is_empty()));
        if let Some(ragged) = records.iter().find(|it| it.len() != columns.len()) {
            let line = ragged.position().map_or(0, csv::Position::line);
            let (found, wanted) = (ragged.len(), columns.len());
            return Err(error(&format!(
                "line {line} has {found} fields, but the first has {wanted}; is it cut short?"
            )));
        }
        Ok(Self {
            path,
            columns,
            records,
            is_open: !text.ends_with(['\n', '\r', '"']),
        })
    }

    pub fn has(&self, column: &str) -> bool {
        self.position(column).is_some()
    }

    fn position(&self, column: &str) -> Option<usize> {
        self.columns
            .iter()
            .position(|name| name.eq_ignore_ascii_case(column))
    }

    /// Its rows, of which there must be one.
    pub fn rows(&self) -> Result<impl Iterator<Item = Row<'_>>> {
        if self.records.is_empty() {
            return Err(failure(format!(
                "{}: the file has no rows",
                self.path.display()
            )));
        }
        Ok(self.records.iter().map(|record| Row {
            table: self,
            record,
        }))
    }
}

impl<'a> Row<'a> {
    pub fn error(self, why: impl Display) -> Error {
        let line = self.record.position().map_or(0, csv::Position::line);
        failure(format!("{}, line {line}: {why}", self.table.path.display()))
    }

    pub fn text(self, column: &str) -> Result<&'a str> {
        let position = self.table.position(column);
        let field = position.and_then(|position| self.record.get(position));
        field.ok_or_else(|| self.error(format!("there is no column `{column}`")))
    }

    /// Half a number still parses, so one that may have been cut is refused.
    pub fn number<T: FromStr>(self, column: &str) -> Result<T> {
        let Table {
            columns,
            records,
            is_open,
            ..
        } = self.table;
        let is_last = records
            .last()
            .is_some_and(|last| std::ptr::eq(last, self.record));
        if *is_open && is_last && self.table.position(column) == Some(columns.len() - 1) {
            return Err(self.error("the file may be cut short: its last line has no end"));
        }
        self.number_or_prefix(column)
    }

    /// For a caller that can tell whether the number is whole.
    pub fn number_or_prefix<T: FromStr>(self, column: &str) -> Result<T> {
        let text = self.text(column)?;
        let malformed = |_| {
            self.error(format!(
                "`{column}` is {text:?}, which is not the number that it should be"
            ))
        };
        text.parse().map_err(malformed)
    }
}
