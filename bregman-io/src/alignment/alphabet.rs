use std::fmt;

use serde::{Deserialize, Serialize};

/// The state of a gap, in every alphabet that has one.
pub const GAP: u8 = 0;
/// The state of a letter outside the alphabet, until its cell is filled.
pub(super) const UNKNOWN: u8 = u8::MAX;

/// The share of A, C, G, T, U and N that marks nucleic acid. Proteins have about a quarter.
const NUCLEIC_SHARE: f64 = 0.9;

/// What the letters of a sequence are.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Alphabet {
    Protein,
    /// T is read as U.
    Rna,
    /// U is read as T.
    Dna,
    /// Distinct visible ASCII characters. A gap, if there is one, is the first and is `-`.
    Letters(String),
}

pub(super) fn is_gap(letter: u8) -> bool {
    matches!(letter, b'-' | b'.' | b'~')
}

impl Alphabet {
    /// An alphabet from its name, or from its letters.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let gap = text.bytes().find(|&letter| is_gap(letter)).map(|_| '-');
        let others = text.bytes().filter(|&letter| !is_gap(letter));
        let letters = String::from_iter(gap.into_iter().chain(others.map(char::from)));
        let is_this =
            |known: &Self| text.eq_ignore_ascii_case(known.label()) || letters == known.letters();
        if let Some(known) = [Self::Protein, Self::Rna, Self::Dna]
            .into_iter()
            .find(is_this)
        {
            return Ok(known);
        }
        let is_new = |(at, letter): (usize, char)| {
            letter.is_ascii_graphic() && !">#;".contains(letter) && letters.find(letter) == Some(at)
        };
        match letters.len() > 1 && letters.char_indices().all(is_new) {
            true => Ok(Self::Letters(letters)),
            false => Err(
                "expected protein, rna, dna, or distinct letters such as .ACGU, without > # or ;"
                    .into(),
            ),
        }
    }

    /// The alphabet that these letters are written in.
    pub(super) fn of(text: &[u8]) -> Self {
        let mut counts = [0usize; 256];
        for letter in text {
            counts[usize::from(letter.to_ascii_uppercase())] += 1;
        }
        let total = |letters: &mut dyn Iterator<Item = u8>| {
            letters
                .map(|letter| counts[usize::from(letter)])
                .sum::<usize>() as f64
        };
        if total(&mut "ACGTUN".bytes()) <= NUCLEIC_SHARE * total(&mut (b'A'..=b'Z')) {
            Self::Protein
        } else if counts[usize::from(b'U')] > 0 {
            Self::Rna
        } else {
            Self::Dna
        }
    }

    /// The letter of each state.
    pub fn letters(&self) -> &str {
        match self {
            Self::Protein => "-ACDEFGHIKLMNPQRSTVWY",
            Self::Rna => "-ACGU",
            Self::Dna => "-ACGT",
            Self::Letters(letters) => letters,
        }
    }

    /// The state of a gap, if a gap is a state.
    pub fn gap(&self) -> Option<u8> {
        self.letters().starts_with('-').then_some(GAP)
    }

    /// The states other than the gap.
    pub fn residues(&self) -> std::ops::Range<u8> {
        u8::from(self.gap().is_some())..self.letters().len() as u8
    }

    /// The state of a letter, in either case unless the alphabet has both.
    pub fn state(&self, letter: u8) -> Option<u8> {
        let letter = match (self, letter) {
            _ if is_gap(letter) => b'-',
            (Self::Rna, b'T' | b't') => b'U',
            (Self::Dna, b'U' | b'u') => b'T',
            _ => letter,
        };
        let known = || self.letters().bytes();
        let state = (known().position(|known| known == letter))
            .or_else(|| known().position(|known| known.eq_ignore_ascii_case(&letter)));
        state.map(|state| state as u8)
    }

    /// The state of each byte, or [`UNKNOWN`].
    pub(super) fn codes(&self) -> [u8; 256] {
        std::array::from_fn(|byte| self.state(byte as u8).unwrap_or(UNKNOWN))
    }

    /// A letter as the alphabet writes it.
    pub(super) fn spelling(&self, letter: u8) -> u8 {
        let known = |state| self.letters().as_bytes()[usize::from(state)];
        (self.state(letter)).map_or(letter.to_ascii_uppercase(), known)
    }

    /// Its name in a sentence.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Protein => "protein",
            Self::Rna => "RNA",
            Self::Dna => "DNA",
            Self::Letters(_) => "given",
        }
    }
}

/// As `--alphabet` takes it.
impl fmt::Display for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Letters(letters) => f.write_str(letters),
            named => f.write_str(&named.label().to_lowercase()),
        }
    }
}

impl From<Alphabet> for String {
    fn from(alphabet: Alphabet) -> Self {
        alphabet.to_string()
    }
}

impl TryFrom<String> for Alphabet {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text)
    }
}
