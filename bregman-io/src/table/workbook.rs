//! Excel and OpenDocument workbooks. A sheet becomes text, with a line for each of its rows.

use std::io::{self, BufReader, Cursor, Read};

use calamine::{Data, Ods, Reader, SheetType, SheetVisible, Sheets, Xls, XlsOptions, Xlsb, Xlsx};
use quick_xml::events::Event;
use zip::ZipArchive;

use super::text::Converted;
use crate::input::{Input, Watch};
use crate::limits::{SHEET_CELLS, WORKBOOK_BYTES};
use crate::wording::{count, quoted, some_names};
use crate::{Error, Result, Run, bad_input, bail, ensure, message};

const ZIP: &[u8] = b"PK\x03\x04";
const XLS: &[u8] = b"\xd0\xcf\x11\xe0";
const JOB: &str = "reading the workbook";

type Book<'a> = Sheets<Cursor<&'a [u8]>>;

pub fn is_workbook(input: &Input) -> bool {
    input.head().starts_with(ZIP) || input.head().starts_with(XLS)
}

/// The sheet with this name or position, or else the first one that is visible and has a table.
pub fn sheet(input: Input, wanted: Option<&str>, run: &Run) -> Result<Converted> {
    let source = input.name().to_owned();
    let bytes = input.into_vec(WORKBOOK_BYTES, run)?;
    let mut book = open(&bytes, run)?;
    let names = book.sheet_names();
    if let Some(wanted) = wanted {
        let by_position = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        let by_name = names
            .iter()
            .find(|name| name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let Some(name) = by_name.or_else(by_position) else {
            let (wanted, names) = (quoted(wanted), some_names(&names));
            bail!(sheet ": there is no sheet {wanted}, only {names}");
        };
        return Ok(convert(&mut book, name, run)?.0);
    }
    let shown = (book.sheets_metadata().iter()).filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let mut chosen = None;
    for name in Vec::from_iter(shown.map(|sheet| sheet.name.clone())) {
        let (text, is_table) = convert(&mut book, &name, run)?;
        if is_table || (chosen.is_none() && !text.is_empty()) {
            chosen = Some((name, text));
        }
        if is_table {
            break;
        }
    }
    let Some((name, text)) = chosen else {
        bail!("the workbook has no visible sheet with cells");
    };
    if names.len() > 1 {
        let (name, all, names) = (
            quoted(&name),
            count(names.len(), "sheet"),
            some_names(&names),
        );
        run.notice(message!("{source}: read {name}; " sheet " chooses among its {all}: {names}"));
    }
    Ok(text)
}

fn damaged(error: impl std::fmt::Display) -> Error {
    bad_input!(
        "the workbook is damaged, or is locked by a password ({error}); save the data as CSV"
    )
}

fn open<'a>(bytes: &'a [u8], run: &Run) -> Result<Book<'a>> {
    let file = Cursor::new(bytes);
    if bytes.starts_with(XLS) {
        run.memory.check(24.0 * bytes.len() as f64, JOB)?;
        let mut options = XlsOptions::default();
        options.max_cells = SHEET_CELLS;
        return Xls::new_with_options(file, options)
            .map(Sheets::Xls)
            .map_err(damaged);
    }
    let mut zip = ZipArchive::new(file.clone()).map_err(damaged)?;
    let [is_xlsx, is_xlsb, is_ods] = ["xl/workbook.xml", "xl/workbook.bin", "content.xml"]
        .map(|member| zip.index_for_name(member).is_some());
    ensure!(
        is_xlsx || is_xlsb || is_ods,
        "it is a zip archive or a model file, not a workbook; save the data as CSV"
    );
    let unpacked = unpacked_size(&mut zip, run)? as f64;
    if is_ods {
        let cells = spanned_cells(zip.by_name("content.xml").map_err(damaged)?)?;
        check_cells(cells)?;
        run.memory.check(unpacked + 160.0 * cells as f64, JOB)?;
        return Ods::new(file).map(Sheets::Ods).map_err(damaged);
    }
    run.memory.check(3.0 * unpacked, JOB)?;
    match is_xlsx {
        true => Xlsx::new(file).map(Sheets::Xlsx).map_err(damaged),
        false => Xlsb::new(file).map(Sheets::Xlsb).map_err(damaged),
    }
}

/// Unpacks every member once, since the sizes that it states may be false. That verifies it too.
fn unpacked_size(zip: &mut ZipArchive<Cursor<&[u8]>>, run: &Run) -> Result<u64> {
    let (watch, mut total) = (Watch::new(run), 0);
    for index in 0..zip.len() {
        watch.report(total as usize, None, 0)?;
        let (member, room) = (
            zip.by_index(index).map_err(damaged)?,
            WORKBOOK_BYTES - total,
        );
        let size = match member.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut member.take(room + 1), &mut io::sink()).map_err(damaged)?,
        };
        ensure!(
            size <= room,
            "the workbook unpacks to more than the limit of {} MiB; save the sheet as CSV",
            WORKBOOK_BYTES >> 20
        );
        total += size;
    }
    Ok(total)
}

