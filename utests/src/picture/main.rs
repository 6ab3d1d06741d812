//! `cruller-picture`: renders a picture with an OpenCL kernel, checks it against the host and writes it as a PNG.

mod scene;

use anyhow::{Context as _, Result, ensure};
use clap::Parser;
use cruller_client::{Context, Device};
use std::path::{Path, PathBuf};

const SIZE: [usize; 2] = [512, 384];
/// Device and host round differently, which moves a colour by a level or two.
const TOLERATED_LEVELS: u8 = 2;
/// A ray that grazes an edge may hit on one and miss on the other.
const TOLERATED_PIXELS: usize = SIZE[0] * SIZE[1] / 2000;

/// Renders a picture on the first OpenCL device, and checks it against the host.
#[derive(Parser)]
#[command(name = "cruller-picture")]
struct Options {
    /// The PNG file to write
    #[arg(default_value = "cruller.png")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let output = Options::parse().output;
    let device = Device::first()?;
    println!("Device: {}, on the platform {}", device.name()?, device.platform_name()?);
    let pixels = render(device)?;
    write_png(&output, &pixels).with_context(|| format!("cannot write {}", output.display()))?;

    let differs = |&(index, found): &(usize, &[u8; 4])| {
        let expected = scene::pixel([index % SIZE[0], index / SIZE[0]], SIZE);
        found.iter().zip(expected).any(|(found, expected)| found.abs_diff(expected) > TOLERATED_LEVELS)
    };
    let (wrong, total, output) = (pixels.iter().enumerate().filter(differs).count(), pixels.len(), output.display());
    ensure!(wrong <= TOLERATED_PIXELS, "{wrong} of {total} pixels differ from the host's; see {output}");
    println!("Checked: {} of {total} pixels match the host's", total - wrong);
    println!("Wrote {output}");
    Ok(())
}

fn render(device: Device) -> Result<Vec<[u8; 4]>> {
    let context = Context::new(device)?;
    let (queue, pixels) = (context.queue(0)?, context.buffer(SIZE[0] * SIZE[1])?);
    queue.run(&context.build(include_str!("cruller.cl"), "")?.kernel("render")?, &[&pixels], SIZE)?;
    Ok(queue.read(&pixels)?)
}

fn write_png(path: &Path, pixels: &[[u8; 4]]) -> Result<()> {
    let mut encoder = png::Encoder::new(std::fs::File::create(path)?, SIZE[0] as u32, SIZE[1] as u32);
    encoder.set_color(png::ColorType::Rgba);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    Ok(writer.finish()?)
}
