//! What one compute unit of each architecture does in one clock. 0 stands for "none" or "unknown".

/// Operations a clock, for `f16`, `bf16`, `tf32`, `f32` and `f64`.
pub type Rates = [u16; 5];

#[derive(Clone, Copy, Default)]
pub struct Row {
    pub vector: Rates,
    pub matrix: Rates,
    /// Transfers for each cycle of the memory clock that the driver reports.
    pub transfers: u8,
    pub line_bytes: u8,
}

/// The targets, and then the fields of a [`Row`].
#[rustfmt::skip]
const TABLE: &[(&str, Rates, Rates, u8, u8)] = &[
    ("gfx906",                  [256, 0, 0, 128,  64], [0; 5],                         2,  64),
    ("gfx908",                  [  0, 0, 0, 128,  64], [1024,  512,    0, 256,   0],   2,  64),
    ("gfx90a",                  [  0, 0, 0, 256, 128], [1024, 1024,    0, 256, 256],   2,  64),
    ("gfx942",                  [  0, 0, 0, 256, 128], [2048, 2048,    0, 256, 256],   4, 128),
    ("gfx950",                  [  0, 0, 0, 256, 128], [4096, 4096,    0, 256, 128],   4, 128),
    ("gfx1030 gfx1031 gfx1032", [256, 0, 0, 128,   8], [0; 5],                        16, 128),
    ("gfx1100 gfx1101 gfx1102", [  0, 0, 0, 256,   4], [ 512,  512,    0,   0,   0],  16, 128),
    ("gfx1103 gfx1150",         [  0, 0, 0, 256,   4], [ 512,  512,    0,   0,   0],   0, 128),
    ("gfx1151",                 [  0, 0, 0, 256,   4], [ 512,  512,    0,   0,   0],   8, 128),
    ("gfx1200 gfx1201",         [  0, 0, 0, 256,   4], [1024, 1024,    0,   0,   0],  16, 128),
    ("sm_70",                   [256, 0, 0, 128,  64], [1024,    0,    0,   0,   0],   2, 128),
    ("sm_75",                   [256, 0, 0, 128,   4], [1024,    0,    0,   0,   0],   2, 128),
    ("sm_80",                   [512, 0, 0, 128,  64], [2048, 2048, 1024,   0, 128],   2, 128),
    ("sm_86 sm_89 sm_120",      [256, 0, 0, 256,   4], [1024, 1024,    0,   0,   0],   2, 128),
    ("sm_90",                   [512, 0, 0, 256, 128], [4096, 4096, 2048,   0, 256],   2, 128),
    ("sm_100",                  [  0, 0, 0, 256, 128], [8192, 8192, 4096,   0, 128],   2, 128),
];

/// The row for a target, which may carry features, and for the card's name on the market.
pub fn find(target: &str, name: &str) -> Option<Row> {
    let processor = target.split(':').next()?;
    let has_it = |targets: &str| targets.split(' ').any(|known| known == processor);
    let &(_, vector, matrix, transfers, line_bytes) = TABLE.iter().find(|row| has_it(row.0))?;
    let matrix = if name.contains("GTX") {
        // These share a target with cards that have tensor cores.
        [0; 5]
    } else if name.contains("GeForce") {
        // These accumulate in `f32` at half the rate.
        matrix.map(|rate| rate / 2)
    } else {
        matrix
    };
    Some(Row {
        vector,
        matrix,
        transfers,
        line_bytes,
    })
}
