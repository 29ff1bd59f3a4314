//! What can be asked of a report: its parts, its findings, and the lists that it could not read.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::finding::Finding;
use super::{Audience, Report, RuleResult, Score, WaiverStatus};
use crate::evidence::{FindingSubject, Skip, SubjectKind};
use crate::rules::{self, Category, RuleId, clients};
use crate::spec::{LIST_EVENTS, ListKind, codes};
use crate::text::Untrusted;

pub const RESOURCES_ARE_LISTED: &str = "capability_resources_present";

impl Report {
    /// Whether the rule may pass here only because a client that `earlier` judged is left out.
    pub fn spares_clients_of(&self, earlier: &Self, rule: &RuleId) -> bool {
        // A report without the table named no client, so it judged them all.
        let then = earlier.clients.as_ref();
        let narrowed = self.clients.as_ref().filter(|now| now.narrowed);
        narrowed.is_some_and(|now| then.is_none_or(|then| now.omits_any_of(then)))
            && clients::is_rule(rule.as_str())
    }

    /// Those of the server and of its package. A failed rule has at least one, even after a bad merge.
    pub fn all_findings(&self) -> Vec<Finding> {
        let mut all = Vec::new();
        for part in self.parts() {
            for failed in part.all_results().filter(|result| !result.passed) {
                let listed = part.findings_under(failed);
                all.extend(if listed.is_empty() { vec![part.whole_rule(failed)] } else { listed });
            }
        }
        all.extend(self.security_findings().cloned());
        all
    }

    /// Visits those of the server and of its package, and their copies in the diff.
    pub fn each_finding(&mut self, visit: &mut dyn FnMut(&mut Finding)) {
        let new = self.diff.iter_mut().flat_map(|diff| &mut diff.new_findings);
        self.findings.iter_mut().flatten().chain(new).for_each(&mut *visit);
        if let Some(package) = &mut self.package_audit {
            package.each_finding(visit);
        }
    }

    /// A report of the Python mcpscore has no findings, so a failed rule stands for its own.
    pub fn findings_under(&self, failed: &RuleResult) -> Vec<Finding> {
        match &self.findings {
            Some(all) => {
                all.iter().filter(|found| found.rule_id == failed.rule_id).cloned().collect()
            }
            None => vec![self.whole_rule(failed)],
        }
    }

    fn whole_rule(&self, result: &RuleResult) -> Finding {
        let kind = if self.package.is_some() { SubjectKind::Package } else { SubjectKind::Server };
        let mut active = self.waivers.iter().filter(|waiver| waiver.status == WaiverStatus::Active);
        let waiver = active.find(|waiver| waiver.rule_id == result.rule_id);
        Finding {
            rule_id: result.rule_id.clone(),
            severity: result.severity,
            effect: rules::find(result.rule_id.as_str()).map(|rule| rule.impact.effect),
            hurts: None,
            subject: FindingSubject { kind, name: None },
            pointer: Untrusted::default(),
            message: result.message.clone(),
            fingerprint: Untrusted::digest(result.rule_id.as_str()),
            signs: BTreeSet::new(),
            location: None,
            waived: waiver.map(|waiver| waiver.reason.clone()),
            security: None,
            sdk: None,
        }
    }

