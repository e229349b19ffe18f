//! The colours of groups of variables.

use super::canvas::Colour;

/// Okabe and Ito's colours, which stay apart under colour blindness.
const HUES: [[f64; 3]; 8] = [
    [230.0, 159.0, 0.0],
    [86.0, 180.0, 233.0],
    [0.0, 158.0, 115.0],
    [204.0, 121.0, 167.0],
    [240.0, 228.0, 66.0],
    [213.0, 94.0, 0.0],
    [0.0, 114.0, 178.0],
    [110.0, 110.0, 110.0],
];

/// The colour of the `index`th line or class. Yellow comes last, since it is faint on white.
pub fn hue(index: usize) -> Colour {
    let order = [6, 5, 2, 3, 0, 1, 7, 4];
    Colour(HUES[order[index % 8]]).tint([1.0, 0.5][index / 8 % 2])
}

pub struct Palette<'a> {
    /// Each variable's group.
    members: &'a [String],
    /// In the order in which they first occur.
    groups: Vec<&'a String>,
}

impl<'a> Palette<'a> {
    /// A variable whose group is empty, or past the end of `members`, has none.
    pub fn new(members: &'a [String]) -> Self {
        let mut groups = Vec::new();
        for group in members {
            if !group.is_empty() && !groups.contains(&group) {
                groups.push(group);
            }
        }
        Self { members, groups }
    }

    /// Each group with its colour, which is light enough to write on.
    pub fn groups(&self) -> impl Iterator<Item = (&str, Colour)> {
        let groups = self.groups.iter().enumerate();
        groups.map(|(k, group)| {
            let strength = [0.5, 0.22, 0.75][k / HUES.len() % 3];
            (group.as_str(), Colour(HUES[k % HUES.len()]).tint(strength))
        })
    }

    /// The colour of a variable.
    pub fn of(&self, variable: usize) -> Colour {
        let own = self.members.get(variable).map(String::as_str);
        let found = self.groups().find(|(group, _)| Some(*group) == own);
        found.map_or(Colour([246.0, 246.0, 244.0]), |(_, colour)| colour)
    }
}
