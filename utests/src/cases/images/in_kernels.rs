//! `read_image*` and `write_image*`, for every type of image and every format that the device offers for it.

use super::reference::{Class, Color, Format, Modes, Picture};
use super::{BUFFER, KINDS, Kind, PLANE, PLANES, VOLUME, check_formats, require_images, upload};
use crate::fixture::{Case, Fixture, Skip, kernels};
use crate::numbers;
use anyhow::{Context, Result, ensure};
use cruller_client::sys::*;
use cruller_client::{Arg, Buffer, Kernel, Program};

/// Not a multiple of any SIMD width.
const ITEMS: usize = 75;

const ADDRESSING: [(cl_addressing_mode, &str); 5] = [
    (CL_ADDRESS_NONE, "NONE"),
    (CL_ADDRESS_CLAMP_TO_EDGE, "CLAMP_TO_EDGE"),
    (CL_ADDRESS_CLAMP, "CLAMP"),
    (CL_ADDRESS_REPEAT, "REPEAT"),
    (CL_ADDRESS_MIRRORED_REPEAT, "MIRRORED_REPEAT"),
];

/// A type of image with a family of functions.
#[derive(Clone, Copy)]
struct Subject {
    kind: Kind,
    /// `f`, `i`, `ui` or `h`, or `depth` for `f` on a depth image.
    family: &'static str,
}

pub fn cases() -> Vec<Case> {
    let colors = KINDS.into_iter().flat_map(|kind| ["f", "i", "ui", "h"].map(|family| Subject { kind, family }));
    let subjects = colors.chain([PLANE, PLANES].map(|kind| Subject { kind, family: "depth" }));
    let checks = [("read", read as fn(&Fixture, Subject) -> _), ("write", write), ("read_write", read_and_write)];
    let case = |subject: Subject, (name, check): (_, fn(&Fixture, Subject) -> Result<()>)| {
        Case::generated(format!("image.{name}_{}.{}", subject.family, subject.kind.name), move |it| check(it, subject))
    };
    subjects.flat_map(|subject| checks.map(|check| case(subject, check))).collect()
}

impl Subject {
    fn class(self) -> Class {
        match self.family {
            "i" => Class::Signed,
            "ui" => Class::Unsigned,
            _ => Class::Float,
        }
    }

    fn is_depth(self) -> bool {
        self.family == "depth"
    }

    fn components(self) -> usize {
        if self.is_depth() { 1 } else { 4 }
    }

    fn coordinates(self) -> usize {
        [1, 2, 4][self.kind.extent.iter().filter(|&&size| size > 1).count() - 1]
    }

    fn build(self, it: &Fixture, definitions: &str, options: &str) -> Result<Program> {
        require_images(it)?;
        let (read, write) = match self.family {
            "h" => (
                "convert_float4(read_imageh(__VA_ARGS__))".into(),
                "write_imageh(image, at, convert_half4(color))".into(),
            ),
            family => {
                let suffix = if self.is_depth() { "f" } else { family };
                (format!("read_image{suffix}(__VA_ARGS__)"), format!("write_image{suffix}(image, at, color)"))
            }
        };
        let mut source = String::new();
        let writes_volume = self.kind.code == VOLUME.code && definitions.contains("WRITES");
        for (extension, is_needed) in [
            ("cl_khr_fp16", self.family == "h"),
            ("cl_khr_depth_images", self.is_depth()),
            ("cl_khr_3d_image_writes", writes_volume),
        ] {
            if is_needed {
                it.require(extension)?;
                source += &format!("#pragma OPENCL EXTENSION {extension} : enable\n");
            }
        }
        let (scalar, coordinates) =
            (["float", "int", "uint"][self.class() as usize], numbers::suffix(self.coordinates()));
        source += &format!(
            "#define IMAGE image{}{}_t\n#define COLOR {scalar}{}\n#define INTS int{coordinates}\n\
             #define FLOATS float{coordinates}\n#define READ(...) {read}\n#define WRITE(image, at, color) {write}\n\
             #define {definitions}\n{}",
            self.kind.name,
            if self.is_depth() { "_depth" } else { "" },
            numbers::suffix(self.components()),
            kernels!("images.cl")
        );
        Ok(it.context.build(&source, options)?)
    }

    /// Runs `check` on a picture of each format that has these flags and suits the family.
    fn for_each_format(self, it: &Fixture, flags: cl_mem_flags, check: impl Fn(Picture) -> Result<()>) -> Result<()> {
        let mut formats: Vec<_> = it.context.image_formats(flags, self.kind.code)?.into_iter().map(Format).collect();
        formats.retain(|it| it.bytes() > 0 && it.class() == self.class() && (it.0[0] == CL_DEPTH) == self.is_depth());
        ensure!(!formats.is_empty(), Skip("the device has no such format"));
        check_formats(self.kind, &formats, check)
    }