    /// This report and the package's that nests in it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.package_audit.as_deref())
    }

    /// None when only a package was audited.
    pub fn server_part(&self) -> Option<&Self> {
        self.package.is_none().then_some(self)
    }

    /// The package's report, whether it nests or stands alone.
    pub fn package_part(&self) -> Option<&Self> {
        self.parts().find(|part| part.package.is_some())
    }

    /// The verdict on a rule of the server or its package.
    pub fn result_of(&self, rule: &RuleId) -> Option<&RuleResult> {
        self.parts().flat_map(Self::all_results).find(|result| result.rule_id == *rule)
    }

    pub fn skip_of(&self, rule: &RuleId) -> Option<Skip> {
        let mut skipped = self.parts().flat_map(Self::all_skipped);
        skipped.find(|skipped| skipped.rule_id == *rule).map(|skipped| skipped.reason)
    }

    /// Whether the rule ran beside the rule set, for its harm alone.
    pub fn is_unscored(&self, rule: &RuleId) -> bool {
        self.parts().flat_map(|part| &part.unscored).any(|unscored| {
            unscored.results.iter().any(|it| it.rule_id == *rule)
                || unscored.skipped_rules.iter().any(|it| it.rule_id == *rule)
        })
    }

    /// The declared lists of which some or all was never seen.
    pub fn unread_lists(&self) -> impl Iterator<Item = ListKind> {
        self.failed_lists().filter(|kind| !self.is_unserved(*kind))
    }

    /// The declared lists that have no handler, or that the config does not expect to work here.
    pub fn unserved_lists(&self) -> impl Iterator<Item = ListKind> {
        self.failed_lists().filter(|kind| self.is_unserved(*kind))
    }

    /// Whether `kind` is among the [`Self::unserved_lists`].
    pub fn lacks_list(&self, kind: ListKind) -> bool {
        self.unserved_lists().any(|it| it == kind)
    }

    fn failed_lists(&self) -> impl Iterator<Item = ListKind> {
        ListKind::ALL.into_iter().filter(|kind| {
            let recovered = self.spec.catalog_versions.contains_key(kind);
            let failed = self.listing_errors.contains_key(kind) && !recovered;
            (failed || self.incomplete_listings.contains(kind)) && !self.is_excused(*kind)
        })
    }

    /// Not said of tools: without them, a comparison would pass on next to nothing.
    fn is_unserved(&self, kind: ListKind) -> bool {
        let first_answer = self.listing_errors.get(&kind).filter(|error| error.page_index == 0);
        let Some(code) = first_answer.and_then(|error| error.error_code) else { return false };
        let mut disabled = self.config.iter().flat_map(|config| &config.disabled);
        // Resources are often the rows or files of a service that a test job does not have.
        let is_given_up = kind.capability() == "resources"
            && disabled.any(|it| it.as_str() == RESOURCES_ARE_LISTED);
        is_given_up || (kind != ListKind::Tools && code == codes::METHOD_NOT_FOUND)
    }

    /// Whether the surface holds every tool that the server lists.
    pub fn has_all_tools(&self) -> bool {
        self.surface.as_ref().is_some_and(|surface| !surface.unlisted.contains(&ListKind::Tools))
            && !self.unread_lists().any(|kind| kind == ListKind::Tools)
    }

    /// The method of each list that the surface may lack items of, and whose view that is.
    pub fn missing_lists(&self) -> Vec<(&'static str, Option<Audience>)> {
        let unlisted = self.surface.iter().flat_map(|surface| surface.unlisted.iter().copied());
        let own = self.unread_lists().chain(unlisted).map(ListKind::method);
        let own = own.chain(self.has_unread_skills().then_some("skills/list"));
        let lacks_events = self.surface.as_ref().is_some_and(|surface| surface.events_unread);
        let own = own.chain(lacks_events.then_some(LIST_EVENTS));
        let views = self.surface.iter().flat_map(|surface| &surface.views);
        let of_views = views.flat_map(|(audience, view)| {
            view.unread.iter().map(|kind| (kind.method(), Some(*audience)))
        });
        own.map(|method| (method, None)).chain(of_views).collect()
    }

    /// Skills are declared, and some or all of them were never seen.
    pub fn has_unread_skills(&self) -> bool {
        let is_refusal = |result: &RuleResult| {
            result.rule_id.as_str() == "skills_list_supported" && !result.passed
        };
        self.skills.as_ref().is_some_and(|skills| skills.unescaped()["listing_incomplete"] == true)
            || self.results.iter().any(is_refusal)
            || self.unread_skill_files() > 0
    }

    pub fn unread_skill_files(&self) -> u64 {
        self.skills.as_ref().and_then(|it| it.unescaped()["files_unread"].as_u64()).unwrap_or(0)
    }

    /// The list was refused outright, and the server never promised it. Templates have no
    /// capability of their own, so an unknown method is how a server says that it has none.
    fn is_excused(&self, kind: ListKind) -> bool {
        let undeclared = self.surface.as_ref().is_some_and(|surface| {
            let capabilities = surface.capabilities.unescaped();
            capabilities.is_object() && capabilities[kind.capability()].is_null()
        });
        self.listing_errors.get(&kind).is_some_and(|error| {
            let unknown_method = error.error_code == Some(codes::METHOD_NOT_FOUND);
            error.page_index == 0
                && (undeclared || (kind == ListKind::ResourceTemplates && unknown_method))
        })
    }

    /// Whether the finding is among those that failed the gate.
    pub fn blames(&self, finding: &Finding) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.findings.contains(&finding.fingerprint))
    }

    /// Advice stays out of a reader's way, unless it failed the gate.
    pub fn folds(&self, finding: &Finding) -> bool {
        finding.is_advice() && !self.blames(finding)
    }

    /// The harm of the server and its package that no waiver covers.
    pub fn open_harm(&self) -> impl Iterator<Item = &Finding> {
        let findings = self.parts().flat_map(|part| part.findings.iter().flatten());
        findings.filter(|finding| finding.is_harm() && finding.waived.is_none())
    }

    /// The fingerprints of the findings that the baseline lacks.
    pub fn new_fingerprints(&self) -> HashSet<&Untrusted> {
        let new = self.diff.iter().flat_map(|diff| &diff.new_findings);
        new.map(|finding| &finding.fingerprint).collect()
    }
}

impl Score {
    /// Leaves out readiness, which has its own score, and rules that this release does not know.
    pub fn by_category<'a>(
        results: impl IntoIterator<Item = &'a RuleResult>,
    ) -> BTreeMap<Category, Self> {
        let mut grouped: BTreeMap<Category, Vec<&RuleResult>> = BTreeMap::new();
        for result in results {
            if let Some(rule) = rules::find(result.rule_id.as_str()) {
                grouped.entry(rule.group.category()).or_default().push(result);
            }
        }
        grouped.remove(&Category::Readiness);
        grouped.into_iter().map(|(category, results)| (category, Self::of(results))).collect()
    }
}
