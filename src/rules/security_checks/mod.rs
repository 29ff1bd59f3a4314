//! What is known of each check of the security plan, whatever the server.

mod table;

pub use table::ALL;

use super::Severity;
use crate::spec::Basis;

#[derive(Clone, Copy)]
pub struct CheckInfo {
    pub id: &'static str,
    /// What holds when the check passes.
    pub title: &'static str,
    pub effect: Effect,
    /// Its place in the OWASP API Security Top 10 of 2023.
    pub owasp_api: Option<u8>,
    /// Its place in the OWASP MCP Top 10 of 2025.
    pub owasp_mcp: Option<u8>,
    pub cwe: u16,
    /// CVSS 3.1 base metrics.
    pub vector: &'static str,
    pub basis: Basis,
    pub fix: &'static str,
}

/// The most that a check can do to the server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Only where the planned call does.
    WritesAsPlanned,
    Writes,
    Bursts,
}

pub fn find(id: &str) -> Option<&'static CheckInfo> {
    ALL.iter().find(|check| check.id == id)
}

impl CheckInfo {
    pub fn score(&self) -> f64 {
        self.cvss().value()
    }

    pub fn severity(&self) -> Severity {
        match self.cvss().severity() {
            cvss::Severity::Critical => Severity::Critical,
            cvss::Severity::High => Severity::High,
            cvss::Severity::Medium => Severity::Medium,
            _ => Severity::Low,
        }
    }

    /// As in `API2:2023`, `MCP07:2025` and `CWE-306`.
    pub fn mappings(&self) -> Vec<String> {
        let api = self.owasp_api.map(|place| format!("API{place}:2023"));
        let mcp = self.owasp_mcp.map(|place| format!("MCP{place:02}:2025"));
        api.into_iter().chain(mcp).chain([format!("CWE-{}", self.cwe)]).collect()
    }

    fn cvss(&self) -> cvss::v3::Score {
        self.vector.parse::<cvss::v3::Vector>().expect("a valid vector").base_score()
    }
}