fn check_cells(cells: usize) -> Result<()> {
    ensure!(
        cells <= SHEET_CELLS,
        "the workbook spans more than the limit of {SHEET_CELLS} cells; clear any stray cell far \
         from the table, or save the sheet as CSV"
    );
    Ok(())
}

/// A bound on the cells that calamine allocates for an OpenDocument file, which it does at once.
/// A few bytes can repeat a row a million times.
fn spanned_cells(content: impl Read) -> Result<usize> {
    let (mut xml, mut buffer) = (
        quick_xml::Reader::from_reader(BufReader::new(content)),
        Vec::new(),
    );
    let (mut earlier, mut row, mut column, mut span) = (0usize, 0usize, 0usize, [0usize; 2]);
    loop {
        buffer.clear();
        let tag = match xml.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Start(tag) | Event::Empty(tag) => tag,
            Event::Eof => return Ok(earlier.saturating_add(span[0].saturating_mul(span[1]))),
            _ => continue,
        };
        let attribute = |name| {
            tag.try_get_attribute(name)
                .ok()
                .flatten()
                .map(|found| found.value)
        };
        let repeats = |name| {
            attribute(name)
                .and_then(|text| text.parse().ok())
                .unwrap_or(1)
        };
        match tag.name().into_inner() {
            "table:table" => {
                earlier = earlier.saturating_add(span[0].saturating_mul(span[1]));
                (row, span) = (0, [0; 2]);
            }
            "table:table-row" => {
                (row, column) = (row.saturating_add(repeats("table:number-rows-repeated")), 0);
            }
            "table:table-cell" | "table:covered-table-cell" => {
                column = column.saturating_add(repeats("table:number-columns-repeated"));
                let holds = |key: &str| key.starts_with("office:") || key == "table:formula";
                if tag
                    .attributes()
                    .flatten()
                    .any(|found| holds(found.key.into_inner()))
                {
                    span = [row, span[1].max(column)];
                }
            }
            _ => {}
        }
    }
}

/// Also says whether the sheet spans several rows and columns, as a cover sheet does not.
fn convert(book: &mut Book, name: &str, run: &Run) -> Result<(Converted, bool)> {
    let (watch, mut cells) = (Watch::new(run), Vec::new());
    let mut add = |place: (u32, u32), data: Data| -> Result<()> {
        if cells.len() % 4096 == 0 {
            watch.report(cells.len(), None, 4096)?;
        }
        if data != Data::Empty {
            run.memory.grow(&mut cells, 1, JOB)?;
            cells.push((place, data));
        }
        Ok(())
    };
    // A whole range would hold every empty cell between the first and the last.
    match book {
        Sheets::Xlsx(book) => {
            let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = reader.next_cell().map_err(damaged)? {
                add(cell.get_position(), cell.get_value().clone().into())?;
            }
        }
        Sheets::Xlsb(book) => {
            let mut reader = book.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = reader.next_cell().map_err(damaged)? {
                add(cell.get_position(), cell.get_value().clone().into())?;
            }
        }
        book => {
            let range = book.worksheet_range(name).map_err(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, data) in range.used_cells() {
                add((top + row as u32, left + column as u32), data.clone())?;
            }
        }
    }
    if !cells.is_sorted_by_key(|cell| cell.0) {
        cells.sort_unstable_by_key(|cell| cell.0);
    }
    let mut text = Converted::default();
    let columns = || cells.iter().map(|((_, column), _)| *column);
    let (Some(left), Some(right)) = (columns().min(), columns().max()) else {
        return Ok((text, false));
    };
    let (top, bottom) = (cells[0].0.0, cells[cells.len() - 1].0.0);
    check_cells((bottom as usize + 1).saturating_mul((right - left) as usize + 1))?;
    cells.dedup_by_key(|cell| cell.0);
    let mut cells = cells.into_iter().peekable();
    for row in 0..=bottom {
        for column in (left..=right).filter(|_| row >= top) {
            let data = cells.next_if(|cell| cell.0 == (row, column));
            text.push(
                &data.map_or_else(String::new, |(_, data)| spelt(data)),
                &run.memory,
            )?;
        }
        text.end_row();
    }
    Ok((text, top < bottom && left < right))
}

fn spelt(data: Data) -> String {
    match data {
        Data::String(text) => text,
        Data::Float(number) => Converted::number(number),
        Data::DateTime(time) if time.is_duration() => Converted::number(time.as_f64()),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
        other => other.to_string(),
    }
}
