//! Hands whole columns to rust_xlsxwriter. A call from Python for each cell would take ten times as
//! long, and hold the GIL while the pictures are drawn.

use std::path::PathBuf;

use numpy::PyReadonlyArray1;
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;
use rust_xlsxwriter::{Format, FormatBorder, Workbook, Worksheet, XlsxError};

use crate::runner::InputError;

/// Packing at the usual level would take longer than all the rest.
const COMPRESSION: u8 = 2;
const DAY: &str = "yyyy-mm-dd";

/// The fields of `aquamotif.report.workbook.LaidOutSheet`.
#[derive(FromPyObject)]
pub struct Sheet {
    name: String,
    columns: Vec<Column>,
    footer: Option<String>,
}

/// The fields of `aquamotif.report.workbook.SheetColumn`.
#[derive(FromPyObject)]
struct Column {
    header: Header,
    width: f64,
    number_format: Option<String>,
    cells: Cells,
}

#[derive(FromPyObject)]
enum Header {
    Text(String),
    /// As a spreadsheet counts days.
    Date(f64),
}

/// What is not finite, or is `None`, leaves its cell empty.
#[derive(FromPyObject)]
enum Cells {
    Numbers(#[pyo3(from_py_with = as_numbers)] Vec<f64>),
    Flags(Vec<Option<bool>>),
    Texts(Vec<Option<String>>),
}

fn as_numbers(array: &Bound<'_, PyAny>) -> PyResult<Vec<f64>> {
    Ok(array.extract::<PyReadonlyArray1<f64>>()?.as_array().to_vec())
}

#[pyfunction]
pub fn write_workbook(py: Python<'_>, sheets: Vec<Sheet>, path: PathBuf) -> PyResult<()> {
    let write = || {
        let mut book = Workbook::new();
        book.set_zip_compression_level(COMPRESSION);
        // The rows wait in nameless files beside the workbook. In memory a cell takes 100 bytes.
        book.set_tempdir(path.parent().unwrap_or(&path))?;
        for sheet in sheets {
            write_sheet(sheet, book.add_worksheet_with_low_memory()?)?;
        }
        book.save(&path)
    };
    py.detach(write).map_err(|error| match error {
        XlsxError::IoError(_) | XlsxError::ZipError(_) => PyOSError::new_err(error.to_string()),
        _ => InputError::new_err(format!("the workbook cannot be written: {error}")),
    })
}

fn write_sheet(sheet: Sheet, page: &mut Worksheet) -> Result<(), XlsxError> {
    let text_header = Format::new().set_bold().set_border_bottom(FormatBorder::Thin);
    let date_header = Format::new().set_num_format(DAY);
    page.set_name(sheet.name)?.set_freeze_panes(1, 1)?;
    let mut n_rows = 0;
    for (place, column) in (0..).zip(&sheet.columns) {
        page.set_column_width(place, column.width)?;
        if let Some(format) = &column.number_format {
            page.set_column_format(place, &Format::new().set_num_format(format))?;
        }
        match &column.header {
            Header::Text(text) => page.write_string_with_format(0, place, text, &text_header)?,
            Header::Date(day) => page.write_number_with_format(0, place, *day, &date_header)?,
        };
        n_rows = n_rows.max(column.cells.len());
    }
    // A row is closed once a later one is written to.
    for row in 0..n_rows {
        for (place, column) in (0..).zip(&sheet.columns) {
            column.cells.write(row, place, page)?;
        }
    }
    if let Some(footer) = sheet.footer {
        page.write_string(n_rows as u32 + 2, 0, footer)?;
    }
    Ok(())
}

impl Cells {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Flags(cells) => cells.len(),
            Self::Texts(cells) => cells.len(),
        }
    }

    fn write(&self, row: usize, place: u16, page: &mut Worksheet) -> Result<(), XlsxError> {
        let below_header = row as u32 + 1;
        match self {
            Self::Numbers(cells) => {
                let number = cells.get(row).copied().filter(|number| number.is_finite());
                page.write(below_header, place, number)?
            }
            Self::Flags(cells) => {
                page.write(below_header, place, cells.get(row).copied().flatten())?
            }
            Self::Texts(cells) => {
                page.write(below_header, place, cells.get(row).and_then(Option::as_ref))?
            }
        };
        Ok(())
    }
}
