use super::geometry::Point;

/// An edge between the variables at two positions, counted from 0.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Link {
    pub ends: [usize; 2],
    pub weight: f64,
    /// False if the weight is a size alone.
    pub signed: bool,
    /// Whether the data leave it in doubt. A network draws such an edge grey.
    pub doubtful: bool,
}

/// What a picture shows.
#[derive(Debug, Clone, Default)]
pub struct Figure<'a> {
    pub title: String,
    /// What the weights are, such as "partial correlation".
    pub quantity: &'a str,
    /// What it means that a link is doubtful.
    pub doubt_legend: &'a str,
    pub names: &'a [String],
    /// In any order. Those whose weight is zero or not finite are left out.
    pub links: Vec<Link>,
    /// Each variable's group, or nothing.
    pub groups: &'a [String],
    /// Each variable's predictability, or nothing.
    pub rings: Vec<f64>,
    /// Where each variable goes, with y upward, unless that follows from the links.
    pub positions: Option<&'a [Point]>,
}

impl Figure<'_> {
    pub(super) fn drawable(&self) -> impl Iterator<Item = &Link> {
        (self.links.iter()).filter(|link| link.weight != 0.0 && link.weight.is_finite())
    }
}
