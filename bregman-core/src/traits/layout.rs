use std::ops::Range;

/// What a group of parameters means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// The field, or linear term, of a column.
    Field(usize),
    /// The coupling of two columns, the lower first. Penalised.
    Coupling(usize, usize),
    /// The parameters of an expert. Penalised.
    Expert(usize),
    /// A single weight with no further structure. Penalised.
    Weight,
    /// A single parameter that is never penalised.
    Free,
}

impl Role {
    /// Whether the L1 and L2 penalties apply.
    pub fn is_penalised(self) -> bool {
        matches!(self, Self::Coupling(..) | Self::Expert(_) | Self::Weight)
    }
}

/// Adjacent parameters with one meaning.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Group {
    /// What they mean.
    pub role: Role,
    /// Where they are.
    pub range: Range<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Section {
    Fields(Vec<usize>),
    Couplings(Vec<usize>),
    Experts(usize, usize),
    Singles(Role, usize),
}

/// What each of a model's parameters means. Penalties and model selection work from this alone.
///
/// ```
/// use bregman_core::{Layout, Role};
///
/// let pairwise = Layout::new().fields(vec![1; 3]).couplings(vec![1; 3]);
/// assert_eq!(pairwise.groups().last().unwrap().role, Role::Coupling(1, 2));
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[must_use]
pub struct Layout {
    sections: Vec<(Section, Range<usize>)>,
    /// The column that each site stands for, unless that is its own number.
    order: Vec<usize>,
}

impl Layout {
    /// A layout of no parameters, to append to.
    pub fn new() -> Self {
        Self::default()
    }

    fn append(mut self, section: Section, len: usize) -> Self {
        let start = self.len();
        self.sections.push((section, start..start + len));
        self
    }

    /// Appends a field of `sizes[i]` entries for each column i.
    pub fn fields(self, sizes: Vec<usize>) -> Self {
        let len = sizes.iter().sum();
        self.append(Section::Fields(sizes), len)
    }

    /// Appends a coupling of `sizes[i]·sizes[j]` entries for each pair i < j, in row order.
    pub fn couplings(self, sizes: Vec<usize>) -> Self {
        let add = |(len, before), size| (len + before * size, before + size);
        let (len, _) = sizes.iter().copied().fold((0, 0), add);
        self.append(Section::Couplings(sizes), len)
    }

    /// Appends `count` experts of `size` entries each.
    pub fn experts(self, count: usize, size: usize) -> Self {
        self.append(Section::Experts(count, size), count * size)
    }

    /// Appends `count` penalised weights.
    pub fn weights(self, count: usize) -> Self {
        self.append(Section::Singles(Role::Weight, count), count)
    }

    /// Appends `count` parameters that are never penalised.
    pub fn free(self, count: usize) -> Self {
        self.append(Section::Singles(Role::Free, count), count)
    }

    /// Says that what was laid out for column i belongs to the column `order[i]`.
    pub fn reordered(self, order: Vec<usize>) -> Self {
        Self { order, ..self }
    }

    /// The number of parameters.
    pub fn len(&self) -> usize {
        self.sections.last().map_or(0, |(_, range)| range.end)
    }

    /// Whether there are no parameters.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The runs of parameters that are fields.
    pub fn field_ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.ranges(|section| matches!(section, Section::Fields(_)))
    }

    /// The runs of parameters that are [penalised](Role::is_penalised).
    pub fn penalised_ranges(&self) -> impl Iterator<Item = Range<usize>> + '_ {
        self.ranges(|section| {
            !matches!(
                section,
                Section::Fields(_) | Section::Singles(Role::Free, _)
            )
        })
    }

    fn ranges(&self, wanted: fn(&Section) -> bool) -> impl Iterator<Item = Range<usize>> + '_ {
        let sections = self
            .sections
            .iter()
            .filter(move |(section, _)| wanted(section));
        sections.map(|(_, range)| range.clone())
    }

    /// Every group, in the order of the parameters.
    pub fn groups(&self) -> impl Iterator<Item = Group> + '_ {
        let sized = self
            .sections
            .iter()
            .flat_map(|(section, _)| section.groups());
        let column = |site: usize| self.order.get(site).copied().unwrap_or(site);
        sized.scan(0, move |end, (role, size)| {
            *end += size;
            let role = match role {
                Role::Field(i) => Role::Field(column(i)),
                Role::Coupling(i, j) => {
                    Role::Coupling(column(i).min(column(j)), column(i).max(column(j)))
                }
                other => other,
            };
            Some(Group {
                role,
                range: *end - size..*end,
            })
        })
    }
}

impl Section {
    fn groups(&self) -> Box<dyn Iterator<Item = (Role, usize)> + '_> {
        match *self {
            Self::Fields(ref sizes) => Box::new(
                sizes
                    .iter()
                    .enumerate()
                    .map(|(i, &size)| (Role::Field(i), size)),
            ),
            Self::Couplings(ref sizes) => Box::new((0..sizes.len()).flat_map(move |i| {
                (i + 1..sizes.len()).map(move |j| (Role::Coupling(i, j), sizes[i] * sizes[j]))
            })),
            Self::Experts(count, size) => {
                Box::new((0..count).map(move |k| (Role::Expert(k), size)))
            }
            Self::Singles(role, count) => Box::new(std::iter::repeat_n((role, 1), count)),
        }
    }
}
