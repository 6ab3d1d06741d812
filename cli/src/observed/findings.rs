//! Prints what `--check` finds, once for each place however many processes meet it.

use std::collections::HashSet;

use cruller_notes::{Entry, Finding, Place};

use super::counted;

#[derive(Default)]
pub struct Findings {
    launches: u64,
    printed: HashSet<(String, Place, String)>,
    remarks: HashSet<String>,
}

impl Findings {
    pub fn add(&mut self, entry: Entry) {
        match entry {
            Entry::Checked => self.launches += 1,
            Entry::Remark(text) if self.remarks.insert(text.clone()) => eprintln!("cruller: note: {text}"),
            Entry::Finding(Finding { kernel, place, fault, details }) => {
                let mut text = format!("{place}: error: {fault} in kernel '{kernel}'\n");
                if let Place::Line(line) = &place
                    && !line.text.is_empty()
                {
                    text += &format!("    | {}\n", line.text);
                }
                text.extend(details.iter().map(|detail| format!("    {detail}\n")));
                if self.printed.insert((kernel, place, fault)) {
                    eprint!("{text}");
                }
            }
            _ => {}
        }
    }

    /// Returns whether there were any.
    pub fn conclude(self) -> bool {
        let launches = counted(self.launches, "launch", "launches");
        match self.printed.len() as u64 {
            0 if self.launches == 0 => {
                eprintln!("cruller: the program launched no kernel on the model; nothing was checked")
            }
            0 => eprintln!("cruller: found no fault in {launches}"),
            faults => eprintln!("cruller: found {} in {launches}", counted(faults, "fault", "faults")),
        }
        !self.printed.is_empty()
    }
}