    fn pack<T: bytemuck::Pod>(self, it: &Fixture, points: impl IntoIterator<Item = [T; 4]>) -> Result<Buffer<T>> {
        let packed: Vec<T> = points.into_iter().flat_map(|point| point[..self.coordinates()].to_vec()).collect();
        Ok(it.context.buffer_from(&packed)?)
    }

    /// Distinct texels all over the image, the last one among them.
    fn positions(self, it: &Fixture) -> Result<(Vec<[usize; 3]>, Buffer<i32>)> {
        let mut positions: Vec<_> = Picture::positions(([0; 3], self.kind.extent)).collect();
        positions.reverse();
        fastrand::Rng::with_seed(2).shuffle(&mut positions[1..]);
        positions.truncate(ITEMS);
        let buffer = self.pack(it, positions.iter().map(|&[x, y, z]| [x, y, z, 0].map(|it| it as i32)))?;
        Ok((positions, buffer))
    }

    /// Many of them lie outside the range of the narrow formats.
    fn colors(self, it: &Fixture) -> Result<(Vec<Color>, Buffer<u32>)> {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut value = || match self.class() {
            Class::Float => f64::from(rng.i32(-1280..1280)) / 1024.0,
            Class::Signed => (rng.i32(..) >> rng.u32(..32)).into(),
            Class::Unsigned => (rng.u32(..) >> rng.u32(..32)).into(),
        };
        let colors: Vec<Color> = (0..ITEMS).map(|_| std::array::from_fn(|_| value())).collect();
        let bits = colors.iter().flat_map(|color| &color[..self.components()]).map(|&it| self.class().bits(it));
        let buffer = it.context.buffer_from(&bits.collect::<Vec<_>>())?;
        Ok((colors, buffer))
    }

    /// How far a texel may be from the reference once it has been read.
    fn read_tolerance(self, format: Format) -> f64 {
        match self.class() {
            Class::Float if format.is_srgb() || self.family == "h" => 0.005,
            Class::Float => 1e-6,
            _ => 0.0,
        }
    }

    fn compare(self, found: &[Color], expected: &[Color], tolerance: f64) -> Result<()> {
        for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
            let agrees = (0..self.components()).all(|it| (found[it] - expected[it]).abs() <= tolerance);
            ensure!(agrees, "colour {index} is {found:?}, and should be {expected:?}");
        }
        Ok(())
    }

    fn expect(
        self,
        it: &Fixture,
        kernel: &Kernel,
        args: &[&dyn Arg],
        expected: &[Color],
        tolerance: f64,
    ) -> Result<()> {
        let bits: Vec<u32> = it.compute(kernel, expected.len() * self.components(), args, [ITEMS])?;
        let color = |bits: &[u32]| std::array::from_fn(|it| self.class().value(bits[it % bits.len()]));
        self.compare(&bits.chunks(self.components()).map(color).collect::<Vec<_>>(), expected, tolerance)
    }

    fn samplers(self) -> Vec<(Modes, String)> {
        let mut samplers = Vec::new();
        for ((addressing, name), choice) in ADDRESSING.into_iter().flat_map(|mode| [0, 1, 2, 3].map(|it| (mode, it))) {
            let (normalized, linear) = (choice & 1 != 0, choice & 2 != 0);
            if (normalized || !name.ends_with("REPEAT")) && (!linear || self.class() == Class::Float) {
                let (truth, filter) =
                    (normalized.to_string().to_uppercase(), if linear { "LINEAR" } else { "NEAREST" });
                let text = format!("CLK_NORMALIZED_COORDS_{truth} | CLK_ADDRESS_{name} | CLK_FILTER_{filter}");
                samplers.push((Modes { normalized, addressing, linear }, text));
            }
        }
        samplers
    }

    /// Points near edges, within and far outside. Only where the specification demands exact results do they lie on, or
    /// just beside, the boundary of two texels.
    fn points(self, modes: Modes) -> Vec<[f32; 4]> {
        let mut rng = fastrand::Rng::with_seed(4);
        let mut coordinate = |axis: usize| {
            let size = self.kind.extent.get(axis).map_or(1, |&size| size as i32);
            if axis >= self.kind.dimensions {
                return rng.i32(-3..2 * size + 3) as f32 / 2.0;
            }
            let texel = match rng.u8(..4) {
                _ if modes.addressing == CL_ADDRESS_NONE => rng.i32(1..size - 1),
                0 => rng.i32(-2 * size..3 * size),
                1 => rng.i32(-1..1) + size * rng.i32(0..2),
                _ => rng.i32(0..size),
            };
            let offsets: &[f32] =
                if modes.normalized || modes.linear { &[0.125, 0.5, 0.75] } else { &[0.0, -1e-9, 0.5] };
            (texel as f32 + offsets[rng.usize(..3)]) / if modes.normalized { size as f32 } else { 1.0 }
        };
        (0..ITEMS).map(|_| std::array::from_fn(&mut coordinate)).collect()
    }
}

