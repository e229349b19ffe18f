//! The effect of each letter at each residue of a sequence.

use std::collections::BTreeMap;
use std::fmt::Write;

use bregman_io::alignment::{Residue, Sites};

use super::canvas::{Canvas, MARGIN, TOP};
use super::heat_map::{colour, colour_bar, frame, full_strength, shade};

/// A long sequence is cut into strips of this many residues.
const STRIP: usize = 100;
const PITCH: f64 = 10.0;
const FONT: f64 = 8.5;
const LEFT: f64 = MARGIN + 14.0;
const CENTRED: &str = r#"text-anchor="middle""#;

/// The effects of [every single mutant](bregman_io::alignment::Mutant::singles), or NaN.
pub struct Scan<'a> {
    pub sites: &'a Sites,
    pub effects: &'a [f64],
}

impl Scan<'_> {
    pub fn svg(&self, title: &str) -> String {
        let (residues, (full, clipped)) = (self.sites.residues(), full_strength(self.effects));
        let height = PITCH * self.sites.alphabet.residues().len() as f64;
        let (mut canvas, mut top) = (Canvas::default(), TOP);
        let mut effects = self.effects.iter().copied();
        for strip in residues.chunks(STRIP) {
            self.cells(&mut canvas, strip, top, (&mut effects, full));
            frame(
                &mut canvas,
                [LEFT, top],
                [PITCH * strip.len() as f64, height],
            );
            self.labels(&mut canvas, strip, [top, top + height]);
            top += height + 44.0;
        }
        let right = LEFT + PITCH * residues.len().min(STRIP) as f64;
        colour_bar(&mut canvas, right + 20.0, full, true, clipped);
        let subtitle = "colour: ln p(mutant) − ln p(wild type); dot: wild type; grey: not modelled";
        canvas.finish([right + 110.0, top.max(TOP + 280.0)], title, subtitle)
    }

    fn cells(
        &self,
        canvas: &mut Canvas,
        strip: &[Residue],
        top: f64,
        (effects, full): (&mut dyn Iterator<Item = f64>, f64),
    ) {
        let alphabet = &self.sites.alphabet;
        let (mut paths, mut dots) = (BTreeMap::<Option<i32>, String>::new(), String::new());
        for (x, residue) in strip.iter().enumerate() {
            let wild = residue.letter.and_then(|letter| alphabet.state(letter));
            for (y, state) in alphabet.residues().enumerate() {
                if Some(state) == wild {
                    let _ = write!(dots, "M{x}.5 {y}h0");
                    continue;
                }
                let effect = effects.next().filter(|effect| !effect.is_nan());
                let path = paths.entry(effect.map(|effect| shade(effect, full)));
                let _ = write!(path.or_default(), "M{x} {y}h1");
            }
        }
        canvas.element(format_args!(
            r#"<g transform="translate({LEFT} {top}) scale({PITCH}) translate(0 0.5)">"#
        ));
        for (shade, path) in paths {
            let stroke = shade.map_or("#cccccc".into(), |shade| colour(shade).to_string());
            canvas.element(format_args!(
                r#"<path stroke="{stroke}" shape-rendering="crispEdges" d="{path}"/>"#
            ));
        }
        canvas.element(format_args!(
            r#"<path stroke="black" stroke-width="0.4" stroke-linecap="round" d="{dots}"/></g>"#
        ));
    }

    fn labels(&self, canvas: &mut Canvas, strip: &[Residue], [top, bottom]: [f64; 2]) {
        let middle = |start: f64, cell: usize| start + PITCH * (cell as f64 + 0.5);
        let alphabet = &self.sites.alphabet;
        let letters = (alphabet.letters().chars()).skip(alphabet.residues().start.into());
        for (y, letter) in letters.enumerate() {
            canvas.text(
                [LEFT - 8.0, middle(top, y)],
                FONT,
                CENTRED,
                &letter.to_string(),
            );
        }
        for (x, residue) in strip.iter().enumerate() {
            let letter = String::from_iter(residue.letter.map(char::from));
            canvas.text([middle(LEFT, x), bottom + 8.0], FONT, CENTRED, &letter);
            if residue.position % 10 == 0 {
                let chain = residue.chain.map(|chain| format!("{chain}:"));
                let number = format!("{}{}", chain.unwrap_or_default(), residue.position);
                canvas.text([middle(LEFT, x), bottom + 20.0], FONT, CENTRED, &number);
            }
        }
    }
}
