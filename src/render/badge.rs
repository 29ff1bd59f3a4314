//! The score as an SVG badge. It holds no text of the server's.

use crate::report::Report;

const LABEL: &str = "mcpscore";
const GREY: &str = "#6e7781";
const RED: &str = "#cf222e";
/// From this percentage up, each has this colour.
const COLOURS: [(u32, &str); 2] = [(90, "#1a7f37"), (70, "#9a6700")];

/// Of several servers it shows the lowest score. Only a whole audit that passed can be green.
pub fn badge(reports: &[&Report], passed: bool) -> String {
    let lowest = reports.iter().map(|report| report.main_score().percentage()).min();
    let is_partial = reports.iter().any(|report| !report.is_whole());
    let (message, colour) = match lowest {
        None => ("not audited".to_owned(), RED),
        Some(_) if is_partial => ("partial".to_owned(), if passed { GREY } else { RED }),
        Some(score) if !passed => (format!("{score}% failing"), RED),
        Some(score) => {
            let band = COLOURS.into_iter().find(|(least, _)| score >= *least);
            (format!("{score}%"), band.map_or(RED, |(_, colour)| colour))
        }
    };
    let [left, right] = [LABEL, &message].map(|text| text.len() * 7 + 14);
    let (width, label_at, message_at) = (left + right, left / 2, left + right / 2);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="20" role="img" aria-label="{LABEL}: {message}">
<title>{LABEL}: {message}</title>
<clipPath id="round"><rect width="{width}" height="20" rx="3"/></clipPath>
<g clip-path="url(#round)"><rect width="{left}" height="20" fill="#424a53"/><rect x="{left}" width="{right}" height="20" fill="{colour}"/></g>
<g fill="#fff" font-family="Verdana,DejaVu Sans,sans-serif" font-size="11" text-anchor="middle"><text x="{label_at}" y="14">{LABEL}</text><text x="{message_at}" y="14">{message}</text></g>
</svg>
"##
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_audit_that_passed_is_green() {
        let whole = Report { score: 19, max_score: 20, ..Report::sample(&[]) };
        let partial = whole.clone().and_partial();
        let is_green = |reports: &[&Report], passed| badge(reports, passed).contains(COLOURS[0].1);
        assert!(is_green(&[&whole], true) && badge(&[&whole], true).contains(">95%<"));
        assert!(!is_green(&[&whole], false));
        assert!(!is_green(&[&whole, &partial], true));
        assert!(!is_green(&[], false));
    }
}
