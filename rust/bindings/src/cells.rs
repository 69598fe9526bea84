//! The raw cells of a column. Each call is given one batch of rows, and so is brief.

use aquamotif_core::cells::{self as columns, Distinct, Texts};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Vector, cells};
use crate::runner::to_python;

/// The first row of each distinct cell, and each row's code.
type Numbered<'py> = (Vector<'py, i32>, Vector<'py, i32>);

fn numbered(py: Python<'_>, found: Distinct) -> Numbered<'_> {
    (found.firsts.into_pyarray(py), found.codes.into_pyarray(py))
}

#[pyfunction]
pub fn distinct_texts<'py>(
    py: Python<'py>,
    characters: PyReadonlyArray1<'py, u8>,
    bounds: PyReadonlyArray1<'py, i32>,
) -> PyResult<Numbered<'py>> {
    let (characters, bounds) = (cells(&characters)?, cells(&bounds)?);
    let found = py.detach(|| columns::distinct_texts(Texts::new(characters, bounds)?));
    Ok(numbered(py, found.map_err(to_python)?))
}

#[pyfunction]
pub fn distinct_integers<'py>(
    py: Python<'py>,
    integers: PyReadonlyArray1<'py, i64>,
) -> PyResult<Numbered<'py>> {
    let integers = cells(&integers)?;
    let found = py.detach(|| columns::distinct_integers(integers));
    Ok(numbered(py, found.map_err(to_python)?))
}

#[pyfunction]
pub fn look_up<'py>(
    py: Python<'py>,
    table: PyReadonlyArray1<'py, i32>,
    codes: PyReadonlyArray1<'py, i32>,
) -> PyResult<Vector<'py, i32>> {
    let (table, codes) = (cells(&table)?, cells(&codes)?);
    Ok(py.detach(|| columns::look_up(table, codes)).map_err(to_python)?.into_pyarray(py))
}

#[pyfunction]
pub fn code_counts<'py>(
    py: Python<'py>,
    codes: PyReadonlyArray1<'py, i32>,
    n_codes: u32,
) -> PyResult<Vector<'py, i64>> {
    let codes = cells(&codes)?;
    let counts = py.detach(|| columns::code_counts(codes, n_codes as usize));
    Ok(counts.map_err(to_python)?.into_pyarray(py))
}

#[pyfunction]
pub fn plain_numbers<'py>(
    py: Python<'py>,
    characters: PyReadonlyArray1<'py, u8>,
    bounds: PyReadonlyArray1<'py, i32>,
    decimal_mark: char,
) -> PyResult<Option<(Vector<'py, f64>, Vector<'py, u8>)>> {
    let texts = Texts::new(cells(&characters)?, cells(&bounds)?).map_err(to_python)?;
    let found = py.detach(|| columns::plain_numbers(texts, decimal_mark as u8));
    Ok(found.map(|found| (found.values.into_pyarray(py), found.n_decimals.into_pyarray(py))))
}
