//! A bar chart, as SVG.

const WIDTH: usize = 800;
const ROW_HEIGHT: usize = 22;
const TITLE_HEIGHT: usize = 40;
const LABEL_WIDTH: f64 = 420.0;
const LONGEST_BAR: f64 = 320.0;

pub struct Bar {
    pub label: String,
    pub value: f64,
    pub is_highlighted: bool,
}

/// Draws the bars from the shortest down to the longest.
pub fn draw(title: &str, mut bars: Vec<Bar>) -> String {
    bars.sort_by(|a, b| a.value.total_cmp(&b.value));
    let highest = bars.last().map_or(1.0, |bar| bar.value);
    let height = TITLE_HEIGHT + (bars.len() + 1) * ROW_HEIGHT;
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13">
<rect width="100%" height="100%" fill="#fff"/>
<text x="50%" y="24" text-anchor="middle" font-weight="bold">{title}</text>
"##
    );
    for (row, Bar { label, value, is_highlighted }) in bars.into_iter().enumerate() {
        let top = TITLE_HEIGHT + row * ROW_HEIGHT;
        let length = (value / highest * LONGEST_BAR).max(1.0);
        let color = if is_highlighted { "#1f6feb" } else { "#adb5bd" };
        svg += &format!(
            r#"<g transform="translate({LABEL_WIDTH} {top})">
  <text x="-8" y="13" text-anchor="end">{label}</text>
  <rect width="{length:.1}" height="16" fill="{color}"/>
  <text x="{length:.1}" dx="6" y="13">{value:.0}</text>
</g>
"#
        );
    }
    svg + "</svg>\n"
}
