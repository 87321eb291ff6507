//! Writes the examples' pictures.

use std::error::Error;
use std::fs::File;
use std::io::BufWriter;

use gridlane::Array;

/// Saves rows of red, green and blue as a PNG file.
pub fn save(path: &str, pixels: &Array<[u8; 3], 2>) -> Result<(), Box<dyn Error>> {
    let [rows, cols] = pixels.shape();
    let file = BufWriter::new(File::create(path)?);
    let mut encoder = png::Encoder::new(file, cols.try_into()?, rows.try_into()?);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.to_vec()?.as_flattened())?;
    writer.finish()?;
    println!("wrote {path}");
    Ok(())
}
