//! The operands of an instruction, taken from the front.

use super::Result;

#[derive(Clone, Copy, Default)]
pub struct Operands<'m>(&'m [u32]);

impl<'m> Operands<'m> {
    pub fn new(words: &'m [u32]) -> Self {
        Self(words)
    }

    pub fn rest(self) -> &'m [u32] {
        self.0
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.0.split_off_first().copied()
    }

    pub fn word(&mut self) -> Result<u32> {
        self.optional().ok_or_else(|| "an operand is missing".to_owned())
    }

    /// A number of a type with so many bits.
    pub fn literal(&mut self, bits: u32) -> Result<u64> {
        let low = u64::from(self.word()?);
        Ok(if bits > 32 { u64::from(self.word()?) << 32 | low } else { low & u64::MAX >> (64 - bits) })
    }

    /// A member of one of the specification's enumerations.
    pub fn choice<T>(&mut self, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word()?;
        from_word(word).ok_or_else(|| format!("the operand {word} has no known meaning"))
    }

    pub fn string(&mut self) -> Result<String> {
        let bytes: Vec<_> = self.0.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
        self.0 = self.0.get(bytes.len() / 4 + 1..).ok_or("a string does not end")?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
