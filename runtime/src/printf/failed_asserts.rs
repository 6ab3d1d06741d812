//! Reads the reports of [`cruller_abi::assert`]. A kernel with a stray pointer may have written anything there.

use cruller_abi::assert::{FIRST_REPORT, HEAD_BYTES, REPORT_BYTES, TEXT_BYTES};

/// A line for each report in the start of a launch's buffer, and one for the failures that have none.
pub fn describe(kernel: &str, failures: u32, buffer: &[u8]) -> String {
    let reports = buffer[FIRST_REPORT as usize..].chunks(REPORT_BYTES as usize).take(failures as usize);
    let mut lines: Vec<_> = reports.map(|report| line(kernel, report)).collect();
    let others = failures as usize - lines.len();
    lines.extend((others > 0).then(|| format!("{kernel}: asserts failed in {others} more work-items.")));
    lines.join("\n")
}

fn line(kernel: &str, report: &[u8]) -> String {
    let (head, texts) = report.split_at(HEAD_BYTES as usize);
    let [x, y, z]: [u64; 3] = bytemuck::pod_read_unaligned(&head[..24]);
    let [gx, gy, gz, lx, ly, lz, line, character_bytes]: [u32; 8] = bytemuck::pod_read_unaligned(&head[24..]);
    let [expression, file, function] =
        [0, 1, 2].map(|index| text(&texts[index * TEXT_BYTES as usize..][..TEXT_BYTES as usize], character_bytes));
    let function = if function.is_empty() { kernel } else { &function };
    format!(
        "{file}:{line}: {function}: global id: [{x},{y},{z}], local id: [{lx},{ly},{lz}], group: [{gx},{gy},{gz}] \
         Assertion `{expression}` failed."
    )
}

fn text(room: &[u8], character_bytes: u32) -> String {
    let width = character_bytes.clamp(1, 4) as usize;
    let little_endian = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let units: Vec<u32> = room.chunks(width).map(little_endian).take_while(|&unit| unit != 0).collect();
    let text = match width {
        1 => String::from_utf8_lossy(&room[..units.len()]).into_owned(),
        2 => String::from_utf16_lossy(&Vec::from_iter(units.iter().map(|&unit| unit as u16))),
        _ => units.iter().map(|&unit| char::from_u32(unit).unwrap_or(char::REPLACEMENT_CHARACTER)).collect(),
    };
    if units.len() * width >= room.len() { text + "..." } else { text }
}
