//! An SVG document, and the style that the pictures share.

use std::fmt::{Display, Write};

/// Blue and vermilion, which stay apart under every common kind of colour blindness.
pub const POSITIVE: Colour = Colour([0.0, 98.0, 168.0]);
pub const NEGATIVE: Colour = Colour([204.0, 78.0, 0.0]);
/// A dark green, for what has no sign.
pub const UNSIGNED: Colour = Colour([40.0, 84.0, 60.0]);
pub const MARGIN: f64 = 24.0;
/// Where the picture starts, below its title.
pub const TOP: f64 = 72.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Colour(pub [f64; 3]);

impl Colour {
    pub const GREY: Self = Self([205.0; 3]);

    pub fn of_sign(weight: f64) -> Self {
        if weight < 0.0 { NEGATIVE } else { POSITIVE }
    }

    /// Mixed with white, from all white at 0 to none at 1.
    pub fn tint(self, strength: f64) -> Self {
        Self(self.0.map(|channel| 255.0 + strength * (channel - 255.0)))
    }
}

impl Display for Colour {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let [red, green, blue] = self.0.map(|channel| channel.round() as u8);
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}

/// Text that is safe inside an SVG element or attribute.
pub fn svg_text(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\'' => safe.push_str("&apos;"),
            '\u{fffe}' | '\u{ffff}' => safe.push(' '),
            _ if character.is_control() => safe.push(' '),
            _ => safe.push(character),
        }
    }
    safe
}

/// The width of `text` in a sans-serif font, erring on the wide side.
pub fn text_width(text: &str, size: f64) -> f64 {
    let ems = |character: char| match character {
        'i' | 'j' | 'l' | 'I' | 'f' | 't' | 'r' | ' ' | '.' | ',' | '-' | '\'' | ':' => 0.36,
        'm' | 'w' | 'M' | 'W' => 0.92,
        'A'..='Z' => 0.72,
        '\u{2e80}'.. => 1.05,
        _ => 0.61,
    };
    size * text.chars().map(ems).sum::<f64>()
}

/// A name cut to a readable length. Its end is kept, since that often tells items apart.
pub fn shortened(name: &str) -> String {
    let characters: Vec<char> = name.chars().collect();
    if characters.len() <= 28 {
        return name.into();
    }
    let (start, end) = (&characters[..19], &characters[characters.len() - 8..]);
    start.iter().chain(&['…']).chain(end).collect()
}

/// A weight to two significant digits.
pub fn rounded(weight: f64) -> String {
    match weight.abs() {
        0.0 => "0".into(),
        size @ 1e-3..1e4 => format!(
            "{weight:.*}",
            (1.0 - size.log10().floor()).max(0.0) as usize
        ),
        _ => format!("{weight:.1e}"),
    }
    .replace('-', "−")
}

#[derive(Debug, Default)]
pub struct Canvas {
    body: String,
}

impl Canvas {
    /// Appends markup, in which any text from a file has been escaped.
    pub fn element(&mut self, markup: impl Display) {
        let _ = writeln!(self.body, "{markup}");
    }

    /// Writes a line of text, centred in height on `y`, with further `attributes`.
    pub fn text(&mut self, [x, y]: [f64; 2], size: f64, attributes: &str, text: &str) {
        self.element(format_args!(
            r#"<text x="{x:.1}" y="{:.1}" font-size="{size}" {attributes}>{}</text>"#,
            y + 0.35 * size,
            svg_text(text),
        ));
    }

    /// The document, which is widened if its headings need that.
    pub fn finish(mut self, [width, height]: [f64; 2], title: &str, subtitle: &str) -> String {
        self.text([MARGIN, MARGIN + 2.0], 16.0, r#"font-weight="bold""#, title);
        self.text([MARGIN, MARGIN + 24.0], 12.0, r##"fill="#555""##, subtitle);
        let headings = text_width(title, 17.5).max(text_width(subtitle, 12.0));
        let width = width.max(headings + 2.0 * MARGIN);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width:.0}\" height=\"{height:.0}\" \
             viewBox=\"0 0 {width:.0} {height:.0}\" role=\"img\" fill=\"#1a1a1a\" \
             font-family=\"Helvetica, Arial, sans-serif\">\n<title>{}</title>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}</svg>\n",
            svg_text(title),
            self.body,
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_and_control_characters_do_not_reach_the_picture() {
        assert_eq!(super::svg_text("<b> & \"\u{7}"), "&lt;b&gt; &amp; &quot; ");
    }
}
