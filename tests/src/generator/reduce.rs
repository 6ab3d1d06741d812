//! Shrinks a failing kernel by deleting statements.

use super::Case;

/// The smallest case found that `still_fails`. That must be false for a case that does not compile.
pub fn reduce(mut case: Case, mut still_fails: impl FnMut(&Case) -> bool) -> Case {
    loop {
        let before = case.lines.len();
        // Going backwards deletes a variable's uses before its declaration. Blocks go first, for speed.
        for blocks_only in [true, false] {
            for start in (0..case.lines.len()).rev() {
                let Some(end) = statement_end(&case.lines, start).filter(|&end| !blocks_only || end > start + 1) else {
                    continue;
                };
                let mut smaller = case.clone();
                smaller.lines.drain(start..end);
                if still_fails(&smaller) {
                    case = smaller;
                }
            }
        }
        if case.lines.len() == before {
            return case;
        }
    }
}

/// One past the last line of the statement that starts here, if one does.
fn statement_end(lines: &[String], start: usize) -> Option<usize> {
    let mut depth = 0;
    for (index, line) in lines.iter().enumerate().skip(start) {
        for character in line.chars() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            if depth < 0 {
                return None;
            }
        }
        if depth == 0 {
            return Some(index + 1);
        }
    }
    None
}
