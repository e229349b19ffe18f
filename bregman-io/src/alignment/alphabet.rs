/// The state of a gap, in every alphabet.
pub const GAP: u8 = 0;

/// The share of A, C, G, T, U and N that marks nucleic acid. Proteins have about a quarter.
const NUCLEIC_SHARE: f64 = 0.9;

crate::choices! {
    /// What the letters of a sequence are.
    pub enum Alphabet {
        /// The twenty amino acids
        Protein = "protein",
        /// T is read as U
        Rna = "rna",
        /// U is read as T
        Dna = "dna",
    }
}

impl Alphabet {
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
    pub fn letters(self) -> &'static str {
        match self {
            Self::Protein => "-ACDEFGHIKLMNPQRSTVWY",
            Self::Rna => "-ACGU",
            Self::Dna => "-ACGT",
        }
    }

    /// The state of each byte, in either letter case.
    pub(super) fn codes(self) -> [Option<u8>; 256] {
        std::array::from_fn(|byte| {
            let letter = match (self, (byte as u8).to_ascii_uppercase()) {
                (_, b'.' | b'~') => b'-',
                (Self::Rna, b'T') => b'U',
                (Self::Dna, b'U') => b'T',
                (_, letter) => letter,
            };
            let state = self.letters().bytes().position(|known| known == letter);
            state.map(|state| state as u8)
        })
    }

    /// Its name in a sentence.
    pub fn label(self) -> &'static str {
        match self {
            Self::Protein => "protein",
            Self::Rna => "RNA",
            Self::Dna => "DNA",
        }
    }
}