fn read(it: &Fixture, subject: Subject) -> Result<()> {
    let samplers = if subject.kind.code == BUFFER.code { Vec::new() } else { subject.samplers() };
    let list: String = samplers.iter().enumerate().map(|(index, (_, text))| format!("CASE({index}, {text})")).collect();
    let program =
        subject.build(it, &if list.is_empty() { "READS".into() } else { format!("CONSTANT_SAMPLERS {list}") }, "")?;
    let (positions, at) = subject.positions(it)?;
    subject.for_each_format(it, CL_MEM_READ_ONLY, |picture| {
        let (image, tolerance) = (upload(it, CL_MEM_READ_ONLY, &picture)?, subject.read_tolerance(picture.format));
        let expected: Vec<_> = positions.iter().map(|&position| picture.color(position)).collect();
        subject.expect(it, &program.kernel("read_plainly")?, &[&image, &at], &expected, tolerance)?;

        (0u32..).zip(&samplers).try_for_each(|(choice, &(modes, ref text))| {
            let filter = if modes.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST };
            let sampler = it.context.sampler(modes.normalized, modes.addressing, filter)?;
            // Hardware keeps 8 bits of a weight, and two texels differ by less than 8.
            let tolerance = tolerance + if modes.linear { 0.05 } else { 0.0 };
            let check = |name: &str, points: &[[f32; 4]], at: &dyn Arg, sampler: &dyn Arg| {
                let expected: Vec<_> = points.iter().map(|&point| picture.sample(modes, point)).collect();
                let checked = subject.expect(it, &program.kernel(name)?, &[&image, at, sampler], &expected, tolerance);
                checked.with_context(|| format!("in {name} with {text}"))
            };
            let mut points = subject.points(modes);
            let at = subject.pack(it, points.clone())?;
            check("read_with_floats", &points, &at, &sampler)?;
            check("read_with_constant", &points, &at, &choice)?;
            if !modes.normalized && !modes.linear {
                points.iter_mut().flatten().for_each(|coordinate| *coordinate = coordinate.floor());
                let at = subject.pack(it, points.iter().map(|point| point.map(|it| it as i32)))?;
                check("read_with_ints", &points, &at, &sampler)?;
            }
            Ok(())
        })
    })
}

fn write(it: &Fixture, subject: Subject) -> Result<()> {
    let kernel = subject.build(it, "WRITES", "")?.kernel("write_some")?;
    let ((positions, at), (colors, color_buffer)) = (subject.positions(it)?, subject.colors(it)?);
    subject.for_each_format(it, CL_MEM_WRITE_ONLY, |mut picture| {
        let image = upload(it, CL_MEM_WRITE_ONLY, &picture)?;
        it.queue.run(&kernel, &[&image, &at, &color_buffer], [ITEMS])?;
        let written = Picture { bytes: it.queue.read_image(&image, image.whole())?, ..picture };
        for (&position, &color) in
            positions.iter().zip(&colors).enumerate().filter(|(item, _)| item % 3 != 1).map(|it| it.1)
        {
            subject.compare(
                &[written.color(position)],
                &[picture.format.saturate(color)],
                picture.format.precision(),
            )?;
            picture.set((position, [1; 3]), &written.get((position, [1; 3])));
        }
        ensure!(written.bytes == picture.bytes, "a texel that nothing wrote has changed");
        Ok(())
    })
}

fn read_and_write(it: &Fixture, subject: Subject) -> Result<()> {
    it.require("__opencl_c_read_write_images")?;
    let program = subject.build(it, "READS_AND_WRITES", "-cl-std=CL3.0")?;
    let ((positions, at), (colors, color_buffer)) = (subject.positions(it)?, subject.colors(it)?);
    subject.for_each_format(it, CL_MEM_KERNEL_READ_AND_WRITE, |picture| {
        let (image, format) = (upload(it, CL_MEM_READ_WRITE, &picture)?, picture.format);
        let pairs = positions.iter().zip(&colors).map(|(&at, &color)| [picture.color(at), format.saturate(color)]);
        let expected: Vec<_> = pairs.flatten().collect();
        let tolerance = format.precision() + subject.read_tolerance(format);
        // A new kernel: setting any argument makes Intel's driver read the last 3D image, which is freed by now.
        subject.expect(it, &program.kernel("exchange")?, &[&image, &at, &color_buffer], &expected, tolerance)?;
        let written = Picture { bytes: it.queue.read_image(&image, image.whole())?, ..picture };
        let found: Vec<_> = positions.iter().map(|&position| written.color(position)).collect();
        subject.compare(
            &found,
            &colors.iter().map(|&color| format.saturate(color)).collect::<Vec<_>>(),
            format.precision(),
        )
    })
}
