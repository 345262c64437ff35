//! The command line, and the size of run that it asks for.

use std::path::PathBuf;
use std::time::Duration;

const QUICK_DIVISOR: u32 = 50;

#[derive(Default)]
pub struct Options {
    pub quick: bool,
    /// Where `calls` draws its chart.
    pub chart: Option<PathBuf>,
    sections: Vec<String>,
}

impl Options {
    pub fn parse(
        mut arguments: impl Iterator<Item = String>,
        sections: &[&str],
    ) -> Result<Self, String> {
        let mut options = Self::default();
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                "--quick" => options.quick = true,
                "--chart" => {
                    options.chart = Some(arguments.next().ok_or("--chart needs a file")?.into());
                }
                name if sections.contains(&name) => options.sections.push(argument),
                _ => return Err(format!("unknown argument \"{argument}\"")),
            }
        }
        Ok(options)
    }

    pub fn selects(&self, section: &str) -> bool {
        self.sections.is_empty() || self.sections.iter().any(|name| name == section)
    }

    pub fn rows(&self, full: u32) -> u32 {
        full / self.divisor()
    }

    pub fn duration(&self, full: Duration) -> Duration {
        full / self.divisor()
    }

    fn divisor(&self) -> u32 {
        if self.quick { QUICK_DIVISOR } else { 1 }
    }
}
